"""The account that rosh runs as, known by its uid, since variables are the caller's to set."""

import os
import pwd

HOMELESS = "/nonexistent"  # by convention, the home of an account that has none


def name() -> str:
    """An account with no name goes by its number."""
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())


def home() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_dir or HOMELESS
    except KeyError:
        return HOMELESS
