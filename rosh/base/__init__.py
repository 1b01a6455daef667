"""What every other room may use. It knows nothing of lines or policies."""
