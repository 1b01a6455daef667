"""The clients of databases: where each connects, and what it would send."""
