"""Completion. It runs nothing, and offers only what the judge would allow."""

import copy
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from prompt_toolkit import completion
from prompt_toolkit.document import Document

from rosh.base.errors import PolicyError, UsageError
from rosh.base.terms import Completion
from rosh.base.text import escape
from rosh.policy.entry import ArgumentSpec, Entry
from rosh.repl import git, machine
from rosh.repl.aliases import expand
from rosh.repl.memory import Memory
from rosh.repl.plan import OWN
from rosh.repl.preview import preview
from rosh.repl.spelling import quote, unquote
from rosh.repl.tokens import WORDS, Token, scan
from rosh.repl.usable import Probe

_VARIABLE = re.compile(r"(?<!\\)\$(\{?)([A-Za-z_]\w*|)\Z")
_MOST = 400  # names put to the judge for one Tab


class Offer(NamedTuple):
    value: str  # not yet quoted
    summary: str = ""
    ending: str = " "


class Offers(NamedTuple):
    length: int  # of the typed text that an offer replaces
    kept: str = ""  # goes before each offer as it is
    stem: str = ""  # what the rest of the typed text stands for
    offers: tuple[Offer, ...] = ()


class Completer(completion.Completer):
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self._offers = lru_cache(maxsize=1)(lambda text: offers(text, memory))

    def advance(self, text: str) -> tuple[int, str, bool]:
        """What Tab does after `text`.

        Returns how many characters to replace, what to put there, and whether to show a menu.
        """
        self._offers.cache_clear()
        length, kept, stem, found = self._offers(text)
        if len(found) == 1:
            return length, kept + quote(found[0].value) + found[0].ending, False
        common = os.path.commonprefix([offer.value for offer in found])  # noqa: RUF071
        longer = len(common) > len(stem) and _contains(common, stem)
        return length, kept + quote(common) if longer else "", bool(found)

    def get_completions(
        self, document: Document, complete_event: completion.CompleteEvent
    ) -> Iterator[completion.Completion]:
        length, kept, stem, found = self._offers(document.text_before_cursor)
        folder = stem.rfind("/") + 1
        for value, summary, ending in found:
            text = kept + quote(value) + ending.strip()
            yield completion.Completion(text, -length, escape(value[folder:]), escape(summary))


def offers(text: str, memory: Memory) -> Offers:
    """What can go in place of the word that `text` ends in."""
    if variable := _VARIABLE.search(text):
        names = sorted(n for n in memory.variables if n.startswith(variable[2]) and n != "?")
        found = tuple(Offer(name, "", "}" if variable[1] else "") for name in names)
        return Offers(len(variable[2]), "", variable[2], found)
    word = _last_word(text)
    if not word or not (spelled := unquote(text[word.start :], memory.variables)):
        return Offers(0)
    length, (root, meaning, stem) = len(text) - word.start, spelled
    try:
        earlier = expand(text[: word.start], memory.aliases).text
    except UsageError:
        return Offers(0)
    if not (word := _last_word(earlier)):
        return Offers(0)
    # As in fish, the letters are looked for inside names only if no name starts with them.
    for fits in (str.startswith, _contains):
        place = _Place(memory, earlier, word, fits)
        try:
            candidates = list(place.paths(root, meaning, stem) if root else place.words(stem))
        except PolicyError:  # a command's file is read only now; Enter will report it
            return Offers(0)
        if candidates or not stem:
            break
    return Offers(length, root, stem, tuple({offer.value: offer for offer in candidates}.values()))


def _contains(name: str, letters: str) -> bool:
    return letters.casefold() in name.casefold()


def _last_word(text: str) -> Token | None:
    """The innermost word that one more letter would be part of."""
    words = [t for t in scan(text + "\0") if t.kind in WORDS and t.end > len(text)]
    return words[-1] if words else None


