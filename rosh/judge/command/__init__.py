"""One command: its program, its arguments, and the policy's word on them."""
