"""Measurements of speed and quality. Run each as `uv run --group peers python -m benchmarks.NAME`."""
