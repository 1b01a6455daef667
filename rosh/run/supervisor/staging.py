"""Keeping untracked secrets out of git's way in an overlay.

Git gives up at a file that has a size and reads as empty, so one untracked .env would make
`git add -A` stage nothing. Git asks for the .gitignore of each folder that it searches. So the
commands that gather untracked files get that file with the folder's secrets added to it.
"""

from __future__ import annotations

import os

from rosh.base.files import names_in, read_regular
from rosh.run.sandbox.confinement import Supervision
from rosh.run.supervisor.listener import Call
from rosh.run.supervisor.lookup import Place
from rosh.run.supervisor.secrets import Secrets

RULES = ".gitignore"
_GATHERING = {"add", "stage", "stash", "clean"}  # `git stash -u` ends by running `git clean`
_LARGEST = 100 << 20  # git's own limit for a file of patterns


def wants_rules(call: Call, flags: int, supervision: Supervision) -> bool:
    """Git opens a .gitignore with O_NOFOLLOW for its rules, and without that to store it."""
    if flags & (os.O_NOFOLLOW | os.O_ACCMODE) != os.O_NOFOLLOW:
        return False
    return call.executable() in supervision.git and not _GATHERING.isdisjoint(call.words())


def secrets_in(folder: Place, secrets: Secrets, supervision: Supervision) -> list[str]:
    """The names of the files in a folder that git could not read."""
    found = []
    for name in sorted(names_in(folder.handle)):
        path = folder.child(name)
        if secrets.may_hold(path) and path not in supervision.tracked:
            with _entry(folder, name) as file:
                if secrets.holds(file):
                    found.append(name)
    return found


def rules(folder: Place, names: list[str], secrets: Secrets) -> bytes:
    """The folder's .gitignore, followed by a pattern for each of the names."""
    own = b""
    if os.path.lexists(f"{folder.handle}/{RULES}"):
        with _entry(folder, RULES) as file:
            if not secrets.holds(file):
                own = read_regular(file.handle, _LARGEST, follow=True)
    return own + os.fsencode("".join(f"\n/{_pattern(name)}" for name in names) + "\n")


def _entry(folder: Place, name: str) -> Place:
    return Place(os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=folder.descriptor))


def _pattern(name: str) -> str:
    """A backslash makes any character plain. No pattern can spell the end of a row."""
    return "".join("?" if letter in "\r\n" else f"\\{letter}" for letter in name)
