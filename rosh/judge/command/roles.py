"""A command's values, each judged by the role that the catalogue gives it."""

from __future__ import annotations

from rosh.base.text import quoted
from rosh.judge.bash import variables
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command import arguments, nested
from rosh.judge.command.invocation import RUNNING_ROLES, Invocation
from rosh.judge.command.options import Parsed, specs_of
from rosh.judge.reasons import cite
from rosh.policy.entry import Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import Role

_CONTENT: frozenset[Role] = frozenset({"FILE", "TREE", "LIST", "REVPATH", "INPUT", "SED", "AWK"})
_TAR_ENDINGS = (".tar", ".tgz", ".taz", ".tbz", ".tbz2", ".txz", ".tlz", ".tzst")


def check(invocation: Invocation, levels: list[Parsed]) -> None:
    """Judge a command that the catalogue describes. `levels` is the program and its subcommands."""
    inquiry, entry = invocation.inquiry, levels[-1].entry
    before = len(inquiry.findings.reasons), len(inquiry.needs.brokered)
    for parsed in levels:
        arguments.sort_options(invocation, parsed)
    arguments.sort_operands(invocation, levels[-1])
    if entry.confined:
        # If the program is given no file to read, git may still read the secrets that it tracks.
        doubt = inquiry.doubt if _CONTENT.isdisjoint(invocation.values) else inquiry.doubt_files
        doubt("entry", f"`{entry.name}` {entry.confined}", invocation.words[0], cite(entry))
        inquiry.needs.mark_unseen()
    if entry.sends:
        inquiry.needs.mark_unseen()
        if obstacle := inquiry.context.no_supervisor():
            message = f"`{entry.name}` could send a secret, and its files could not be logged"
            inquiry.ask("secret", f"{message}, since {obstacle}", invocation.words[0])
    if entry.waits:
        inquiry.needs.mark_waits()
    # An entry's overlay is left to overlay.py, which opens it only if the command is refused.
    invocation.openings.update(opening for opening in entry.opens if opening != "overlay")
    inquiry.needs.environment.update(entry.environment)
    if entry.lists_variables and not levels[-1].operands:
        variables.note_withheld(inquiry, list(inquiry.context.inherited))
    _check_unlisted(invocation, levels)
    _check_computed(invocation, levels)
    if entry.reader:
        from rosh.judge.programs import readers

        readers.check(invocation, levels, entry.reader)
    for role, values in invocation.values.items():
        _check_role(invocation, levels, role, values)
    if entry.operands and entry.operands[0].roles[0] in ("SED", "AWK"):
        _check_program_files(invocation, levels[-1])
    if levels[0].entry.effect == "git":
        from rosh.judge.programs import git

        git.check(invocation, levels[0].entry, entry)
    if invocation.openings or entry.credentials or entry.variables or invocation.maybe_of_processes:
        from rosh.judge.command import brokered

        brokered.check(invocation, levels, *before)


def check_undescribed(invocation: Invocation, levels: list[Parsed]) -> None:
    """Judge a command that only a rule allows.

    The known refusals hold, and any word may name a file.
    """
    inquiry = invocation.inquiry
    for parsed in levels:
        arguments.sort_options(invocation, parsed)
    for role, values in invocation.values.items():
        if role in RUNNING_ROLES or role == "GITCONFIG":
            _check_role(invocation, levels, role, values)
    for word in invocation.words[1:]:
        if UNKNOWN in word.text:
            inquiry.lose_sight("computed-argument", f"{inquiry.quote(word)} is computed", word)
        for text in {word.text, word.text.partition("=")[2]}:
            invocation.check_paths([word._replace(text=text)], content=True)


def _check_unlisted(invocation: Invocation, levels: list[Parsed]) -> None:
    """An option that the entry does not list may be anything that the program offers."""
    inquiry = invocation.inquiry
    for parsed in levels:
        entry = parsed.entry
        for word in parsed.unlisted[:3]:
            message = f"the policy does not list {quoted(f'{entry.name} {word.text}')}"
            # It may take a value, and then the judge has the wrong word as the inner command.
            if entry.builtin or entry.effect == "shell" or invocation.wraps:
                inquiry.ask("unknown-argument", message, word, rule=cite(entry))
            else:
                inquiry.doubt_files("unknown-argument", message, word, cite(entry))


def _check_computed(invocation: Invocation, levels: list[Parsed]) -> None:
    """A computed word may turn out to be any option, so it makes the line confined."""
    inquiry, entry = invocation.inquiry, levels[-1].entry
    harmless = invocation.values.get("TEXT", ())
    if any(spec.when or spec.unless for parsed in levels for _, spec, _ in parsed.given):
        harmless = ()
    numbers = {word.start for word in harmless if word.origin == "number"}
    # Braces make several words of one, so its place does not identify a word.
    handed_on = {id(word) for word in invocation.values.get("COMMAND", ())}
    read = [*invocation.values.get("FILE", ()), *invocation.values.get("TREE", ())]
    handed_on |= {id(word) for word in read if word.origin == "found"}
    for word in invocation.words[1:]:
        number = word.origin == "number" and word.start in numbers
        if UNKNOWN in word.text and not number and id(word) not in handed_on:
            filled = "is filled in" if word.origin in ("placeholder", "found") else "is computed"
            message = f"an argument of `{entry.name}` {filled} as the line runs"
            doubt = inquiry.doubt_files if _reads_files(entry) else inquiry.doubt
            doubt("computed-argument", message, word)
            if any(_may_run(parsed.entry) for parsed in levels):
                inquiry.needs.mark_unseen()
            return


