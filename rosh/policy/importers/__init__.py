"""Other tools' rules, read as a rosh policy."""