class _Place:
    """The command in which a word is being typed."""

    def __init__(
        self, memory: Memory, earlier: str, word: Token, fits: Callable[[str, str], bool]
    ) -> None:
        self.memory, self.kind, self.fits = memory, word.kind, fits
        self.before = earlier[word.command :]
        tokens = [token for token in scan(earlier) if token.kind in WORDS]
        named = [t for t in tokens if t.command == word.command and t.kind == "command"]
        self.name = earlier[named[0].start : named[0].end] if named else ""
        if not named and word.kind != "command" and word.kind != "target":
            self.before = "ls -d "  # in a `for` list, a test or an assignment, only a name is used
        self.folder = _folder_after(earlier[: word.command], memory)
        session = copy.copy(memory.session)
        session.move_to(memory.state._replace(folder=self.folder))
        self.probe = Probe(session, fits)

    def words(self, stem: str) -> Iterator[Offer]:
        if self.kind == "command" and "/" not in stem:
            yield from self._programs(stem, own=True)
        elif self.name in OWN:
            yield from self._own_arguments(stem)
        elif self.kind == "argument" and self.name and (entry := self._entry()):
            yield from self._arguments(entry, stem)
        else:
            lead = stem[: stem.find("=") + 1] if self.kind == "assignment" else ""
            yield from self.paths("", "", stem[len(lead) :], lead)

    def _entry(self) -> Entry | None:
        """The innermost command or subcommand so far, as the judge sees it."""
        steps = self.probe.judge(self.before).steps
        words = {token.start for token in scan(self.before) if token.command == 0}
        steps = tuple(step for step in steps if step.start in words)  # none in a substitution
        entries = [step.entry for step in sorted(steps, key=lambda step: step.start) if step.entry]
        return entries[-1] if entries else self.probe.session.policy.commands.get(self.name)

    def _programs(self, stem: str, own: bool) -> list[Offer]:
        found = self.probe.programs(stem, self.before)
        if own:
            found |= OWN | {name: f"alias for {text}" for name, text in self._aliases().items()}
        return [Offer(*pair) for pair in sorted(found.items()) if self.fits(pair[0], stem)]

    def _aliases(self) -> dict[str, str]:
        session, aliases = self.probe.session, self.memory.aliases
        return {n: v for n, v in aliases.items() if preview(n, session, aliases).kind == "allowed"}

    def _own_arguments(self, stem: str) -> list[Offer]:
        if self.name == "help":
            self.before = self.before.removeprefix("help").lstrip()
            entry = self._entry() if self.before else None
            if not entry:
                return self._programs(stem, own=True)
            found = self.probe.subcommands(self.before.strip(), entry, stem)
        else:
            found = self.memory.aliases if self.name in ("alias", "unalias") else {}
        return [Offer(*pair) for pair in sorted(found.items()) if self.fits(pair[0], stem)]

    def _arguments(self, entry: Entry, stem: str) -> Iterator[Offer]:
        command = self.before.rstrip()
        name, equals, value = stem.partition("=")
        last = command.rpartition(" ")[2]
        if stem.startswith("-") and equals:
            if kind := _completion(entry, name):
                yield from self._machine_names(kind, value, name + equals)
            else:
                yield from self.paths("", "", value, name + equals)
            return
        if stem.startswith("-") and " -- " not in self.before:
            for name, spec in sorted(self.probe.options(command, entry, stem).items(), key=_rank):
                joined = spec.roles and not spec.optional and name.startswith("--")
                yield Offer(name, spec.summary, "=" if joined and len(spec.roles) == 1 else " ")
            return
        option = entry.options.get(last)
        value_next = option and option.roles and not option.optional
        kind = _completion(entry, last)
        if not kind and not value_next:
            kind = entry.completes.get("operands")
        if kind:
            yield from self._machine_names(kind, stem, "")
            return
        roles = {role for spec in entry.operands for role in spec.roles}
        roles = set(option.roles[:1]) if option and value_next else roles
        if entry.subcommands and not value_next:
            subcommands = self.probe.subcommands(command, entry, stem)
            yield from (Offer(*pair) for pair in subcommands.items())
            if not entry.operands:
                return
        if "COMMAND" in roles and "/" not in stem:
            yield from self._programs(stem, own=False)
            return
        if entry.name.startswith("git ") and " -- " not in self.before and not value_next:
            revision, colon, path = stem.partition(":")
            if revision and colon:  # `HEAD:src/app.py` starts at the top, unless with ./ or ../
                top = "" if path.startswith(("./", "../")) else git.top(self.folder) + "/"
                yield from self.paths("", top, path, revision + colon)
                return
            yield from self._refs(stem)
        if roles != {"TEXT"} or stem:
            folders = self.name in ("cd", "pushd") or roles == {"DIR"}
            yield from self.paths("", "", stem, only_folders=folders)

    def _machine_names(self, kind: Completion, stem: str, lead: str) -> Iterator[Offer]:
        """Processes, users or units. Typing a name also finds a pid. `lead` is an `--option=`."""
        earlier, comma, start = stem.rpartition(",")
        names = machine.names(kind)
        by_name = kind == "pid" and not start.isdigit()
        for name in _bounded([n for n in names if self.fits(names[n] if by_name else n, start)]):
            word = lead + earlier + comma + name
            if self.probe.allows(self.before + quote(word)):
                yield Offer(word, names[name])

    def _refs(self, stem: str) -> Iterator[Offer]:
        lead = stem[: stem.rfind("..") + 2] if ".." in stem else ""
        refs = {lead + name: kind for name, kind in sorted(git.refs(self.folder).items())}
        for name in _bounded(
            [name for name in refs if self.fits(name[len(lead) :], stem[len(lead) :])]
        ):
            if self.probe.allows(self.before + quote(name)):
                yield Offer(name, refs[name])

    def paths(
        self, root: str, meaning: str, stem: str, lead: str = "", only_folders: bool = False
    ) -> Iterator[Offer]:
        """Names in a folder. `root` is a typed `~` or variable, and `lead` an `--option=`."""
        if (root and not stem) or stem.rpartition("/")[2] == "..":
            yield Offer(f"{lead}{stem}/", "", "")
            return
        parent, slash, start = stem.rpartition("/")
        folder = os.path.join(self.folder, meaning + parent + slash)
        names = []
        with suppress(OSError, ValueError):
            names = sorted(name for name in os.listdir(folder) if self.fits(name, start))
        names = [name for name in names if start.startswith(".") or not name.startswith(".")]
        folders = {name for name in names if os.path.isdir(os.path.join(folder, name))}
        for name in _bounded([name for name in names if name in folders or not only_folders]):
            path = parent + slash + name + ("/" if name in folders else "")
            # A name that starts with a dash would be read as an option.
            path = lead + ("./" + path if path.startswith("-") and not lead else path)
            if self.probe.allows(self.before + root + quote(path)):
                yield Offer(path, "", "" if name in folders else " ")


