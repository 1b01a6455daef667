"""The options and operands of one command, each judged by the role that the catalogue gives it."""

import os
from collections.abc import Callable

from rosh.judge import inner, paths, variables
from rosh.judge.account import Account, quoted
from rosh.judge.expansion import Argument
from rosh.judge.options import Reading, place_operands
from rosh.judge.scope import UNKNOWN, Outcome, Scope
from rosh.policy.entry import Entry, Slot
from rosh.policy.patterns import matches_any

_CONTENT = frozenset({"FILE", "TREE", "LIST", "REVPATH", "INPUT", "SED", "AWK"})
_INNER = frozenset({"COMMAND", "BASH", "SH"})
_MOST_EXCLUDES = 200


class Use:
    """One use of a program."""

    def __init__(
        self,
        account: Account,
        scope: Scope,
        words: list[Argument],
        judge_command: Callable[[Account, Scope, list[Argument]], Outcome],
    ) -> None:
        self.account, self.scope, self.words = account, scope, words
        self.judge_command = judge_command
        self.folders = [scope.folders[0]]  # the last is where it works, after options such as -C
        self.values: dict[str, list[Argument]] = {}  # by role
        self.refusing: list[Slot] = []  # operands
        self.recursive = self.follows = False
        self.outcome: Outcome | None = None  # of a command that it runs in this shell

    def check(self, readings: list[Reading]) -> None:
        account, entry = self.account, readings[-1].entry
        unseen, account.unseen = account.unseen, False
        for reading in readings:
            self._options(reading)
        self._operands(readings[-1])
        if entry.confined:
            account.confine(f"`{entry.name}` {entry.confined}", self.words[0], _cite(entry))
            account.unseen |= not _CONTENT.isdisjoint(self.values)
        account.opens.update(entry.opens)
        account.environment.update(entry.environment)
        self._unknowns(readings)
        for role, values in self.values.items():
            self._role(readings, role, values)
        if readings[0].entry.effect == "git":
            self._git(readings[0].entry)
        else:
            account.exposed |= account.unseen
        account.unseen |= unseen

    def check_undescribed(self, readings: list[Reading]) -> None:
        """For what only a rule allows: the known refusals hold, and any word may name a file."""
        for reading in readings:
            self._options(reading)
        for role in _INNER.union({"OUTPUT", "GITCONFIG"}).intersection(self.values):
            self._role(readings, role, self.values[role])
        for word in self.words[1:]:
            if UNKNOWN in word.text:
                self.account.lose_sight(f"{self.account.quote(word)} is computed", word)
            for text in {word.text, word.text.partition("=")[2]}:
                self._paths([word._replace(text=text)], content=True)

    def _options(self, reading: Reading) -> None:
        entry = reading.entry
        for flag, slot, values in reading.given:
            self._guard(entry, slot, flag, values)
            self.recursive |= slot.recursive
            self.follows |= slot.follows
            self.account.opens.update(slot.opens)
            if slot.roles == ("COMMAND",):
                self._wraps(entry, flag)
                inner.per_file(self, entry, flag, values)
            elif slot.roles == ("OUTPUT",) and not values and not slot.refuse:
                self._output(entry, slot, flag, flag)
            elif slot.roles == ("PLACEHOLDER",) and not values:
                self._sort(entry, slot, "PLACEHOLDER", flag, flag._replace(text="{}"))
            else:
                for role, value in zip(slot.roles, values, strict=False):
                    self._sort(entry, slot, role, flag, value)

    def _operands(self, reading: Reading) -> None:
        account, entry = self.account, reading.entry
        placed, surplus = place_operands(reading)
        for slot, values in placed:
            role = slot.roles[0]
            if not values and slot.repeats and entry.default and (role != "FILE" or self.recursive):
                values = [self.words[0]._replace(text=entry.default)]
            for value in values:
                if (slot.refuse or slot.confined) and self._guard(entry, slot, None, [value]):
                    self.refusing.append(slot)
                if value.origin == "glob" and not slot.repeats and role != "COMMAND":
                    account.lose_sight(
                        f"the order of {account.quote(value)} decides its use", value
                    )
                self._sort(entry, slot, role, None, value)
            self.recursive |= slot.recursive
            self.follows |= slot.follows
        for word in surplus[:1]:
            account.confine(f"`{entry.name}` has no known use for {account.quote(word)}", word)
            account.unseen = True
        self._paths(surplus, content=True)

    def _guard(
        self, entry: Entry, slot: Slot, flag: Argument | None, values: list[Argument]
    ) -> bool:
        """Apply a slot's own refusal or confinement. Says whether it refused."""
        if not slot.refuse and not slot.confined:
            return False
        text = values[0].text if values else None
        if slot.when and (text is None or not matches_any(slot.when, text)):
            return False
        if slot.unless and (text is None or UNKNOWN in text or matches_any(slot.unless, text)):
            return False  # a computed value confines the line
        shown = [flag, *values[: bool(slot.when or slot.unless)]] if flag else values
        subject = quoted(" ".join([entry.name, *(word.text for word in shown)]))
        at = shown[0]._replace(end=shown[-1].end)
        if slot.refuse:
            self.account.refuse(f"{subject} {slot.refuse}", at, slot.hint, _cite(entry))
        else:
            self.account.confine(f"{subject} {slot.confined}", at, _cite(entry))
            self.account.unseen = True
        return bool(slot.refuse)

    def _sort(
        self, entry: Entry, slot: Slot, role: str, flag: Argument | None, value: Argument
    ) -> None:
        if role == "OUTPUT":
            if not slot.refuse and value.text != "/dev/null":
                self._output(entry, slot, flag, value)
        elif role == "DIR":
            real = paths.check(self.account, self.folders[-1], value, content=False)
            self.folders.append(real or (UNKNOWN if value.text else self.folders[-1]))
        else:
            self.values.setdefault(role, []).append(value)
        if flag and value.origin == "glob":
            self.account.lose_sight(
                f"the order of {self.account.quote(value)} decides its use", value
            )

    def _output(self, entry: Entry, slot: Slot, flag: Argument | None, value: Argument) -> None:
        subject = f"{entry.name} {flag.text}" if flag else entry.name
        target = "a file" if value is flag else self.account.quote(value)
        if flag and value.end <= flag.end + len(value.text) + 1 and UNKNOWN not in value.text:
            target = "a file" if value is flag else quoted(value.text)
        self.account.refuse(f"`{subject}` writes {target}", flag or value, slot.hint, _cite(entry))
        if not flag:
            self.refusing.append(slot)

    def _unknowns(self, readings: list[Reading]) -> None:
        """Unlisted options and computed words: either may be anything that the program offers."""
        account = self.account
        for reading in readings:
            entry = reading.entry
            for word in reading.unlisted[:3]:
                message = f"the policy does not list {quoted(f'{entry.name} {word.text}')}"
                # It may take a value, and then the judge has the wrong word as the inner command.
                if entry.builtin or entry.effect == "shell" or not _INNER.isdisjoint(self.values):
                    account.refuse(message, word, rule=_cite(entry))
                else:
                    account.confine(message, word, _cite(entry))
                    account.unseen = True
        harmless = self.values.get("TEXT", ())
        if any(slot.when or slot.unless for r in readings for _, slot, _ in r.given):
            harmless = ()
        numbers = {word.start for word in harmless if word.origin == "number"}
        handed_on = {word.start for word in self.values.get("COMMAND", ())}
        for word in self.words[1:]:
            if UNKNOWN in word.text and word.start not in numbers and word.start not in handed_on:
                filled = "is filled in" if word.origin == "placeholder" else "is computed"
                account.confine(f"an argument of `{entry.name}` {filled} as the line runs", word)
                account.unseen |= entry.syntax != "none" and entry.name not in _blind(entry)
                break

    def _role(self, readings: list[Reading], role: str, values: list[Argument]) -> None:
        account, entry = self.account, readings[-1].entry
        match role:
            case "TEXT" | "PLACEHOLDER" | "SUBCOMMAND":
                pass
            case "NAME":
                folders = self._paths(values, content=False)
                if entry.placeholders:
                    account.listed.update(real for _, real in folders)
            case "FILE" | "TREE":
                files = self._paths(values, content=True)
                if role == "TREE" or self.recursive:
                    self._trees(readings[-1], files)
            case "INPUT":
                files_only = [
                    v
                    for v in values
                    if not variables.is_name(v.text.partition("=")[0]) or "=" not in v.text
                ]
                self._paths(files_only, content=True)
            case "LIST":
                self._paths(values, content=True)
                account.lose_sight(f"`{entry.name}` reads the files that another names", values[0])
            case "REVPATH":
                self._paths(_git_paths(values), content=True)
            case "GITCONFIG":
                self._git_settings(readings[0].entry, values)
            case "GITDIR":
                account.confine("git is told where its repository is", values[0])
            case "SED" | "AWK":
                self._program(entry, role, values)
            case "ASSIGNMENT":
                for value in values:
                    name, _, text = value.text.partition("=")
                    if not variables.is_name(name):
                        account.refuse(f"{quoted(name)} is not a plain variable name", value)
                    variables.assign(account, self.scope, name, text, value, export=True)
            case "VARIABLE":
                from rosh.judge import arithmetic

                for value in values:
                    self.scope = arithmetic.store(account, self.scope, value.text, value)
            case "COMMAND":
                self._wraps(entry, self.words[0])
                self.outcome = inner.command(self, entry, values)
            case "BASH" | "SH":
                self._wraps(entry, self.words[0])
                inner.shell(self, values[0], self.values.get("TEXT", []), posix=role == "SH")
            case _:
                account.refuse(f"rosh cannot judge an argument of the kind {role}", values[0])

    def _paths(self, values: list[Argument], content: bool) -> list[tuple[Argument, str]]:
        # Programs differ in which paths their -C applies to, so each folder counts.
        found = (
            (value, paths.check(self.account, folder, value, content))
            for folder in self.folders
            for value in values
        )
        return [(value, real) for value, real in found if real]

    def _trees(self, reading: Reading, trees: list[tuple[Argument, str]]) -> None:
        account, secrets = self.account, {}
        for word, real in trees:
            secrets.update(paths.search(account, word, real, self.follows))
        if not secrets:
            return
        # A searcher that meets an unreadable file fails, which would break `&&`. Have it skip them,
        # where skipping by name drops no other file. Its last word on a name is the one it obeys.
        after = (
            reading.arguments[reading.last_option] if reading.last_option >= 0 else self.words[0]
        )
        exclude = reading.entry.exclude
        skippable = {
            exclude[os.path.isdir(real) and len(exclude) - 1].replace("{}", name)
            for real, name in secrets.items()
            if exclude
            and _is_plain(name)
            and (name[0] == "." or account.secrets.rule(f"/\0/{name}"))
        }
        placeable = (
            account.exact
            and not account.outer
            and after.origin in ("literal", "folded")
            and sum(word.end == after.end for word in self.words) == 1
            and all(values or slot.optional or not slot.roles for _, slot, values in reading.given)
            and not reading.unlisted
        )
        if placeable and len(skippable) <= _MOST_EXCLUDES:
            account.insertions.setdefault(after.end, set()).update(skippable)
        account.exposed |= not placeable or len(skippable) < len(set(secrets.values()))

    def _program(self, entry: Entry, role: str, values: list[Argument]) -> None:
        if role == "SED":
            from rosh.judge.sed import read
        else:
            from rosh.judge.awk import read
        effects = read("\n".join(value.text for value in values).replace(UNKNOWN, "1"))
        at, subject = values[0]._replace(end=values[-1].end), f"the {role.lower()} program"
        if effects.refuse:
            self.account.refuse(f"{subject} {effects.refuse}", at, effects.hint, _cite(entry))
        elif effects.confined:
            self.account.lose_sight(f"{subject} {effects.confined}", at)
        self._paths([at._replace(text=name) for name in effects.reads], content=True)

    def _wraps(self, entry: Entry, at: Argument) -> None:
        inner.floor(self.account, entry.name, at)

    def _git_settings(self, entry: Entry, values: list[Argument]) -> None:
        from rosh.judge.repository import is_harmless

        for value in values:
            if not is_harmless(value.text, entry.harmless_config):
                message = f"the setting {quoted(value.text)} may make git write or run a program"
                self.account.refuse(message, value, rule=_cite(entry))

    def _git(self, entry: Entry) -> None:
        from rosh.judge import repository

        account, at, folder = self.account, self.words[0], self.folders[-1]
        real = UNKNOWN if UNKNOWN in folder else account.disk.resolve(folder)
        if real == UNKNOWN:
            account.confine("which repository git would use can only be told later", at)
            return
        key = (real, id(entry))
        if key not in account.disk.memo:
            found = repository.find(real)
            doubt = found and repository.distrust(found, entry.harmless_config)
            account.disk.memo[key] = (found.git_dir if found else "", doubt or "")
        known = account.disk.memo[key]
        assert isinstance(known, tuple)
        git_dir, doubt = known
        if doubt:
            account.confine(f"this repository {doubt}", at)
        if git_dir:
            account.repositories[git_dir] = real
        if len(account.repositories) > 1:
            # Unconfined, git needs a scratch copy of its index, and a line can have only one.
            account.confine("git may refresh the index of a second repository", at)


def _cite(entry: Entry) -> str:
    return f"{entry.name} in {entry.source}"


def _blind(entry: Entry) -> tuple[str, ...]:
    slots = (*entry.operands, *entry.options.values())
    reads = any(not _CONTENT.isdisjoint(slot.roles) or "COMMAND" in slot.roles for slot in slots)
    return () if reads else (entry.name,)


def _is_plain(name: str) -> bool:
    return name.isascii() and name.replace(".", "").replace("-", "").replace("_", "").isalnum()


def _git_paths(values: list[Argument]) -> list[Argument]:
    """The paths in revisions and pathspecs: `HEAD:.env` shows .env, and `:!.env` leaves it out."""
    found = []
    for value in values:
        text = value.text
        if not text.startswith((":!", ":^", ":(exclude")):
            spellings = {text, text.rpartition(":")[2].lstrip("/"), text.partition(")")[2]}
            found += [
                value._replace(text=path) for path in spellings if ":" in text or path == text
            ]
    return found
