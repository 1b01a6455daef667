"""The files that a login rests on: where they are, and what they say."""

import itertools
import json
import os
import re
import shlex
import shutil
import sys
from contextlib import suppress
from typing import NamedTuple

from rosh.base.errors import UsageError
from rosh.ctl.changes import read
from rosh.policy import layers

SHELLS = "/etc/shells"
SSHD_CONFIG = "/etc/ssh/sshd_config"
_FOLDER = f"{layers.SYSTEM_FOLDER}/login"
SHELL = f"{_FOLDER}/rosh"
BASES = ("readonly", "strict", "ops")  # the shipped policies under which nothing is written

_PASSED = """
HOME USER LOGNAME SHELL SSH_CLIENT SSH_CONNECTION SSH_TTY SSH_ORIGINAL_COMMAND TERM COLORTERM
NO_COLOR TZ LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_NUMERIC LC_TIME
"""
# Where sh is bash, the environment can define a function for any command but a special builtin.
_SCRIPT = """\
#!/bin/sh
# Written by `roshctl setup login`. Python gets these variables and no others.
exec /usr/bin/env -i \\
{variables} \\
    {python} -I -c '{code}' "$@"
"""
_CODE = "import gc; gc.disable(); from rosh.login import main; gc.freeze(); gc.enable(); main()"


class Record(NamedTuple):
    """What an undo needs to know."""

    shell: str  # the account's shell before rosh
    sshd_config: str | None

    def text(self) -> str:
        return json.dumps(self._asdict()) + "\n"


def record_file(name: str) -> str:
    return f"{_FOLDER}/{name}.json"


def block_file(name: str) -> str:
    return f"{_FOLDER}/{name}.conf"


def policy_file(name: str) -> str:
    return f"{layers.SYSTEM_FOLDER}/users/{name}.toml"


def recorded(name: str) -> Record | None:
    if (text := read(record_file(name))) is None:
        return None
    with suppress(ValueError):
        match json.loads(text.removeprefix("\ufeff")):
            case {"shell": str(shell), "sshd_config": str() | None as config}:
                return Record(shell, config)
    example = Record("/bin/bash", SSHD_CONFIG).text().strip()
    raise UsageError(f"{record_file(name)} is damaged\n  hint: make it read like {example}")


def script() -> str:
    words = [f'${{{name}+"{name}=${name}"}}' for name in _PASSED.split()]
    rows = ("    " + " ".join(words[start : start + 2]) for start in range(0, len(words), 2))
    python = shlex.quote(sys.executable)
    return _SCRIPT.format(variables=" \\\n".join(rows), python=python, code=_CODE)


class Choices(NamedTuple):
    """What the options of `setup login` say about the account's policy."""

    base: str = BASES[0]
    downloads: bool = False
    syslog: bool = False
    approvers: str | None = None

    def policy(self) -> str:
        parents = [self.base, "login", *(["downloads"] if self.downloads else [])]
        rows = [
            "# After an edit, run `roshctl policy cache`.",
            "format = 1",
            f"extends = {json.dumps(parents)}",
            "locked = true",
            'sandbox = "required"',
        ]
        if self.syslog:
            rows.append("syslog = true")
        if self.approvers:
            rows.append(f'approvers = "{self.approvers}"')
        return "".join(f"{row}\n" for row in rows)


def policy_is_edited(name: str) -> bool:
    """Whether the file differs from every text that `setup login` could have written."""
    if (text := read(policy_file(name))) is None:
        return False
    named = re.search(r'^approvers = "([^"]+)"$', text, re.MULTILINE)
    options = itertools.product(BASES, (False, True), (False, True), [named and named[1]])
    return all(Choices(*each).policy() != text for each in options)


def tidy() -> None:
    """Leave no empty folder, and no cache without a policy."""
    for folder in (_FOLDER, f"{layers.SYSTEM_FOLDER}/users"):
        with suppress(OSError):
            os.rmdir(folder)
    with suppress(OSError):
        if os.listdir(layers.SYSTEM_FOLDER) == ["cache"]:
            shutil.rmtree(layers.system_cache().folder)
        os.rmdir(layers.SYSTEM_FOLDER)
