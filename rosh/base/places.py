"""The folders for rosh's configuration, cache and state, by the XDG rules. None is created here.

They follow the environment that is passed in, which need not be this process's. platformdirs reads
only os.environ, and importing it would cost more than the rest of a line.
"""

from __future__ import annotations

from rosh.base import user

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def config(environment: Mapping[str, str]) -> str:
    return _place(environment, "XDG_CONFIG_HOME", ".config")


def cache(environment: Mapping[str, str]) -> str:
    return _place(environment, "XDG_CACHE_HOME", ".cache")


def state(environment: Mapping[str, str]) -> str:
    return _place(environment, "XDG_STATE_HOME", ".local/state")


def _place(environment: Mapping[str, str], variable: str, below_home: str) -> str:
    """A relative value is passed over, since it would be read from wherever rosh was started."""
    base, home = environment.get(variable, ""), environment.get("HOME", "")
    if base.startswith("/"):
        return f"{base.rstrip('/')}/rosh"
    if not home.startswith("/"):
        home = user.home()
    return f"{home.rstrip('/')}/{below_home}/rosh"
