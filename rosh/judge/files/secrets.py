"""The policy's path rules, applied to what is on the disk."""

from __future__ import annotations

import os

from rosh.base.paths import GIT_SETTINGS
from rosh.base.records import Record
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.files.disk import Disk
from rosh.policy.model import Policy, Rule
from rosh.policy.rules import PathRules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

_LONGEST_FOLDER = 4096 - 257  # bytes; in a longer one, a file's path may be too long to look at
_SETTINGS = GIT_SETTINGS | {".npmrc"}  # secrets only while they hold a credential
_SEVERITY = ("allow", "secret", "ask", "deny")


class Found(Record):
    secrets: dict[str, str]  # each real path, with the name under which the tree holds it
    targets: set[str]  # where the links that were followed lead
    gaps: set[str]  # the folders that may hold more
    names: list[str]  # of everything in the tree, secret or not


class Secrets:
    def __init__(self, policy: Policy, home: str | None, disk: Disk) -> None:
        self._disk = disk
        self._policy = policy  # `of` caches by its id, which must not pass to another object
        apart = (policy.paths, policy.project_paths, policy.client_paths)
        self._layers = [PathRules(rules, home) for rules in apart if rules]
        self.outside = (
            PathRules(policy.outside_workspace, home) if policy.outside_workspace else None
        )
        self.denies_any = any(rule.verdict == "deny" for rules in apart for rule in rules)
        self._rules: dict[str, Rule | None] = {}
        self._found: dict[tuple[str, bool], Found] = {}

    @staticmethod
    def of(policy: Policy, home: str | None, disk: Disk) -> Secrets:
        return disk.remember((id(policy), home), lambda: Secrets(policy, home, disk))

    def rule(self, path: str) -> Rule | None:
        """The strictest rule that keeps a normalised path from being read."""
        if path not in self._rules:
            rule = self._strictest(path)
            # `*.env` is about files; a virtual environment named .env is no secret.
            if (
                rule
                and os.path.isdir(path.replace(UNKNOWN, ""))
                and not self._strictest(f"{path}/{UNKNOWN}")
            ):
                rule = None
            self._rules[path] = rule or self._for_credential(path)
        return self._rules[path]

    def _for_credential(self, path: str) -> Rule | None:
        """Git's and npm's settings are secret if they hold a credential and no rule allows them."""
        if os.path.basename(path) not in _SETTINGS or UNKNOWN in path or not self._layers:
            return None
        if self._layers[0].rule(path):
            return None
        from rosh.base import npmrc
        from rosh.git import credentials

        if credentials.held_by(path):
            hint = "it holds a credential; `git config --list` shows it with that masked"
            return Rule(path, "secret", hint, True, "git's settings")
        if npmrc.holds_credential(path):
            hint = "it holds a credential, which its owner can move to ~/.npmrc"
            return Rule(path, "secret", hint, True, "npm's settings")
        return None

    def _strictest(self, path: str) -> Rule | None:
        rules = [r for layer in self._layers if (r := layer.rule(path)) and r.verdict != "allow"]
        return max(rules, key=lambda rule: _SEVERITY.index(rule.verdict), default=None)

    def anchors(self) -> set[str]:
        """The secrets that are hidden from every line, such as those in the home folder."""
        return {path for layer in self._layers for path in layer.anchors()}

    def patterns(self) -> tuple[tuple[tuple[str, bool], ...], ...]:
        """The rules as plain data, for a supervisor. In each list the first match decides."""
        return tuple(layer.forms()[::-1] for layer in self._layers)

    def among(self, paths: Iterable[str]) -> Iterator[str]:
        """The secrets among many paths."""
        folders: dict[str, list[str]] = {}
        for path in paths:
            folder, _, name = path.rpartition("/")
            folders.setdefault(folder or "/", []).append(name)
        for folder, names in folders.items():
            yield from self._in_folder(folder, names)

    def _in_folder(self, folder: str, names: list[str]) -> list[str]:
        suspects = {name for layer in self._layers for name in layer.suspects(folder, names)}
        suspects.update(_SETTINGS.intersection(names))
        return [path for name in suspects if self.rule(path := os.path.join(folder, name))]

    def search(self, root: str, follow: bool, most: int | None = None) -> Found:
        """The secrets under a real folder, looking at no more than `most` names."""
        if (root, follow) in self._found:
            return self._found[root, follow]
        found, folders = Found({}, set(), set(), []), [root]
        for folder, names, inner, links in self._disk.tree(folders, found.gaps):
            if most is not None and len(found.names) > most:
                found.gaps.add(root)
                break
            found.names.extend(names)
            if len(os.fsencode(folder)) > _LONGEST_FOLDER:
                found.gaps.add(folder)
            for path in self._in_folder(folder, names):
                if (real := self._disk.resolve(path)) != UNKNOWN:
                    found.secrets[real] = os.path.basename(path)
                    if path in inner:
                        inner.remove(path)
            for link in links:
                real = self._disk.resolve(link)
                if follow:
                    found.targets.add(real)
                if real != UNKNOWN and self.rule(real):
                    found.secrets.setdefault(real, os.path.basename(link))
                elif follow and real != UNKNOWN:
                    folders.append(real)
        for real in [real for real in found.secrets if not _holds_data(real)]:
            del found.secrets[real]
        if most is None:
            self._found[root, follow] = found
        return found


def _holds_data(path: str) -> bool:
    """Whether there is anything to hide. A secret's name may be a link to /dev/null, or dangle."""
    return os.path.isfile(path) or os.path.isdir(path)
