"""Paths as text. Nothing here looks at the disk."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


SYSTEM_PATH = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")
WORKSPACE = "$WORKSPACE"  # at the start of a path rule
# What git's configuration files are called.
GIT_SETTINGS = frozenset(
    {"config", "config.worktree", "gitconfig", ".gitconfig", ".gitconfig.local"}
)
# The extended attribute of a file that has a secret's name, but that a draft's line wrote.
OWN_MARK = "user.rosh.own"
_HOMES = ("~", "$HOME", "${HOME}")


def inside(path: str, folder: str) -> bool:
    """Whether a normalised path is that folder, or lies under it."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def inside_any(path: str, folders: Iterable[str]) -> bool:
    return any(inside(path, folder) for folder in folders)


def expand_home(path: str, home: str | None) -> str:
    """The path or pattern with the home folder in place of a leading `~` or `$HOME`."""
    first, slash, rest = path.partition("/")
    if not home or first not in _HOMES:
        return path
    return home.rstrip("/") + slash + rest or "/"
