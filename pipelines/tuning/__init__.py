"""Learns the blend's weights on held-out rows, resolves `auto`, and compares models."""
