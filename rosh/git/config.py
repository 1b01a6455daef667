"""The settings that git reads beside a repository's own, and how to give it more."""

from __future__ import annotations

import os

from rosh.git.files import Unreadable, settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

_FALSE = ("", "false", "no", "off", "0")
_MOST_FILES = 100


def is_on(value: str) -> bool:
    return value.lower() not in _FALSE


def every_setting(
    environment: Mapping[str, str], own_files: Iterable[str] = ()
) -> Iterator[tuple[str, str]]:
    """Every setting that git may read, in no order. A conditional include always counts."""
    home = environment.get("HOME", "")
    files = [
        environment.get("GIT_CONFIG_GLOBAL", f"{home}/.gitconfig"),
        f"{user_folder(environment)}/config",
        *own_files,
    ]
    if not is_on(environment.get("GIT_CONFIG_NOSYSTEM", "")):
        files.append(environment.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig"))
    for file in files:
        for key, value in settings(file) if file != os.devnull else ():
            yield key, value
            if key.startswith("include") and key.endswith(".path"):
                path = expanded(value, os.path.dirname(file), home)
                if path is None or len(files) > _MOST_FILES:
                    raise Unreadable(file)
                if path not in files:
                    files.append(path)
    for key, value in given(environment):
        section, _, rest = key.partition(".")
        subsection, dot, name = rest.rpartition(".")
        yield f"{section.lower()}.{subsection}{dot}{name.lower()}", value


def user_folder(environment: Mapping[str, str]) -> str:
    return (environment.get("XDG_CONFIG_HOME") or f"{environment.get('HOME', '')}/.config") + "/git"


def expanded(path: str, base: str, home: str | None) -> str | None:
    """A path from the configuration, or None if only git knows where it leads."""
    if home and path.startswith("~/"):
        return home + path[1:]
    return None if path.startswith(("~", "%(", ":(")) else os.path.join(base, path)


def given(environment: Mapping[str, str]) -> list[tuple[str, str]]:
    """The settings that GIT_CONFIG_COUNT and its variables hold."""
    count = environment.get("GIT_CONFIG_COUNT", "")
    numbers = range(int(count) if count.isdecimal() and len(count) < 5 else 0)
    return [
        (environment.get(f"GIT_CONFIG_KEY_{n}", ""), environment.get(f"GIT_CONFIG_VALUE_{n}", ""))
        for n in numbers
    ]


def as_variables(more: Iterable[tuple[str, str]], environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that put these settings after those that the environment gives already."""
    variables = {}
    for number, (key, value) in enumerate(more, len(given(environment))):
        variables[f"GIT_CONFIG_KEY_{number}"] = key
        variables[f"GIT_CONFIG_VALUE_{number}"] = value
        variables["GIT_CONFIG_COUNT"] = str(number + 1)
    return variables
