"""One command, with its words expanded: which program it is, and what the policy says of it."""

from __future__ import annotations

from rosh.base.paths import SYSTEM_PATH
from rosh.base.text import quoted
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import UNKNOWN, Branches, Scope
from rosh.judge.command import builtins, multicall, roles, rules
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed
from rosh.judge.cursor import DEPTH_LIMIT, Cursor, LimitError
from rosh.judge.inquiry import Inquiry
from rosh.judge.judgement import Step
from rosh.judge.reasons import cite, strictest
from rosh.policy.entry import Entry
from rosh.policy.model import Rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import Verdict
    from rosh.policy.model import CommandKind

# The programs that can print a secret without opening a file of its name.
_GUARDED = ("git", "git-upload-pack", "git-lfs", "tar", "unzip", "zipgrep", "cpio", "ar")


def check(inquiry: Inquiry, scope: Scope, words: list[Argument]) -> Branches:
    """Judge a program or builtin. The scope has exactly one folder."""
    if inquiry.cursor.depth >= DEPTH_LIMIT:
        raise LimitError(f"it nests commands inside commands more than {DEPTH_LIMIT} deep")
    findings = inquiry.findings
    first_reason, place = len(findings.reasons), len(findings.steps)
    name, entry = _program(inquiry, words[0])
    levels = _parse(entry, words[1:]) if entry else []
    invocation = Invocation(inquiry, scope, words, check)
    if entry:
        multicall.check(inquiry, words[0], entry)

    rule = rules.apply(inquiry, name, words, levels) if name else None
    with inquiry.within(_cursor_in(inquiry, name, words, levels)):
        earlier = len(inquiry.needs.guards)
        _check_form(invocation, name, levels, rule)
        _provide(invocation, name, levels, inquiry.needs.guards[earlier:])
        after = _effect(invocation, scope, levels[0]) if levels else (scope, scope)

    reasons = findings.reasons[first_reason:]
    # `perl -i -e CODE` and `npx prettier --write` run code only in order to edit.
    if invocation.runs_code and not any(reason.kind == "only_edit" for reason in reasons):
        inquiry.needs.openings.add("overlay")
    if strictest(reasons) == "ask":
        from rosh.judge.command import denials

        denials.search_command(invocation, levels, reasons)
    step = _step(invocation, levels, rule, strictest(findings.reasons[first_reason:]))
    findings.steps.insert(place, step)  # before those of the commands inside it
    return after


def _cursor_in(inquiry: Inquiry, name: str, words: list[Argument], levels: list[Parsed]) -> Cursor:
    entry = levels[-1].entry if levels else None
    kind: CommandKind | None = None
    if entry and "overlay" in entry.opens:
        kind = "run_code"
    elif inquiry.policy.commands_that:
        from rosh.judge import overlay

        kind = overlay.kind_of(inquiry.policy, name, words, levels)
    return inquiry.cursor._replace(
        depth=inquiry.cursor.depth + 1,
        command=entry.name if entry else name,
        typed=_typed(name, levels),
        in_git=bool(levels) and levels[0].entry.effect == "git",
        kind=kind,
        risky=bool(entry and entry.risk),
    )


def _typed(name: str, levels: list[Parsed]) -> str:
    """The program and its subcommands, as the line spells them."""
    words = [name]
    for parsed in levels[:-1]:
        words += parsed.subcommand_flags
        words += [parsed.subcommand.text] if parsed.subcommand else []
    return " ".join(words)


def _lifts_sandbox(rule: Rule | None) -> bool:
    return rule is not None and rule.verdict == "allow" and not rule.confine


def _overrides_entry(rule: Rule | None, entry: Entry) -> bool:
    """Whether a rule takes the place of the entry's checks.

    That is so only for sqlite3, where the sole reason to lift the sandbox is to let it write.
    """
    return _lifts_sandbox(rule) and entry.reader == "sqlite"


def _asks_for_help(levels: list[Parsed]) -> bool:
    """Whether this is `gh pr create --help`, with a subcommand that would otherwise be refused.

    No other word may come before or after: in `git commit -m --help`, the option is a message.
    """
    last = levels[-1]
    if not levels[0].entry.subcommand_help or last.entry.verdict == "deny":
        return False
    if not last.subcommand and not last.entry.refuse:
        return False
    words = [word.text for word in levels[0].arguments]
    subcommands = [parsed.subcommand.text for parsed in levels if parsed.subcommand]
    if not subcommands:  # without its opt-in file, docker's entry lists none
        subcommands = [word.text for word in last.operands[:1]]
    plain = all(name.replace("-", "").isalnum() and name[0] != "-" for name in subcommands)
    return plain and words == [*subcommands, "--help"]


def _check_form(invocation: Invocation, name: str, levels: list[Parsed], rule: Rule | None) -> None:
    """Judge the arguments by the entry, or loosely if only a rule allows the command."""
    inquiry, word = invocation.inquiry, invocation.words[0]
    vouched = rule is not None and rule.verdict == "allow"
    if name and not levels and not rule:
        inquiry.ask("unknown-program", f"{quoted(name)} is not on the allowlist", word)
    elif levels and not vouched and _asks_for_help(levels):
        inquiry.lose_sight("entry", f"{quoted(name)} may run another program to show help", word)
        inquiry.needs.environment.update(levels[0].entry.environment)
    elif (
        levels
        and not _overrides_entry(rule, levels[-1].entry)
        and _described(inquiry, word, levels, vouched)
    ):
        roles.check(invocation, levels)
    elif vouched:
        roles.check_undescribed(invocation, levels)
        if not _lifts_sandbox(rule):
            inquiry.lose_sight("command-rule", f"only a rule vouches for {quoted(name)}", word)
    if _lifts_sandbox(rule):
        inquiry.needs.unconfined = True
    if levels and "overlay" in levels[-1].entry.opens:
        inquiry.needs.environment.update(levels[-1].entry.environment)