def _check_role(
    invocation: Invocation, levels: list[Parsed], role: Role, values: list[Argument]
) -> None:
    inquiry, program, entry = invocation.inquiry, levels[0].entry, levels[-1].entry
    match role:
        case "TEXT" | "PLACEHOLDER" | "SUBCOMMAND" | "PORT":
            pass
        case "NAME":
            folders = invocation.check_paths(values, content=False)
            if entry.placeholders:
                inquiry.needs.listed.update(real for _, real in folders)
        case "FILE" | "TREE":
            files = invocation.check_paths(values, content=True)
            if tars := [file for file in files if _is_tar(file[1])]:
                from rosh.judge.programs import archives

                archives.check_whole(invocation, levels[-1], tars)
            if role == "TREE" or invocation.recursive:
                from rosh.judge.programs import searchers

                searchers.check(invocation, levels[-1], files)
        case "INPUT":
            invocation.check_paths([v for v in values if not _is_assignment(v.text)], content=True)
        case "LIST":
            invocation.check_paths(values, content=True)
            message = f"`{entry.name}` reads the files that another file lists"
            inquiry.lose_sight("fed-arguments", message, values[0])
        case "REVPATH" if program.effect == "git":
            pass  # judged with the repository
        case "GITCONFIG":
            from rosh.judge.programs import git

            git.check_settings(inquiry, program, values)
        case "URL":
            from rosh.judge.programs import urls

            urls.check(invocation, entry, values)
        case "HOST":
            from rosh.judge.programs import destinations

            destinations.check(invocation, entry, values)
        case "PROGRAM":
            if inquiry.context.untrusted_path:
                from rosh.judge.command import supplied

                supplied.check_asked(inquiry, values)
        case "ENVIRONMENT":
            variables.note_withheld(inquiry, [value.text for value in values])
        case "DOMAIN":
            from rosh.judge.programs import destinations

            destinations.check_domains(invocation, entry, values)
        case "GITDIR":
            inquiry.doubt("repository", "git is told where its repository is", values[0])
        case "SED" | "AWK":
            _check_program(invocation, entry, role, values)
        case "ASSIGNMENT":
            for value in values:
                name, _, text = value.text.partition("=")
                if not variables.is_name(name):
                    message = f"{quoted(name)} is not a plain variable name"
                    inquiry.ask("variable-name", message, value)
                variables.assign(inquiry, invocation.scope, name, text, value, export=True)
        case "VARIABLE":
            from rosh.judge.bash import arithmetic

            for value in values:
                invocation.scope = arithmetic.store(inquiry, invocation.scope, value.text, value)
        case "COMMAND":
            nested.check_wrapper(inquiry, entry.name, invocation.words[0])
            invocation.after = nested.command(invocation, entry, values)
        case "BASH" | "SH":
            nested.check_wrapper(inquiry, entry.name, invocation.words[0])
            words = invocation.values.get("TEXT", [])
            nested.shell(invocation, values[0], words, posix=role == "SH")
        case _:
            message = f"rosh cannot judge an argument of the kind {role}"
            inquiry.ask("unknown-argument", message, values[0])


def _is_tar(path: str) -> bool:
    return path.endswith(_TAR_ENDINGS) or path.rpartition(".")[0].endswith(".tar")


def _is_assignment(text: str) -> bool:
    name, equals, _ = text.partition("=")
    return bool(equals) and variables.is_name(name)


def _check_program_files(invocation: Invocation, parsed: Parsed) -> None:
    inquiry, entry = invocation.inquiry, parsed.entry
    for word in parsed.values_of("-f"):
        from rosh.judge.programs import program_files

        if (text := program_files.text_of(invocation, word)) is None:
            message = f"`{entry.name} -f` takes its program from a file that cannot be checked"
            hint, spec = "write the program in the line", entry.options["-f"]
            inquiry.ask("argument", message, word, hint, cite(entry), spec)
        else:
            role = entry.operands[0].roles[0]
            _check_program(invocation, entry, role, [word._replace(text=text)])


def _check_program(
    invocation: Invocation, entry: Entry, role: Role, values: list[Argument]
) -> None:
    if role == "SED":
        from rosh.judge.programs.sed import read
    else:
        from rosh.judge.programs.awk import read
    inquiry = invocation.inquiry
    effects = read("\n".join(value.text for value in values).replace(UNKNOWN, "1"))
    at, subject = values[0]._replace(end=values[-1].end), f"the {role.lower()} program"
    if effects.refuse:
        message = f"{subject} {effects.refuse}"
        reason = inquiry.reason("ask", "embedded-program", message, at, effects.hint, cite(entry))
        inquiry.add(reason._replace(kind="only_edit") if effects.writes else reason)
    elif effects.confined:
        inquiry.lose_sight("embedded-program", f"{subject} {effects.confined}", at)
    invocation.check_paths([at._replace(text=name) for name in effects.reads], content=True)


def _reads_files(entry: Entry) -> bool:
    roles = {role for spec in specs_of(entry) for role in spec.roles}
    return "COMMAND" in roles or not roles.isdisjoint(_CONTENT)


def _may_run(entry: Entry) -> bool:
    """Whether some argument could make it run a command, as `-v 'a[$(id)]'` does to `test`."""
    limited = any(spec.refuse or spec.confined for spec in specs_of(entry))
    return limited or bool(entry.refuse) or entry.effect not in ("", "cd", "jump", "shift")
