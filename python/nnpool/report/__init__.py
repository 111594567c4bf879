"""The parts of `python -m nnpool`. The command is the interface; these modules may change."""
