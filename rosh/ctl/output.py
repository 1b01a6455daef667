"""What roshctl prints for a person. It may quote other people's text, so all of it is escaped."""

import sys

from rosh.base.text import escape


def say(*rows: str) -> None:
    """Print rows of the answer. A newline inside a row is spelled out."""
    print("\n".join(map(escape, rows)))


def tell(message: str) -> None:
    """Print a remark on standard error, after what has been printed so far."""
    sys.stdout.flush()
    print(f"roshctl: {escape(message)}", file=sys.stderr, flush=True)
