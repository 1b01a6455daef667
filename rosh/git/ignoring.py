"""Which of a workspace's paths git tracks, and which it ignores. See gitignore(5).

Git itself is not asked, since it would run what the repository's configuration names.
"""

import os
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

from rosh.base.files import read_regular
from rosh.git import repository
from rosh.git.files import CONFIG_LIMIT


class Ignoring:
    """Paths are relative to the workspace. `read_changed` reads a file of a changed copy of it.

    A path is ignored if it is so in either tree. So a change can add rules, and lift none.
    """

    def __init__(
        self, workspace: str, environment: Mapping[str, str], read_changed: Callable[[str], bytes]
    ) -> None:
        self._workspace, self._repository = workspace, repository.find(workspace)
        general = repository.exclude_files(self._repository, environment)
        outermost = _patterns(b"\n".join(map(self.read, general)))
        self._trees = (
            _Rules(lambda path: self.read(f"{workspace}/{path}", follow=False), outermost),
            _Rules(read_changed, outermost),
        )

    @staticmethod
    def read(path: str, follow: bool = True) -> bytes:
        """Git takes a file of patterns that it cannot read for an empty one."""
        try:
            return read_regular(path, CONFIG_LIMIT, follow)
        except OSError:
            return b""

    def tracks(self, path: str) -> bool:
        """Whether the workspace has a tracked file here, or a folder that holds one."""
        absolute = f"{self._workspace}/{path}"
        return os.path.lexists(absolute) and absolute in self._tracked  # the index may be vast

    def ignores(self, path: str, is_folder: bool) -> bool:
        return any(tree.exclude(path, is_folder) for tree in self._trees) and not self.tracks(path)

    @cached_property
    def _tracked(self) -> set[str]:
        found: set[str] = set()
        for path in repository.files(self._repository) if self._repository else ():
            while path not in found:
                found.add(path)
                path = os.path.dirname(path)
        return found


class _Pattern(NamedTuple):
    regex: re.Pattern[str]
    excludes: bool  # False after a `!`
    folders_only: bool


class _Rules:
    """The .gitignore files of one tree."""

    def __init__(self, read: Callable[[str], bytes], outermost: list[_Pattern]) -> None:
        self._read, self._outermost = read, outermost
        self._files: dict[str, list[_Pattern]] = {}
        self._folders: dict[str, bool] = {"": False}

    def exclude(self, path: str, is_folder: bool) -> bool:
        """Whether a path is ignored. Nothing in an excluded folder can be included again."""
        parent = os.path.dirname(path)
        if parent not in self._folders:
            self._folders[parent] = self.exclude(parent, is_folder=True)
        return self._folders[parent] or self._by_nearest_rule(path, is_folder)

    def _by_nearest_rule(self, path: str, is_folder: bool) -> bool:
        """Whether the nearest .gitignore with a matching pattern excludes the path."""
        folder = path
        while folder:
            folder = os.path.dirname(folder)
            prefix = f"{folder}/" if folder else ""
            if folder not in self._files:
                self._files[folder] = _patterns(self._read(f"{prefix}.gitignore"))
            if pattern := _last_match(self._files[folder], path.removeprefix(prefix), is_folder):
                return pattern.excludes
        pattern = _last_match(self._outermost, path, is_folder)
        return pattern is not None and pattern.excludes


def _last_match(patterns: list[_Pattern], path: str, is_folder: bool) -> _Pattern | None:
    for pattern in reversed(patterns):
        match = pattern.regex.search(path)
        # pathspec also matches all that lies below a match, and then captures the slash.
        if match and not any(match.groups()) and (is_folder or not pattern.folders_only):
            return pattern
    return None


def _patterns(content: bytes) -> list[_Pattern]:
    if not content.strip():
        return []
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern  # slow to import

    patterns = []
    for row in map(os.fsdecode, content.removeprefix(b"\xef\xbb\xbf").splitlines()):
        folders_only = row.rstrip(" ").endswith("/")
        text = row.rstrip(" ").removesuffix("/") if folders_only else row
        try:
            regex, excludes = GitIgnoreSpecPattern.pattern_to_regex(text)
            if regex is not None and excludes is not None:
                patterns.append(_Pattern(re.compile(regex), excludes, folders_only))
        except (ValueError, re.error):
            continue  # to git, a malformed pattern matches nothing
    return patterns
