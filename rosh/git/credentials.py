"""Credentials that people and CI systems keep in git's settings."""

from __future__ import annotations

import os

from rosh.base.files import TooLarge
from rosh.base.paths import GIT_SETTINGS
from rosh.git.files import CONFIG_LIMIT, Unreadable, read, settings

MASK = "***"

_SECRET_NAMES = ("token", "password", "passwd", "pass", "secret", "apikey")
_SHORTEST = 6  # a shorter value is a switch, such as "true"
_LONGEST_USER = 11


def masks(key: str, value: str) -> dict[str, str]:
    """Each text in a setting that holds a credential, with what to show in its place."""
    found = {f"://{user}@": f"://{MASK}@" for text in (key, value) for user in _users(text)}
    name = key.rpartition(".")[2].lower()
    if name == "extraheader":
        header, _, secret = value.partition(":")
        if any(word in header.lower() for word in ("auth", "token", "cookie", "key")):
            found[value] = f"{header}: {MASK}" if secret else MASK
    elif name.endswith(_SECRET_NAMES) and name != "askpass" and len(value) >= _SHORTEST:
        if not key.startswith("alias."):
            found[value] = MASK
    elif name == "helper" and "password=" in value and "password=$" not in value:
        found[value] = MASK
    return found


def held_by(path: str) -> bool:
    """Whether this is one of git's configuration files, with a credential in it."""
    folder, _, name = path.rpartition("/")
    if name not in GIT_SETTINGS:
        return False
    # Many programs have a `config`. Git's lies beside HEAD, or in ~/.config/git.
    if name == "config" and not folder.endswith("/git") and not os.path.lexists(f"{folder}/HEAD"):
        return False
    try:
        text = os.fsdecode(read(path, CONFIG_LIMIT) or b"").lower()
    except Unreadable as error:
        return isinstance(error.__cause__, TooLarge)  # such a file may hold one
    if not _users(text) and not any(name in text for name in ("extraheader", *_SECRET_NAMES)):
        return False  # most files, which then need not be parsed
    try:
        return any(masks(key, value) for key, value in settings(path))
    except Unreadable:
        return True


def _users(text: str) -> list[str]:
    """The part before the @ of each address, if it holds a password or looks like a token."""
    found = []
    for before, after in zip(text.split("://"), text.split("://")[1:], strict=False):
        user, at, _ = after.partition("/")[0].rpartition("@")
        token = len(user) > _LONGEST_USER and any(map(str.isdigit, user))
        if at and (":" in user or (token and not before.endswith("ssh"))):
            found.append(user)
    return found
