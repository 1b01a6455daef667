"""A project's .npmrc is an ordinary file until someone pastes a registry's token into it."""

import os

from rosh.base.files import TooLarge, read_regular

NAME = ".npmrc"

_LARGEST = 1 << 20
_CREDENTIAL_KEYS = ("_authtoken", "_auth", "_password")  # each may follow `//registry/:`


def holds_credential(path: str) -> bool:
    """Whether this is an .npmrc with a credential. `${NPM_TOKEN}` only names one."""
    if os.path.basename(path) != NAME:
        return False
    try:
        text = os.fsdecode(read_regular(path, _LARGEST))
    except TooLarge:
        return True  # it may hold one
    except OSError:
        return False
    for key, _, value in (row.partition("=") for row in text.splitlines()):
        value = value.strip(" \t\"'")
        login = value.partition("://")[2].partition("/")[0].rpartition("@")[0]
        is_credential = key.strip().lower().endswith(_CREDENTIAL_KEYS)
        secret = value if is_credential else login.partition(":")[2]
        if secret and not secret.startswith("${"):
            return True
    return False
