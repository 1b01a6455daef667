"""A line and its context to a decision, and a decision to a permit. Nothing here prints."""
