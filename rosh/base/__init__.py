"""Helpers that every other package may use. They know nothing of lines or policies."""
