"""The options and operands of one command, each judged by the role that the catalogue gives it."""

from rosh.hints import Callable, re
from rosh.judge import inner, paths, redirects, variables
from rosh.judge.account import Account, cite, quoted
from rosh.judge.expansion import Argument
from rosh.judge.options import Reading, place_operands
from rosh.judge.scope import UNKNOWN, Outcome, Scope
from rosh.policy.entry import Entry, Slot
from rosh.policy.patterns import matches_any

_CONTENT = frozenset({"FILE", "TREE", "LIST", "REVPATH", "INPUT", "SED", "AWK"})
_STREAMS = {**redirects.STREAMS, paths.PIPE: paths.PIPE.removeprefix("/dev/fd/")}
_INNER = frozenset({"COMMAND", "BASH", "SH"})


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
        self._computed = False  # a word may turn out to be any argument
        self.outcome: Outcome | None = None  # of a command that it runs in this shell

    def check(self, readings: list[Reading]) -> None:
        account, entry = self.account, readings[-1].entry
        unseen, account.unseen = account.unseen, False
        for reading in readings:
            self._options(reading)
        self._operands(readings[-1])
        if entry.confined:
            account.confine(f"`{entry.name}` {entry.confined}", self.words[0], cite(entry))
            account.unseen |= not _CONTENT.isdisjoint(self.values)
        account.opens.update(set(entry.opens) - {"overlay"})  # which only a refusal opens
        account.credentials.update(entry.credentials)
        account.environment.update(entry.environment)
        self._unknowns(readings)
        for role, values in self.values.items():
            self._role(readings, role, values)
        if readings[0].entry.effect == "git":
            from rosh.judge import git

            git.check(self, readings[0].entry, entry)
        else:
            account.exposed |= account.unseen
        # These read no file by design, so the secrets that git tracks can stay readable for git.
        computed = self._computed and any(_may_run(r.entry) for r in readings)
        account.unseen |= unseen or computed or bool(entry.confined)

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
                self.paths([word._replace(text=text)], content=True)

    def add(self, after: Argument, options: set[str]) -> bool:
        """Put options into the line's text after a word, if that word has a place of its own."""
        account = self.account
        alone = sum(word.end == after.end for word in self.words) == 1
        placed = alone and account.exact and not account.outer and UNKNOWN not in after.text
        if placed:
            account.insertions.setdefault(after.end, set()).update(options)
        return placed

    def _options(self, reading: Reading) -> None:
        entry = reading.entry
        for flag, slot, values in reading.given:
            self._guard(entry, slot, flag, values)
            self.recursive |= slot.recursive
            self.follows |= slot.follows
            self.account.opens.update(slot.opens)
            if slot.roles == ("COMMAND",):
                inner.floor(self.account, entry.name, flag)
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
                if (slot.refuse or slot.confined) and self._guard_operand(reading, slot, value):
                    self.refusing.append(slot)
                if value.origin == "glob" and not slot.repeats and role != "COMMAND":
                    account.lose_sight(
                        f"the order of {account.quote(value)} decides its use", value
                    )
                self._sort(entry, slot, role, None, value)
                account.opens.update(slot.opens)
            self.recursive |= slot.recursive
            self.follows |= slot.follows
        for word in surplus[:1]:
            account.confine(f"`{entry.name}` has no known use for {account.quote(word)}", word)
            account.unseen = True
        self.paths(surplus, content=True)

    def _guard_operand(self, reading: Reading, slot: Slot, value: Argument) -> bool:
        # A second operand says little without the first: `git config a.b c`.
        earlier = reading.operands[:1] if value in reading.operands[1:2] else []
        return self._guard(reading.entry, slot, None, [value], *(word.text for word in earlier))

    def _guard(
        self, entry: Entry, slot: Slot, flag: Argument | None, values: list[Argument], *earlier: str
    ) -> bool:
        """Apply a slot's own refusal or confinement. Says whether it refused."""
        if not slot.refuse and not slot.confined:
            return False
        text = (values[0].text.lower() if slot.fold else values[0].text) if values else None
        if slot.when and (text is None or not matches_any(slot.when, text)):
            return False
        if slot.unless and (text is None or UNKNOWN in text or matches_any(slot.unless, text)):
            return False  # a computed value confines the line
        shown = [flag, *values[: bool(slot.when or slot.unless)]] if flag else values
        subject = quoted(" ".join([entry.name, *earlier, *(word.text for word in shown)]))
        at = shown[0]._replace(end=shown[-1].end)
        if slot.refuse:
            self.account.refuse(f"{subject} {slot.refuse}", at, slot.hint, cite(entry))
        else:
            self.account.confine(f"{subject} {slot.confined}", at, cite(entry))
            self.account.unseen = True
        return bool(slot.refuse)

    def _sort(
        self, entry: Entry, slot: Slot, role: str, flag: Argument | None, value: Argument
    ) -> None:
        if role == "OUTPUT":
            if stream := _STREAMS.get(value.text):
                # Some programs rename, delete or change the mode of their output.
                self.account.confine(f"`{entry.name}` opens {value.text} as a file", value)
                redirects.reopen(self.account, stream, value)
            elif not slot.refuse and value.text != "/dev/null":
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
        target = "a file" if value is flag or UNKNOWN in value.text else quoted(value.text)
        self.account.refuse(f"`{subject}` writes {target}", flag or value, slot.hint, cite(entry))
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
                    account.refuse(message, word, rule=cite(entry))
                else:
                    account.confine(message, word, cite(entry))
                    account.unseen = True
        harmless = self.values.get("TEXT", ())
        if any(slot.when or slot.unless for r in readings for _, slot, _ in r.given):
            harmless = ()
        numbers = {word.start for word in harmless if word.origin == "number"}
        # Braces make several words of one, so its place does not identify a word.
        handed_on = {id(word) for word in self.values.get("COMMAND", ())}
        for word in self.words[1:]:
            number = word.origin == "number" and word.start in numbers
            if UNKNOWN in word.text and not number and id(word) not in handed_on:
                self._computed = True
                filled = "is filled in" if word.origin == "placeholder" else "is computed"
                account.confine(f"an argument of `{entry.name}` {filled} as the line runs", word)
                account.unseen |= _reads_files(entry)
                break

    def _role(self, readings: list[Reading], role: str, values: list[Argument]) -> None:
        account, entry = self.account, readings[-1].entry
        match role:
            case "TEXT" | "PLACEHOLDER" | "SUBCOMMAND":
                pass
            case "NAME":
                folders = self.paths(values, content=False)
                if entry.placeholders:
                    account.listed.update(real for _, real in folders)
            case "FILE" | "TREE":
                files = self.paths(values, content=True)
                if role == "TREE" or self.recursive:
                    from rosh.judge import searchers

                    searchers.check(self, readings[-1], files)
            case "INPUT":
                self.paths([v for v in values if not re.match(r"[A-Za-z_]\w*=", v.text)], True)
            case "LIST":
                self.paths(values, content=True)
                account.lose_sight(f"`{entry.name}` reads the files that another names", values[0])
            case "REVPATH" if readings[0].entry.effect == "git":
                pass  # judged with the repository
            case "GITCONFIG":
                from rosh.judge import git

                git.check_settings(account, readings[0].entry, values)
            case "URL":
                from rosh.judge import urls

                urls.check(self, entry, values)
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
                inner.floor(self.account, entry.name, self.words[0])
                self.outcome = inner.command(self, entry, values)
            case "BASH" | "SH":
                inner.floor(self.account, entry.name, self.words[0])
                inner.shell(self, values[0], self.values.get("TEXT", []), posix=role == "SH")
            case _:
                account.refuse(f"rosh cannot judge an argument of the kind {role}", values[0])

    def paths(self, values: list[Argument], content: bool) -> list[tuple[Argument, str]]:
        # Programs differ in which paths their -C applies to, so each folder counts.
        found = (
            (value, paths.check(self.account, folder, value, content))
            for folder in self.folders
            for value in values
        )
        return [(value, real) for value, real in found if real]

    def _program(self, entry: Entry, role: str, values: list[Argument]) -> None:
        if role == "SED":
            from rosh.judge.sed import read
        else:
            from rosh.judge.awk import read
        effects = read("\n".join(value.text for value in values).replace(UNKNOWN, "1"))
        at, subject = values[0]._replace(end=values[-1].end), f"the {role.lower()} program"
        if effects.refuse:
            self.account.refuse(f"{subject} {effects.refuse}", at, effects.hint, cite(entry))
        elif effects.confined:
            self.account.lose_sight(f"{subject} {effects.confined}", at)
        self.paths([at._replace(text=name) for name in effects.reads], content=True)


def _reads_files(entry: Entry) -> bool:
    slots = (*entry.operands, *entry.options.values())
    return any(not _CONTENT.isdisjoint(slot.roles) or "COMMAND" in slot.roles for slot in slots)


def _may_run(entry: Entry) -> bool:
    """Whether some argument could make it run a command, as `-v 'a[$(id)]'` does to `test`."""
    slots = (*entry.operands, *entry.options.values())
    guarded = any(slot.refuse or slot.confined for slot in slots)
    return guarded or bool(entry.refuse) or entry.effect not in ("", "cd", "jump", "shift")
