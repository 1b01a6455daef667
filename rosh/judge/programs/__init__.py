"""What is particular to one program, such as sed's language or git's repository."""
