"""What the prompt itself has to say."""

import sys

from rosh.base.text import escape_rows


def say(message: str) -> None:
    rows = escape_rows(message)
    print(f"rosh: {rows}", file=sys.stderr, flush=True)
