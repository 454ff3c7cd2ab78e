"""Tests that a project written by the format 1 release opens without loss."""