def _completion(entry: Entry, option: str) -> Completion | None:
    """What follows an option, under any of its spellings."""
    spellings = entry.options[option].names if option in entry.options else (option,)
    return next((entry.completes[name] for name in spellings if name in entry.completes), None)


def _rank(option: tuple[str, ArgumentSpec]) -> tuple[bool, bool, str]:
    """The menu shows ten rows, so described options come first, and of those the short ones."""
    name, spec = option
    return not spec.summary, name.startswith("--"), name


def _bounded(names: list[str]) -> list[str]:
    """A sorted list, cut to the number of names that the judge can be asked about.

    Both ends are kept, so that the names' common start is still that of the whole list.
    """
    return names if len(names) <= _MOST else names[: _MOST - 20] + names[-20:]


def _folder_after(text: str, memory: Memory) -> str:
    """Where the `cd`s earlier in the line lead."""
    folder = memory.state.folder
    words = [token for token in scan(text) if token.kind in WORDS]
    for name, operand in pairwise(words):
        if text[name.start : name.end] in ("cd", "pushd") and operand.command == name.start:
            spelled = unquote(text[operand.start : operand.end], memory.variables)
            target = os.path.join(folder, spelled[1] + spelled[2]) if spelled else folder
            folder = os.path.normpath(target) if os.path.isdir(target) else folder
    return folder
