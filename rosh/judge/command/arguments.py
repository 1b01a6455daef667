"""A command's options and operands: what the catalogue says of each, and the role of each value."""

from __future__ import annotations

import os

from rosh.base.patterns import matches_any
from rosh.base.text import quoted
from rosh.judge.bash import redirects
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import PIPE, UNKNOWN
from rosh.judge.command import nested
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed, place_operands
from rosh.judge.files import paths
from rosh.judge.reasons import cite
from rosh.policy.entry import ArgumentSpec, Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import Role

_STREAMS = {**redirects.STREAMS, PIPE: PIPE.removeprefix("/dev/fd/")}


def sort_options(invocation: Invocation, parsed: Parsed) -> None:
    """Apply each option's refusal, and put its values into `invocation.values`."""
    entry = parsed.entry
    for flag, spec, values in parsed.given:
        _apply_objection(invocation, entry, spec, flag, values)
        if spec.needs and not parsed.has(spec.needs):
            message = f"{quoted(f'{entry.name} {flag.text}')} is allowed only with `{spec.needs}`"
            invocation.inquiry.ask("argument", message, flag, spec.hint, cite(entry))
        _record_traits(invocation, spec)
        invocation.open(spec.opens)
        if spec.roles == ("COMMAND",):
            nested.check_wrapper(invocation.inquiry, entry.name, flag)
            nested.per_file(invocation, parsed, flag, values)
        elif spec.roles == ("OUTPUT",) and not values and not spec.refuse:
            _refuse_output(invocation, entry, spec, flag, flag)
        elif spec.roles == ("PLACEHOLDER",) and not values:
            _sort(invocation, entry, spec, "PLACEHOLDER", flag, flag._replace(text="{}"))
        else:
            for role, value in zip(spec.roles, values, strict=False):
                _sort(invocation, entry, spec, role, flag, value)


def sort_operands(invocation: Invocation, parsed: Parsed) -> None:
    """Apply each operand's refusal, and put the operands into `invocation.values`."""
    inquiry, entry = invocation.inquiry, parsed.entry
    placed, surplus = place_operands(parsed)
    for spec, values in placed:
        role = spec.roles[0]
        defaulted = spec.repeats and entry.default and (role != "FILE" or invocation.recursive)
        if defaulted and not values:
            values = [invocation.words[0]._replace(text=entry.default)]
        for value in values:
            if (spec.refuse or spec.confined) and _apply_to_operand(
                invocation, parsed, spec, value
            ):
                invocation.refusing.append(spec)
            if not spec.repeats and role != "COMMAND":
                _check_order(invocation, value)
            _sort(invocation, entry, spec, role, None, value)
            invocation.open(spec.opens)
        _record_traits(invocation, spec)
    if surplus:
        message = f"`{entry.name}` has no known use for {inquiry.quote(surplus[0])}"
        inquiry.doubt_files("unknown-argument", message, surplus[0])
        invocation.check_paths(surplus, content=True)


def _name(invocation: Invocation, entry: Entry) -> str:
    """The command's name for a message.

    It is the name as typed, except for an option that stands before the subcommand, as in `git -c
    x=y log`. That goes by the entry which lists the option.
    """
    cursor = invocation.inquiry.cursor
    return cursor.typed if cursor.command == entry.name else entry.name


def _record_traits(invocation: Invocation, spec: ArgumentSpec) -> None:
    if spec.recursive:
        invocation.recursive = True
    if spec.follows:
        invocation.follows = True
    if spec.waits:
        invocation.inquiry.needs.mark_waits()


def _check_order(invocation: Invocation, value: Argument) -> None:
    if value.origin == "glob":
        message = (
            f"the use of each match of {invocation.inquiry.quote(value)} depends on their order"
        )
        invocation.inquiry.lose_sight("glob-order", message, value)


