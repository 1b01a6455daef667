"""Claude Code's `permissions`, as rosh's rules. Its hook reads them through here too.

A refusal there outweighs any allow, and a `deny` any `ask`, wherever each is written.
"""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, Any, NamedTuple

from rosh.base.errors import PolicyError
from rosh.base.paths import WORKSPACE
from rosh.base.patterns import matches
from rosh.policy.importers.conversion import BEYOND_A_COMMAND, WEAKEST_FIRST, Conversion
from rosh.policy.model import Table

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from rosh.base.terms import Verdict

CLOSES_OUTSIDE = "blockReadsOutsideWorkingDirectories"


class Permission(NamedTuple):
    verdict: Verdict
    text: str  # as written: `Tool` or `Tool(specifier)`
    file: str
    bases: Sequence[str]  # the folders from which a pattern with one leading slash starts

    @property
    def specifier(self) -> str:
        return re.sub(r"\\([()\\])", r"\1", self.text.partition("(")[2].removesuffix(")"))

    def is_for(self, tool: str) -> bool:
        """Only a refusal may name its tools by a wildcard."""
        named = self.text.partition("(")[0].strip()
        return named == tool or (self.verdict != "allow" and matches(named, tool))


def convert(path: str, settings: Table) -> Conversion:
    conversion = Conversion("Claude Code")
    # `/path` starts at the user's settings folder for that file, and at the project for any other.
    folder = os.path.dirname(os.path.abspath(path))
    is_users = folder == os.path.expanduser("~/.claude")
    rules = permissions(path, settings, ["~/.claude" if is_users else WORKSPACE])
    for rule in filter(_is_misnamed, rules):
        conversion.leave_out(rule.text, rule.verdict, "write it as Bash(...) or Read(...)")
    add(conversion, (rule for rule in rules if not _is_misnamed(rule)))
    for key in sorted(settings.keys() - {"$schema", "permissions", "sandbox"}):
        _leave_key(conversion, key, settings[key])
    for key, value in settings["permissions"].items():
        if key == CLOSES_OUTSIDE and value:
            conversion.add("outside_workspace", "*", "deny")
        elif key not in WEAKEST_FIRST:
            _leave_key(conversion, f"permissions.{key}", value)
    if conversion.ignores_case:
        conversion.notes.append("case counts in a path here: `*.pem` does not match KEY.PEM")
    if "sandbox" in settings:
        conversion.leave_out("sandbox", "deny", "put what it hides in [paths]")
    return conversion


def _is_misnamed(rule: Permission) -> bool:
    """Cursor's files have the same shape, with `Shell(...)`. People also type `bash(...)`."""
    tool = rule.text.partition("(")[0].strip()
    return tool not in ("Bash", "Read") and tool.lower() in ("bash", "read", "shell")


def _leave_key(conversion: Conversion, key: str, value: Any) -> None:
    """Denials under a key that is misspelt, misplaced or outdated get a warning, not a remark."""
    denies = re.search(r"den(y|ied)|disallow", key.lower()) and re.search("Bash|Read", str(value))
    if denies or (key == "ignorePatterns" and value):
        conversion.leave_out(key, "deny", "put its rules in `permissions.deny`")
    else:
        conversion.pass_over(key)


def permissions(file: str, settings: Any, bases: Sequence[str]) -> list[Permission]:
    """The rules in a settings file's content. Raises PolicyError."""
    lists = settings.get("permissions", {}) if isinstance(settings, dict) else None
    if not isinstance(lists, dict):
        raise PolicyError(f"{file}: the file and its `permissions` must each be an object")
    found = []
    for verdict in WEAKEST_FIRST:
        texts = lists.get(verdict, [])
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise PolicyError(f"{file}: `permissions.{verdict}` must be a list of rules in quotes")
        found += [Permission(verdict, text.strip(), file, bases) for text in texts]
    return found


def add(
    conversion: Conversion, rules: Iterable[Permission], folders: Sequence[str] = (WORKSPACE,)
) -> None:
    """`folders` are those in which Claude Code works, where relative patterns start."""
    for rule in sorted(rules, key=lambda rule: WEAKEST_FIRST.index(rule.verdict)):
        reason = "" if rule.verdict == "allow" else f"{rule.text} in {rule.file}"
        if rule.verdict == "allow" and "(" in rule.text and not rule.text.endswith(")"):
            conversion.leave_out(rule.text, "allow", "it does not end in `)`")
        elif rule.is_for("Bash"):
            _add_command(conversion, rule, reason)
        elif not rule.is_for("Read"):
            conversion.pass_over(rule.text)
        elif rule.verdict == "allow":
            conversion.leave_out(rule.text, "allow", "rosh reads whatever no rule refuses")
        elif rule.specifier.startswith("!"):
            conversion.leave_out(rule.text, "allow", "the rules before it hold without exception")
        else:
            conversion.ignores_case = True
            for pattern in _path_patterns(rule, folders):
                conversion.add("paths", pattern, rule.verdict, reason)


def _command_pattern(rule: Permission) -> str:
    """`git log:*` is the older way to write `git log *`."""
    return re.sub(r":\*\Z", " *", rule.specifier.strip()).replace("\\*", "?") or "*"


def _spans_commands(rule: Permission) -> bool:
    return re.search(BEYOND_A_COMMAND, rule.specifier) is not None


def _add_command(conversion: Conversion, rule: Permission, reason: str) -> None:
    pattern = _command_pattern(rule)
    if _spans_commands(rule):
        conversion.leave_spanning(rule.text, rule.verdict)
    if rule.verdict != "allow":
        # rosh joins a command's words by single spaces, so `git show :*` needs the second form.
        for form in (pattern, " ".join(pattern.split())):
            conversion.add("rules", form, rule.verdict, reason)
    elif "?" in pattern:
        conversion.leave_out(rule.text, "allow", "rosh would read its `?` or `\\*` as a wildcard")
    elif not _spans_commands(rule):
        conversion.add("rules", pattern, "allow")


def _path_patterns(rule: Permission, folders: Sequence[str]) -> Iterator[str]:
    """The patterns are .gitignore's, after a prefix that says where they start."""
    pattern = rule.specifier.strip()
    if not pattern:
        starts, pattern = [""], "**"
    elif pattern.startswith("//"):
        starts = [""]
    elif f"{pattern}/".startswith("~/"):
        starts, pattern = ["~"], pattern[1:]
    elif pattern.startswith("/"):
        starts = list(rule.bases)
    else:
        starts, pattern = list(folders), pattern.removeprefix("./")
        if "/" not in pattern.removesuffix("/**").rstrip("/") and pattern != "..":
            pattern = f"**/{pattern}"
    # rosh has no classes of characters and no escapes, so `?` stands in for them.
    pattern = re.sub(
        r"\\(.)|\[[^/\]]+\]", lambda found: (found[1] or "?").replace("*", "?"), pattern
    )
    forms = [start.rstrip("/") for start in starts]
    for part in filter(None, pattern.removesuffix("/**").split("/")):
        forms = [
            longer
            for form in forms
            for longer in ((form, f"{form}/*") if part == "**" else (f"{form}/{part}",))
        ]
    # `dir/*` is the path itself, and all that is below it if it is a folder.
    yield from dict.fromkeys(f"{form}/*" for form in forms)
