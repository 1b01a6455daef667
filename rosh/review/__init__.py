"""Asking a person about a line: its explanation, its risk label, and the console."""
