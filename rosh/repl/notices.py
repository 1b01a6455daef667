"""What the prompt itself has to say."""

import sys

from rosh.base.text import escape


def say(message: str) -> None:
    rows = "\n".join(map(escape, message.split("\n")))
    print(f"rosh: {rows}", file=sys.stderr, flush=True)
