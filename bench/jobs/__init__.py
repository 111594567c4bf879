"""Whole jobs, called from Python on one thread. docs/maintaining/benchmark.md gives the method."""
