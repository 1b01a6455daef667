"""The files that a line reads, and which of them are secrets."""
