"""Whole jobs, called from Python on one thread. See docs/maintaining/benchmark.md."""