def _provide(invocation: Invocation, name: str, levels: list[Parsed], inner: list[str]) -> None:
    """Record what the program needs in order to run: its guard, its settings, added options.

    `inner` are the guards of the commands inside it.
    """
    if inner or name in _GUARDED:
        from rosh.judge.programs import guards

        guards.check(invocation, name, levels, inner)
    if levels and levels[-1].entry.heeds:
        from rosh.judge.programs import settings

        settings.check(invocation, levels)
    if levels and levels[0].entry.note:
        from rosh.judge.command import adapting

        adapting.adapt(invocation, levels)


def _effect(invocation: Invocation, scope: Scope, parsed: Parsed) -> Branches:
    """The state of the shell after a command that the catalogue knows."""
    inquiry = invocation.inquiry
    after = invocation.after or (scope, scope)
    if parsed.entry.effect not in ("", "git"):
        after = builtins.apply(inquiry, invocation, parsed)
    # A path names a program and not a builtin. dash lacks `builtin`, `eval --` and several options.
    plain = invocation.after is None and len(parsed.arguments) == len(parsed.operands)
    if "/" in invocation.words[0].text or (inquiry.cursor.posix and not plain):
        either = scope.join(after[0]).join(after[1])
        return either, either
    return after


def _step(
    invocation: Invocation, levels: list[Parsed], rule: Rule | None, verdict: Verdict
) -> Step:
    inquiry, words = invocation.inquiry, invocation.words
    entry = levels[-1].entry if levels else None
    decided = rule or entry
    at = inquiry.cursor.outer or words[0]._replace(end=words[-1].end)
    return Step(
        "command",
        tuple([inquiry.written(word) if UNKNOWN in word.text else word.text for word in words]),
        invocation.folders[0],
        verdict,
        at.start,
        at.end,
        entry,
        len(words) - len(levels[-1].arguments) if levels else 1,
        (*[spec for parsed in levels for _, spec, _ in parsed.given], *invocation.refusing),
        cite(decided) if decided else None,
    )


def _program(inquiry: Inquiry, word: Argument) -> tuple[str, Entry | None]:
    """The name under which the policy knows a command; empty if it has none."""
    text = word.text
    if UNKNOWN in text or word.origin != "literal":
        message = f"{inquiry.quote(word)} computes the name of the program"
        inquiry.ask("computed-program", message, word, "write the name out")
        return "", None
    if not text:
        inquiry.ask("computed-program", "the command's name is empty", word)
    folder, slash, name = text.rpartition("/")
    entry = inquiry.policy.commands.get(name)
    if not slash:
        if entry and inquiry.context.untrusted_path:
            from rosh.judge.command import supplied

            supplied.check_name(inquiry, entry, word)
        return name, entry
    trusted = (*inquiry.context.environment["PATH"].split(":"), *SYSTEM_PATH)
    if entry and folder not in trusted:
        from rosh.judge.command import supplied

        entry = entry if supplied.check_path(inquiry, entry, word) else None
    return (name, entry) if entry else (text, None)


def _parse(entry: Entry, arguments: list[Argument]) -> list[Parsed]:
    """The arguments of a program, and of each subcommand that the policy describes."""
    if entry.effect in ("set", "shell"):
        arguments = builtins.plus_as_minus(entry, arguments)
    levels = [Parsed(entry, arguments)]
    while (word := levels[-1].subcommand) and word.text in levels[-1].entry.subcommands:
        levels.append(Parsed(levels[-1].entry.subcommands[word.text], levels[-1].rest))
    return levels


def _described(inquiry: Inquiry, word: Argument, levels: list[Parsed], vouched: bool) -> bool:
    """Whether the catalogue has this as a reading form. If not, refuse unless a rule allows it."""
    last = levels[-1]
    entry, unknown = last.entry, last.subcommand
    lifted = any(spec.lifts for _, spec, _ in last.given)
    if not unknown and (lifted or not entry.refuse):
        return True
    rule = cite(entry)
    # The word in `git stash -q` or `kill $pid` is not meant as a subcommand.
    refused_itself = not unknown or (entry.refuse and unknown.text.startswith(("-", UNKNOWN)))
    if entry.verdict == "deny" or (refused_itself and not vouched):
        if len(levels) > 1 and (chosen := levels[-2].subcommand):
            word = word._replace(end=chosen.end)
        message = f"`{inquiry.cursor.typed}` {entry.refuse}"
        inquiry.add(inquiry.reason(entry.verdict, "entry", message, word, entry.hint, rule))
    elif unknown and UNKNOWN in unknown.text:
        message = f"{inquiry.quote(unknown)} computes the subcommand of `{entry.name}`"
        inquiry.ask("computed-subcommand", message, unknown, "write the subcommand out", rule)
    elif unknown and not vouched:
        command = " ".join([inquiry.cursor.typed, *last.subcommand_flags, unknown.text])
        message = f"{quoted(command)} is not on the allowlist"
        inquiry.ask("unknown-subcommand", message, unknown, entry.hint, rule)
    return False
