"""What a policy lets a person use, for completion and `help`.

Each question is answered by making up a line, and having the judge forecast its verdict.
"""

import shutil
from collections.abc import Callable, Iterator

from rosh.core.decide import preview
from rosh.judge.files.disk import Disk
from rosh.judge.judgement import Judgement
from rosh.policy.entry import ArgumentSpec, Entry
from rosh.session import Session

LIMITED = " (only its reading forms)"
_QUERIES = ("--help", "--version")
# A sample value for each role. The other roles are paths, and get /dev/null, which is never a
# secret.
_SAMPLES = {"TEXT": "1", "DIR": ".", "SED": "p", "AWK": "1", "BASH": "pwd", "SH": "pwd"}
_SAMPLES |= {"VARIABLE": "x", "PLACEHOLDER": "{}", "COMMAND": "ls ';'", "OUTPUT": "out"}


class Probe:
    """Asks about many lines, reading the disk once."""

    def __init__(self, session: Session, fits: Callable[[str, str], bool] = str.startswith) -> None:
        """`fits` says whether a name is one that some typed letters can stand for."""
        self.session, self.fits = session, fits
        self.disk = Disk(walk=False)

    def judge(self, line: str) -> Judgement:
        return preview(line, self.session.context, self.disk)

    def allows(self, line: str) -> bool:
        return self.judge(line).verdict == "allow"

    def programs(self, prefix: str = "", before: str = "") -> dict[str, str]:
        """The installed programs that have an allowed form after `before`, with their summaries."""
        policy, path = self.session.policy, self.session.context.environment.get("PATH", "")
        ruled = {rule.pattern.split(" ")[0] for rule in policy.rules if rule.verdict == "allow"}
        found = {}
        for name in sorted(n for n in {*policy.commands, *ruled} if self.fits(n, prefix)):
            entry = policy.commands.get(name)
            present = (entry and entry.builtin) or shutil.which(name, path=path)
            if present and self.leads_somewhere(before + name, entry):
                found[name] = _summary(entry) if entry else ""
        return found

    def subcommands(self, command: str, entry: Entry, prefix: str = "") -> dict[str, str]:
        return {
            name: _summary(subcommand)
            for name, subcommand in sorted(entry.subcommands.items())
            if self.fits(name, prefix) and self.leads_somewhere(f"{command} {name}", subcommand)
        }

    def options(self, command: str, entry: Entry, prefix: str = "") -> dict[str, ArgumentSpec]:
        return {
            name: spec
            for name, spec in entry.options.items()
            if name.startswith(prefix)
            and not name.startswith("-NUM")
            and self._takes(f"{command} {_with_values(name, spec)}", entry)
        }

    def _takes(self, command: str, entry: Entry) -> bool:
        """An option before a subcommand is tried with one, as in `git -C . log`."""
        names = [name for name, inner in entry.subcommands.items() if not inner.refuse][:1]
        return any(self.allows(f"{command} {name}") for name in ("", *names))

    def leads_somewhere(self, command: str, entry: Entry | None) -> bool:
        """Whether the command is allowed, as it is or with more words: `git stash` has `list`."""
        return any(map(self.allows, self._forms(command, entry)))

    def queries(self, command: str, entry: Entry) -> list[str]:
        """The allowed lines that ask a program for its help or version."""
        lines = (f"{command} {name}" for name in _QUERIES if name in entry.options)
        return list(filter(self.allows, lines))

    def _forms(self, command: str, entry: Entry | None) -> Iterator[str]:
        yield command
        for rule in self.session.policy.rules:
            if rule.verdict == "allow" and rule.pattern.startswith(command + " "):
                yield rule.pattern.replace("*", "x")
        if not entry:
            return
        # `rm --help` is allowed, which does not make `rm` worth offering.
        lifts = {n: s for n, s in entry.options.items() if s.lifts and not _is_query(s)}
        yield from (f"{command} {_with_values(name, spec)}" for name, spec in lifts.items())
        if command == entry.name and (lifts or not entry.refuse):
            yield from entry.allows
        for name, subcommand in entry.subcommands.items():
            yield from self._forms(f"{command} {name}", subcommand)


def _is_query(spec: ArgumentSpec) -> bool:
    return any(name in spec.names for name in _QUERIES)


def _summary(entry: Entry) -> str:
    return entry.summary + (LIMITED if entry.refuse else "")


def _with_values(name: str, spec: ArgumentSpec) -> str:
    roles = () if spec.optional else spec.roles
    return " ".join([name, *(_SAMPLES.get(role, "/dev/null") for role in roles)])
