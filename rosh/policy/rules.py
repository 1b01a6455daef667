"""Which rule decides a path. The last match wins."""

from __future__ import annotations

import os

from rosh.base.files import names_in
from rosh.base.paths import expand_home
from rosh.base.patterns import longest_piece, matches, pieces
from rosh.policy.model import Rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence


class PathRules:
    """Path rules made ready for one home folder, and for the symbolic links that exist now."""

    def __init__(self, rules: Sequence[Rule], home: str | None) -> None:
        home = os.path.normpath(home) if home and home.startswith("/") else None
        written = [(_full(expand_home(rule.pattern, home)), rule) for rule in rules]
        hiding = [form for form, rule in written if form[:1] == "/" and rule.verdict != "allow"]
        self._present = _present({_stem(pattern) for pattern in hiding})
        links = _links(self._present)
        if home and (real := os.path.realpath(home)) != home:
            links[home] = real
        # Each form is a pattern, its longest literal piece, and its rule. The piece allows a quick
        # test before the full match. The last rule comes first.
        self._forms = [
            (form, longest_piece(form), rule)
            for pattern, rule in reversed(written)
            for form in _forms(pattern, links)
        ]
        self._linked = tuple(links.values())
        self._sieve: _Sieve | None = None

    def rule(self, path: str) -> Rule | None:
        """The rule for an absolute, normalised path."""
        name = path.rpartition("/")[2]
        for form, needle, rule in self._forms:
            if needle in path and matches(form, path if "/" in form else name):
                return rule
        return None

    def forms(self) -> tuple[tuple[str, bool], ...]:
        """The patterns as they are matched, in order, each with whether it hides its matches."""
        return tuple((form, rule.verdict != "allow") for form, _, rule in reversed(self._forms))

    def suspects(self, folder: str, names: Sequence[str]) -> list[str]:
        """The names in a folder that a hiding rule may match.

        This is a quick filter that can give too many, so the caller checks each with `rule`.
        """
        if self._sieve is None:
            self._sieve = _Sieve([f for f, _, rule in self._forms if rule.verdict != "allow"])
        return self._sieve.sift(folder, names)

    def anchors(self) -> list[str]:
        """The real files and folders that absolute patterns hide, found without a search.

        A wildcard is followed only in a pattern's last component, and only within that folder.
        """
        found: set[str] = set()
        for form, _, rule in self._forms:
            if rule.verdict == "allow" or form[:1] != "/" or not self._may_exist(form):
                continue
            folder, name = os.path.split(form)
            if _stem(folder) != folder:
                continue
            if _stem(form) == form:
                found.update(self._hidden(form) if os.access(form, os.F_OK) else ())
            elif name != "*" or folder == "/":  # `dir/*` has `dir` as another form
                for child in names_in(folder):
                    if matches(name, child):
                        found.update(self._hidden(os.path.join(folder, child)))
        return sorted(found)

    def _may_exist(self, form: str) -> bool:
        return form.startswith(self._linked) or _stem(form) in self._present

    def _hidden(self, path: str) -> Iterator[str]:
        """The real paths to hide for a path: itself, or its parts if a rule allows some of them."""
        if not os.path.isdir(path):
            if os.path.isfile(path) and self._hides(path):
                yield os.path.realpath(path)
            return
        inside = path.rstrip("/") + "/"
        children = [inside + name for name in names_in(path)]
        excepted = any(r.verdict == "allow" and f.startswith(inside) for f, _, r in self._forms)
        if self._hides(path) and not excepted and all(map(self._hides, children)):
            yield os.path.realpath(path)
            return
        for child in filter(self._hides, children):
            if not (os.path.islink(child) and os.path.isdir(child)):  # which could lead back up
                yield from self._hidden(child)

    def _hides(self, path: str) -> bool:
        rule = self.rule(path)
        return rule is not None and rule.verdict != "allow"


class _Sieve:
    """Finds the names in a folder that may match some patterns, for a search of a large tree.

    The names are joined into one text, `/a/b/c/`. A "needle" is a literal piece of a pattern, and
    `str.find` looks for it in all the names at once, so there is no Python work for each name.
    """

    def __init__(self, forms: Sequence[str]) -> None:
        self._names: set[str] = set()
        self._needles: set[str] = set()  # of the patterns that have no slash
        self._local: list[tuple[str, str, str, str]] = []
        for form in forms:
            head, slash, last = form.rpartition("/")
            if "*" not in last and "?" not in last:
                self._names.add(last)
            elif not slash:
                self._needles.add(longest_piece(f"/{last}/"))
            else:
                self._local.append(
                    (longest_piece(head + "/"), head + "/*", longest_piece(last), last)
                )

    def sift(self, folder: str, names: Sequence[str]) -> list[str]:
        inside = folder.rstrip("/") + "/"
        joined = f"/{'/'.join(names)}/"
        needles = [needle for needle in self._needles if needle in joined]
        for hint, head, needle, last in self._local:
            if hint in inside and (needle in joined or needle in inside) and matches(head, inside):
                # A star crosses slashes, so the folder's own name may hold the needle.
                needles.append(pieces(last)[-1] + "/" if needle in inside else needle)
        found = self._names.intersection(names)
        for needle in needles:
            if not needle.strip("/"):
                return list(names)
            place = joined.find(needle)
            while place >= 0:
                start, end = joined.rfind("/", 0, place + 1), joined.find("/", place + 1)
                found.add(joined[start + 1 : end])
                place = joined.find(needle, end)
        return list(found)


def _full(pattern: str) -> str:
    """The pattern over a whole path, or over a last component if it has no slash."""
    if "/" not in pattern or pattern == "/":
        return pattern
    full = os.path.normpath(pattern + "*" if pattern.endswith("/") else pattern)
    full = full.replace("**", "*").replace("//", "/")
    return full if full.startswith(("/", "*")) else "*/" + full


def _forms(pattern: str, links: dict[str, str]) -> Iterator[str]:
    """The pattern, its spellings through links, and for `dir/*` the folder itself."""
    spellings = [pattern]
    for link, real in links.items():
        if f"{pattern}/".startswith(link + "/"):
            spellings.append(real.rstrip("/") + pattern[len(link) :])
    for spelling in spellings:
        yield spelling
        if spelling.endswith("/*") and len(spelling) > 2:
            yield spelling[:-2]


def _present(stems: set[str]) -> set[str]:
    """Which of these paths, and of the folders above them, exist."""
    ways = set()
    for path in stems:
        while path and path not in ways:
            ways.add(path)
            path = path.rpartition("/")[0]
    present = {""}  # the root
    for path in sorted(ways):  # a folder comes before what it holds
        if path.rpartition("/")[0] in present and os.access(path, os.F_OK):
            present.add(path)
    return present


def _links(present: set[str]) -> dict[str, str]:
    """The real place of each path that is a link: ~/.ssh is often in a dotfiles folder.

    Only a hiding rule's links are followed. An allow must not reach wherever a link points.
    """
    # A history file that is linked to /dev/null must not make that a secret.
    return {
        path: os.path.realpath(path)
        for path in present
        if os.path.islink(path) and (os.path.isdir(path) or os.path.isfile(path))
    }


def _stem(pattern: str) -> str:
    """The leading components that hold no wildcard."""
    first = pattern.partition("*")[0].partition("?")[0]
    return pattern if first == pattern else first.rpartition("/")[0]
