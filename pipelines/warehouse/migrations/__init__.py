"""Migrations of the data that earlier releases stored."""
