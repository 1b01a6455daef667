"""Carrying a State into bash, and out again.

Bash sources a script that restores the state and sets an EXIT trap. The trap writes fields that
end in NUL: its last command, the folder, the stack, and each variable's name, attributes and
values, with a count before each list. The line can write anything there, so it is only parsed.
"""

from __future__ import annotations

import os
import re

from rosh.base.call import State
from rosh.base.text import shell_word
from rosh.run.permit import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

MOST_BYTES = 4 << 20

# Bash's own. Some are integers, and assigning to an integer evaluates the value.
_INTERNAL = re.compile(
    r"BASH(_.*|OPTS|PID)?|COMP_.*|__rosh.*|_|COLUMNS|LINES|DIRSTACK|EPOCH(REALTIME|SECONDS)|E?UID"
    r"|FUNCNAME|GROUPS|HISTCMD|HOST(NAME|TYPE)|IFS|LINENO|(MACH|OS)TYPE|MAILCHECK|OPT(ERR|IND)"
    r"|PIPESTATUS|PPID|PS[0-4]|PWD|S?RANDOM|SECONDS|SHELLOPTS|SHLVL"
)
_DEFAULTED = ("PATH", "SHELL", "TERM")  # bash sets these, unexported, if it inherits none
_EXIT = re.compile(r"((builtin|command) )*exit( |$)")

_INITIALS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
_NAMES = " ".join(f'"${{!{initial}@}}"' for initial in _INITIALS)
# Following a name reference could evaluate a subscript, so those are passed over.
_REPORT = rf"""
__rosh_report() {{
    builtin set +aeuvx
    builtin printf '%s\0' "$1" "$PWD" "$((${{#DIRSTACK[@]}} - 1))" "${{DIRSTACK[@]:1}}"
    for __rosh_name in {_NAMES}; do
        [[ -R $__rosh_name || $__rosh_name == BASH_* ]] && continue
        __rosh_all=$__rosh_name[@]
        builtin set -- "${{!__rosh_all}}"
        builtin printf '%s\0' "$__rosh_name" "${{!__rosh_name@a}}" "$#" "$@"
    done
    builtin printf '\0'
}}
"""


def _carried(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not _INTERNAL.fullmatch(name)


def script(state: State, report: str) -> str:
    """Bash text that restores all but the folder and the status, and reports to a file."""
    trap = f'{{ __rosh_report "$BASH_COMMAND" >>{shell_word(report)} || builtin :; }} 2>/dev/null'
    rows = [_REPORT, f"builtin trap {shell_word(trap)} EXIT"]
    rows += [f"builtin pushd -n -- {shell_word(path)} >/dev/null" for path in reversed(state.stack)]
    for name, values in state.arrays.items():
        if _carried(name):
            rows.append(f"{name}=({' '.join(map(shell_word, values))})")
    for name, value in state.variables.items():
        if _carried(name):
            flag = "" if name in state.exported else "-n "
            rows.append(f"builtin export {flag}{name}={shell_word(value)}")
    return "\n".join(rows) + "\n"


def parse(report: bytes, status: int, inherited: Mapping[str, str]) -> Result:
    """The result of a line. It has no state if the report is missing, too long or malformed."""
    if len(report) > MOST_BYTES:
        return Result(status)
    fields = iter(os.fsdecode(report).split("\0")[:-1])
    variables, exported, arrays = {}, set(), {}
    try:
        last, folder, stack = next(fields), next(fields), _list(fields)
        while name := next(fields):
            attributes, values = next(fields), _list(fields)
            if not _carried(name) or "A" in attributes:
                continue
            if "a" in attributes or len(values) != 1:
                arrays[name] = values
            elif "x" in attributes:
                if values[0] != inherited.get(name):
                    variables[name] = values[0]
                    exported.add(name)
            elif name in inherited or name not in _DEFAULTED:
                variables[name] = values[0]
    except (StopIteration, ValueError):
        return Result(status)
    if not folder.startswith("/"):
        return Result(status)
    state = State(folder, stack, variables, frozenset(exported), arrays, status)
    return Result(status, state, exited=bool(_EXIT.match(last)))


def _list(fields: Iterator[str]) -> tuple[str, ...]:
    return tuple([next(fields) for _ in range(int(next(fields)))])
