"""Comparison with real runtimes: live in `make check-peers`, and recorded in `make test`."""
