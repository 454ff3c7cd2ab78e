"""Held-out splits and the metrics that are measured on them."""
