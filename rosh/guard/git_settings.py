"""Git's guard for the commands that print settings, such as `git remote -v`.

The credentials are taken from the settings themselves, and only those exact texts are masked.
"""

from __future__ import annotations

import os
import sys

from rosh.git import credentials
from rosh.git.forms import Form
from rosh.guard.program import Program, content, memory_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import NoReturn


def run(git: Program, form: Form) -> NoReturn:
    masks: dict[str, tuple[str, str]] = {}
    for source in _sources(form):
        listed = os.fsdecode(git.ask([*form.own, "config", *source, "--includes", "-z", "--list"]))
        for key, _, value in (item.partition("\n") for item in listed.split("\0")):
            found = credentials.masks(key, value)
            for text, mask in found.items():
                masks[text] = mask, key.replace(text, mask)
    if not masks:
        git.become(form.words)
    output, errors = memory_file(), memory_file()
    status = git.call(form.words, 0, output, errors)
    for stream, descriptor in ((sys.stdout, output), (sys.stderr, errors)):
        printed = os.fsdecode(content(descriptor))
        for text in sorted(masks, key=len, reverse=True):
            if text in printed:
                mask, key = masks[text]
                printed = printed.replace(text, mask)
                git.note("credential", [key])
        try:
            with open(stream.fileno(), "wb", closefd=False) as file:
                file.write(os.fsencode(printed))
        except BrokenPipeError:
            sys.exit(141)  # as if by SIGPIPE, like git
    sys.exit(status)


def _sources(form: Form) -> Iterator[tuple[str, ...]]:
    """The usual files, and each that the command names."""
    yield ()
    words = form.arguments if form.name == "config" else ()
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word in ("-f", "--file", "--blob") and following != "-":
            yield word, following
        elif word.startswith(("-f", "--file=", "--blob=")):
            yield (word,)
