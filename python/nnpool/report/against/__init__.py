"""Runs models on their real runtimes, and holds a converted one against its original."""
