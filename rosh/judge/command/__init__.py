"""One command: its program, its arguments, and what the policy says of them."""
