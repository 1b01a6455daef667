"""rosh, a shell that can look at anything and change nothing."""

__version__ = "0.1.0"
