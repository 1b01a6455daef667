"""A layer is one policy file. This finds the files, and follows what each extends."""

from __future__ import annotations

import os

from rosh.base import places, resources
from rosh.base.errors import PolicyError
from rosh.base.records import Record
from rosh.policy.catalogue import Source
from rosh.policy.files import Cache, present, read_toml
from rosh.policy.model import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Literal

    LayerKind = Literal["shipped", "chosen", "system", "user", "project"]

# Only tests change these two. If a flag or a variable could, a locked account could use that to
# choose its own policy.
SYSTEM_FOLDER = "/etc/rosh"
ADMINISTRATOR = 0

DEFAULT = "readonly"
USER_FILE = "policy.toml"
PROJECT_FILE = ".rosh.toml"


class Layer:
    """One policy file."""

    def __init__(self, path: str, table: Table, kind: LayerKind, cache: Cache | None) -> None:
        self.path, self.table, self.kind, self.cache = path, table, kind, cache

    def beside(self, name: str) -> str:
        """A path relative to the file itself, which may be behind a link."""
        real = self.path if self.kind == "shipped" else os.path.realpath(self.path)
        return os.path.abspath(os.path.join(os.path.dirname(real), name))

    def parents(self) -> list[str]:
        extends = self.table.get("extends", [])
        return [extends] if isinstance(extends, str) else extends

    def source(self) -> Source:
        folder = self.beside(self.table["catalogue"]) if "catalogue" in self.table else None
        if folder and not os.path.isdir(folder):
            raise self.error(["catalogue"], f"no such folder: {folder}; it is relative to the file")
        if folder and self.kind == "system":
            _check_system(folder)
        return Source(self.path, self.table.get("commands", {}), folder, self._entry)

    def _entry(self, path: str) -> Table:
        if self.kind == "system":
            _check_system(path)
        return read_toml(path, "command", self.cache)

    def error(self, keys: list[str], problem: str) -> PolicyError:
        from rosh.policy.validation import error_in

        return error_in(self.path, keys, problem)


class Walk:
    """Gathers files, each once and after those that it extends."""

    def __init__(self, cache: Cache | None, system: Cache | None = None) -> None:
        self.layers: list[Layer] = []
        # Whether `extends` may bring in a base policy such as `dev`, and an extra such as `docker`.
        self.bases = self.extras = True
        self._cache, self._system = cache, system or system_cache()
        self._applied: set[str] = set()

    def add(self, path: str, kind: LayerKind, chain: tuple[str, ...] = ()) -> None:
        real = path if kind == "shipped" else os.path.realpath(path)
        if real in self._applied:
            return
        layer, chain = self._read(path, kind), (*chain, real)
        for name in layer.parents():
            parent = layer.beside(name) if is_file(name) else shipped(name)
            if parent is None:
                raise layer.error(["extends"], unknown(name))
            if is_file(name):
                _check_parent(layer, parent, chain)
                self.add(parent, kind, chain)
            elif self.bases if is_base(parent) else self.extras:
                self.add(parent, "shipped", chain)
        self._applied.add(real)
        self.layers.append(layer)

    def _read(self, path: str, kind: LayerKind) -> Layer:
        if kind == "system":
            _check_system(path)
        cache = self._system if kind == "system" else self._cache
        layer = Layer(path, read_toml(path, "policy", cache), kind, cache)
        if kind != "system" and layer.table.get("locked"):
            problem = f"only a system file can lock; set `locked` in {SYSTEM_FOLDER}/{USER_FILE}"
            raise layer.error(["locked"], problem)
        if kind != "system" and "approvers" in layer.table:
            problem = f"only a system file can name approvers; see {SYSTEM_FOLDER}/{USER_FILE}"
            raise layer.error(["approvers"], problem)
        return layer


