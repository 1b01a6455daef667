"""npm's questions to the registry. Only the user's own settings may say which registry that is."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from rosh.base.files import read_regular
from rosh.base.text import quoted
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed

# Any other spelling can be a folder, an archive, or a repository whose scripts npm would run.
_PACKAGE = re.compile(r"(?:@\w[\w.-]*/)?\w[\w.-]*(?:@(?!\.)[\w.^~<>=*| +-]*)?", re.ASCII)
_HARMLESS = re.compile(
    r"\s*(?:[#;].*|(?:save(?:-\w+)?|engine-strict|legacy-peer-deps|package-lock|fund|audit|loglevel"
    r"|audit-level|ignore-scripts|update-notifier|progress|auto-install-peers|shamefully-hoist"
    r"|strict-peer-dependencies|node-linker|(?:public-)?hoist-pattern\[\])\s*=.*)?"
)
_LARGEST = 1 << 16


def check(invocation: Invocation, levels: list[Parsed]) -> None:
    inquiry, parsed = invocation.inquiry, levels[-1]
    # The operands after the first are `npm view`'s fields.
    for word in parsed.operands[:1]:
        if UNKNOWN not in word.text and not _PACKAGE.fullmatch(word.text):
            inquiry.ask("argument", f"{quoted(word.text)} is not a package of the registry", word)
    for level in levels:
        for word in level.values_of("--prefix"):
            inquiry.ask("argument", "`npm --prefix` takes the settings of another folder", word)
    if UNKNOWN in invocation.folders[-1]:
        return
    home = inquiry.context.home and inquiry.disk.resolve(inquiry.context.home)
    for folder in _upwards(inquiry.disk.resolve(invocation.folders[-1])):
        if folder != home and not _is_harmless(path := os.path.join(folder, ".npmrc")):
            message = f"{quoted(path)} can choose a server, a program or a credential for npm"
            hint = "run it outside the project, or move those settings to ~/.npmrc"
            inquiry.ask("entry", message, invocation.words[0], hint)


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def _is_harmless(path: str) -> bool:
    try:
        text = read_regular(path, _LARGEST).decode("utf-8-sig", "replace")
    except FileNotFoundError:
        return True
    except OSError:
        return False
    return all(map(_HARMLESS.fullmatch, text.splitlines()))
