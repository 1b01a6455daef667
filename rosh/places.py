"""The folders for rosh's configuration, cache, state and sockets. None is created here.

platformdirs decides. Importing it costs more than the rest of a line, so the plain Linux answer is
worked out here, and a test holds the two in agreement.
"""

import os
import sys

from rosh.hints import Mapping

_NAME = "rosh"
_HOMELESS = "/nonexistent"  # by convention, the home of an account that has none


def config(environment: Mapping[str, str]) -> str:
    return _plain(environment, "XDG_CONFIG_HOME", ".config") or _ask(environment, "config")


def cache(environment: Mapping[str, str]) -> str:
    return _plain(environment, "XDG_CACHE_HOME", ".cache") or _ask(environment, "cache")


def state(environment: Mapping[str, str]) -> str:
    return _plain(environment, "XDG_STATE_HOME", ".local/state") or _ask(environment, "state")


def runtime(environment: Mapping[str, str]) -> str:
    base = environment.get("XDG_RUNTIME_DIR", "")
    if base.startswith("/") and os.path.isdir(base):
        status = os.lstat(base)
        if status.st_uid == os.geteuid() and status.st_mode & 0o777 == 0o700:
            return os.path.join(base, _NAME)
    return _ask(environment, "runtime")


def _plain(environment: Mapping[str, str], variable: str, below_home: str) -> str | None:
    if sys.platform != "linux":
        return None
    base, home = environment.get(variable, ""), environment.get("HOME", "")
    if base.startswith("/"):
        return os.path.join(base, _NAME)
    return f"{home.rstrip('/')}/{below_home}/{_NAME}" if home.startswith("/") else None


def _ask(environment: Mapping[str, str], kind: str) -> str:
    import warnings

    import platformdirs

    # platformdirs reads only os.environ. Rebinding the name leaves the real environment alone.
    real, os.environ = os.environ, dict(environment)  # type: ignore[assignment]
    try:
        with warnings.catch_warnings(action="ignore"):  # rosh adds nothing to a line's stderr
            folder: str = getattr(platformdirs.PlatformDirs(_NAME), f"user_{kind}_dir")
    except RuntimeError:
        folder = ""
    finally:
        os.environ = real  # noqa: B003
    # A relative answer would be read from whatever folder rosh was started in.
    return folder if folder.startswith("/") else f"{_HOMELESS}/{kind}/{_NAME}"