def _check_parent(layer: Layer, parent: str, chain: tuple[str, ...]) -> None:
    if os.path.realpath(parent) in chain:
        circle = " -> ".join((*chain, parent))
        raise layer.error(["extends"], f"`extends` goes round: {circle}; remove one of them")
    if not present(parent):
        from rosh.policy.validation import unreadable

        raise layer.error(["extends"], f"extends {unreadable(parent, FileNotFoundError())}")


class Lock(Record):
    locked: bool = False
    approvers: str = ""  # the group that may answer for the account


def is_locked() -> bool:
    """Whether the system policy makes rosh ignore this account's own files, flags and variables."""
    return lock_of(None).locked


def lock_of(account: str | None) -> Lock:
    """What the system policy says of an account, by default this one."""
    walk = Walk(None)
    walk.bases = walk.extras = False
    for path in system_files(account=account):
        walk.add(path, "system")
    tables = [layer.table for layer in walk.layers]
    return Lock(**{key: table[key] for table in tables for key in Lock._fields if key in table})


def fill_system_cache() -> int:
    """Parse every file that a locked account could need, and say how many there are."""
    cache = system_cache(writes=True)
    os.makedirs(cache.folder, exist_ok=True)
    os.chmod(cache.folder, 0o755)
    walk = Walk(cache, cache)
    walk.add(default_file(), "shipped")
    for path in system_files(everyone=True):
        walk.add(path, "system")
    sources = [layer.source() for layer in walk.layers]
    entries = {file for s in sources for name in s.names() for file, _ in s.tables(name)}
    return len(entries.union(layer.path for layer in walk.layers))


def is_file(name: str) -> bool:
    """Whether a policy's name is a path. Any other name is that of a shipped policy."""
    return "/" in name or name.lower().endswith((".toml", ".json", ".jsonc", ".rules", ".conf"))


def shipped(name: str) -> str | None:
    paths = (f"{resources.POLICIES}/{name}.toml", f"{resources.POLICIES}/extras/{name}.toml")
    return next(filter(os.path.isfile, paths), None)


def shipped_names() -> list[str]:
    """The bases, then the opt-in files."""
    folders = filter(os.path.isdir, (resources.POLICIES, f"{resources.POLICIES}/extras"))
    files = [name for folder in folders for name in sorted(os.listdir(folder))]
    return [name.removesuffix(".toml") for name in files if name.endswith(".toml")]


def unknown(name: str) -> str:
    from rosh.policy.validation import suggestion

    fix = suggestion(name, shipped_names())
    return f"no shipped policy is named `{name}`; {fix} (a file's name needs a / or .toml)"


def default_file() -> str:
    return f"{resources.POLICIES}/{DEFAULT}.toml"


def user_file(environment: Mapping[str, str]) -> str:
    return f"{places.config(environment)}/{USER_FILE}"


def system_files(everyone: bool = False, account: str | None = None) -> list[str]:
    """The machine's file and this account's, or every account's, if they exist."""
    if not present(SYSTEM_FOLDER):
        return []
    from rosh.base import user

    users = f"{SYSTEM_FOLDER}/users"
    # Whoever can write a folder can take a file out of it, so an empty one is checked too.
    for folder in filter(present, (SYSTEM_FOLDER, users)):
        _check_system(folder)
    names = [f"{account or user.name()}.toml"]
    if everyone and present(users):
        names = sorted(os.listdir(users))
    own = [f"{users}/{name}" for name in names if name.endswith(".toml")]
    return list(filter(present, (f"{SYSTEM_FOLDER}/{USER_FILE}", *own)))


def system_cache(writes: bool = False) -> Cache:
    return Cache(f"{SYSTEM_FOLDER}/cache", ADMINISTRATOR, writes)


def is_base(path: str) -> bool:
    """Whether this is a base policy such as `dev`, and not one of policies/extras."""
    return os.path.dirname(path) == resources.POLICIES


def _check_system(path: str) -> None:
    from rosh.policy.system import check_only_root_writes

    check_only_root_writes(path, ADMINISTRATOR)
