"""What the prompt itself has to say."""

import sys

from rosh.base.text import escape_rows


def say(message: str) -> None:
    print(f"rosh: {escape_rows(message)}", file=sys.stderr, flush=True)
