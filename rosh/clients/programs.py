"""Starting this installation's rosh and roshctl from a client."""

import os
import sysconfig
from shlex import join


def program(name: str) -> str:
    """Where rosh or roshctl is installed."""
    return os.path.join(sysconfig.get_path("scripts"), name)


def rosh(policy: str | None, *arguments: str) -> str:
    """Shell text that starts rosh under a policy."""
    return join([program("rosh"), *_choosing(policy), *arguments])


def roshctl(policy: str | None, *arguments: str) -> list[str]:
    return [program("roshctl"), *arguments, *_choosing(policy)]


def _choosing(policy: str | None) -> list[str]:
    return ["--policy", policy] if policy else []
