"""The benchmark's peers that are called from Python."""