def _apply_to_operand(
    invocation: Invocation, parsed: Parsed, spec: ArgumentSpec, value: Argument
) -> bool:
    # The message for a second operand shows the first too, as in `git config a.b c`.
    earlier = parsed.operands[:1] if value in parsed.operands[1:2] else []
    return _apply_objection(
        invocation, parsed.entry, spec, None, [value], *(word.text for word in earlier)
    )


def _apply_objection(
    invocation: Invocation,
    entry: Entry,
    spec: ArgumentSpec,
    flag: Argument | None,
    values: list[Argument],
    *earlier: str,
) -> bool:
    """Apply the `refuse` or `confined` of an option or operand. Says whether it refused."""
    if not (spec.refuse or spec.confined) or not _applies(spec, values):
        return False
    shown = values
    if flag:
        shown = [flag, *values[:1]] if spec.when or spec.unless else [flag]
    subject = quoted(" ".join([_name(invocation, entry), *earlier, *(word.text for word in shown)]))
    inquiry, at = invocation.inquiry, shown[0]._replace(end=shown[-1].end)
    if spec.refuse:
        inquiry.ask("argument", f"{subject} {spec.refuse}", at, spec.hint, cite(entry), spec)
    else:
        inquiry.doubt_files("argument", f"{subject} {spec.confined}", at, cite(entry))
    return bool(spec.refuse)


def _applies(spec: ArgumentSpec, values: list[Argument]) -> bool:
    """Whether the refusal or confinement holds for this value, going by `when` and `unless`."""
    if not spec.when and not spec.unless:
        return True
    if not values:
        return False
    text = values[0].text.lower() if spec.fold else values[0].text
    if spec.when and not matches_any(spec.when, text):
        return False
    if matches_any(spec.unless, text):
        return False
    if spec.unless and UNKNOWN in text:
        # A computed value may well be harmless, as in `date "$format"`, and so is only confined.
        # The exception is a program such as gzip, which is harmless only for `-`: there a computed
        # value is most likely a file that it would write.
        return spec.unless == ("-",)
    return True


def _sort(
    invocation: Invocation,
    entry: Entry,
    spec: ArgumentSpec,
    role: Role,
    flag: Argument | None,
    value: Argument,
) -> None:
    """File a value under its role. An output, a filter or a folder is judged at once."""
    inquiry, folder = invocation.inquiry, invocation.folders[-1]
    if role == "OUTPUT":
        if stream := _STREAMS.get(value.text):
            # Some programs rename, delete or change the mode of their output.
            inquiry.doubt("output", f"`{entry.name}` opens {value.text} as a file", value)
            redirects.reopen(inquiry, stream, value)
        elif value.origin == "scratch":
            redirects.write_to_scratch(inquiry, value)
        elif not spec.refuse and value.text != "/dev/null":
            _refuse_output(invocation, entry, spec, flag, value)
    elif role == "FILTER":
        inquiry.doubt_files("argument", f"the filter of `{entry.name}` may name any file", value)
        place = paths.absolute(folder, value.text)
        is_file = UNKNOWN in place or os.path.lexists(inquiry.disk.locate(place))
        invocation.values.setdefault("FILE" if is_file else "TEXT", []).append(value)
    elif role == "DIR":
        real = paths.check(inquiry, folder, value, content=False)
        invocation.folders.append(real or (UNKNOWN if value.text else folder))
    else:
        invocation.values.setdefault(role, []).append(value)
    if flag:
        _check_order(invocation, value)


def _refuse_output(
    invocation: Invocation, entry: Entry, spec: ArgumentSpec, flag: Argument | None, value: Argument
) -> None:
    command = " ".join([_name(invocation, entry), *([flag.text] if flag else [])])
    path = "" if value is flag or UNKNOWN in value.text else value.text
    message = f"`{command}` writes {quoted(path) if path else 'a file'}"
    invocation.inquiry.ask("output", message, flag or value, spec.hint, cite(entry), spec, path)
    if not flag:
        invocation.refusing.append(spec)
