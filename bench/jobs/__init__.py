"""Whole jobs, called from Python on one thread. docs/benchmark.md gives the method."""
