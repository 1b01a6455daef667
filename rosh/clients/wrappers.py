"""The bookkeeping that some clients wrap around a line. docs/agents.md shows each wrapper.

A model can type a wrapper too, so recognising one grants nothing. None of its text is run: the
inner line takes the usual path alone, and rosh itself writes the one file that the client awaits.
"""

import os
import re
import stat
import sys

from rosh import audit
from rosh.hints import NamedTuple
from rosh.judge.disk import inside
from rosh.judge.verdict import Reason, Verdict
from rosh.line import Runner, Shell
from rosh.messages import REFUSED, escape

# A piece of a word in which bash expands nothing. `re` compiles a pattern when it is first used.
_PIECE = r"""'[^']*+'|"(?:[^"\\$`]|\\.)*+"|\\[^\n]|[\w%+,./:=@-]++|[^\0-\x7f]"""
_WORD = rf"(?:{_PIECE})++"

_GEMINI = (
    r"shopt -u promptvars nullglob extglob nocaseglob dotglob; "
    rf"_bgpids_file=(?P<file>{_WORD})\n"
    r"""\(\n  trap 'jobs -p > "\$_bgpids_file"' EXIT\n(?P<line>.*)\n\)\n"""
    r"__code=\$\?\nexit \$__code"
)
_GEMINI_FILE = r"(/.*)?/gemini-shell-[0-9A-Za-z]{6}/bgpids\.tmp"

_CLAUDE_LIBRARIES = (
    rf"""\{{ 'eval' (?='case ":\$\{{LD_LIBRARY_PATH){_WORD} 2>/dev/null \|\| :; \}}"""
)
_CLAUDE_STEPS = (
    rf"source {_WORD}(?: 2>/dev/null \|\| true)?",
    r"(?:\\builtin )?shopt -u extglob(?: failglob)? 2>/dev/null \|\| true",
    r"\{ \\builtin unalias -- '\w+'; \\builtin unset -f -- '\w+'; \} >/dev/null 2>&1 \|\| true",
    r"\{ \{ \\builtin echo 0x[0-9a-f]+ >\| /proc/self/coredump_filter; \} 2>/dev/null \|\| :; \}",
    _CLAUDE_LIBRARIES,
)
# Sent where there is no snapshot, to undo a `cd` in a login file. rosh reads none.
_CLAUDE_RETURN = (
    r'${BASH_VERSINFO+false}${ZSH_VERSION+false} || { \builtin [ "$PWD" = '
    r'"${__CLAUDE_CC_RETURN_TO-}" ] || \builtin [ ! -d "${__CLAUDE_CC_RETURN_TO-}" ] || '
    r'\builtin cd -P -- "$__CLAUDE_CC_RETURN_TO" >/dev/null || \builtin exit 126; '
    r"\builtin unset -v __CLAUDE_CC_RETURN_TO; }; "
)
_CLAUDE = (
    rf"(?:(?:{'|'.join(_CLAUDE_STEPS)}) && )++"
    rf"eval (?P<line>{_WORD})(?P<no_input> < /dev/null)? && pwd -P >\| (?P<file>{_WORD})"
)
_CLAUDE_FILE = r"(/.*)?/claude-[0-9A-Za-z]{4}-cwd"
# What `roshctl hook claude` makes of a line, where the hook and the shell are both in use.
_HOOKED = rf"(?P<program>{_WORD})(?: --policy {_WORD})? -c -- (?P<line>{_WORD})"

# Scripts that copy the user's start-up files and variables, for later lines to load.
_SNAPSHOTS = (
    r"\n +\\builtin echo '--- claude-code-snapshot-started ---'\n +SNAPSHOT_FILE=.*",
    r"if \[ -z \"\$\{BASH_ENV-\}\" \] .*?\necho '# Snapshot file'\n.*__codex_snapshot_.*",
    _CLAUDE_LIBRARIES + " && env",
)


class Wrapped(NamedTuple):
    line: str
    file: str  # which the client reads afterwards
    no_input: bool = False


def carry(shell: Shell, text: str, runner: Runner) -> int:
    """Carry the line inside a wrapper, or the text as it stands if it is no wrapper."""
    if wrapped := gemini(text):
        status = shell.carry(wrapped.line, runner).status
        # Gemini CLI reports an error if its list of background jobs is missing.
        _leave(shell, wrapped.file, os.path.dirname(os.path.dirname(wrapped.file)), "")
        return status
    if " && pwd -P >| " in text:
        return _carry_claude(shell, text, runner)
    if any(re.fullmatch(snapshot, text, re.DOTALL) for snapshot in _SNAPSHOTS):
        return _decline(shell, text)
    return shell.carry(text, runner).status


def gemini(text: str) -> Wrapped | None:
    found = text.startswith("shopt ") and re.fullmatch(_GEMINI, text, re.DOTALL)
    if not found or not re.fullmatch(_GEMINI_FILE, file := _unquoted(found["file"])):
        return None
    return Wrapped(found["line"], file)


def claude(text: str) -> Wrapped | None:
    found = re.fullmatch(_CLAUDE, text.removeprefix(_CLAUDE_RETURN), re.DOTALL)
    if not found or not re.fullmatch(_CLAUDE_FILE, file := _unquoted(found["file"])):
        return None
    line = _unquoted(found["line"])
    hooked = " -c -- " in line and re.fullmatch(_HOOKED, line, re.DOTALL)
    if hooked and os.path.basename(_unquoted(hooked["program"])) == "rosh":
        line = _unquoted(hooked["line"])  # its --policy is dropped: this shell's own decides
    return Wrapped(line, file, bool(found["no_input"]))


def _unquoted(word: str) -> str:
    def value(piece: str) -> str:
        if piece[0] == '"':
            return re.sub(r'\\(?:\n|([$`"\\]))', r"\1", piece[1:-1])
        return piece[1:-1] if piece[0] == "'" else piece.removeprefix("\\")

    return "".join(map(value, re.findall(_PIECE, word, re.DOTALL)))


def _carry_claude(shell: Shell, text: str, runner: Runner) -> int:
    if not (wrapped := claude(text)):
        outcome = shell.carry(text, runner)
        if not outcome.ran:
            sys.stderr.write(
                "rosh: this is not a wrapper of Claude Code's that rosh knows; "
                "`roshctl setup claude --hook` does not depend on the wrapper\n"
            )
        return outcome.status
    if wrapped.no_input:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.set_inheritable(0, True)  # if 0 was closed, the descriptor is Python's own
    start = os.path.realpath(shell.folder)
    shell.track()
    outcome = shell.carry(wrapped.line, runner)
    # The line reports its own folder, so the name is written only if it really is a folder's.
    if outcome.status == 0 and not outcome.exited and os.path.isdir(shell.folder):
        folder = os.path.realpath(shell.folder)
        left = _leave(shell, wrapped.file, os.path.dirname(wrapped.file), folder + "\n")
        if not left and folder != start:
            file = escape(wrapped.file)
            sys.stderr.write(f"rosh: this `cd` will not last, since rosh may not write {file}\n")
    return outcome.status


def _leave(shell: Shell, file: str, top: str, content: str) -> bool:
    """Write the client's file, if it is the user's own and `top` is the temporary folder."""
    # The account that a policy is locked against chooses its own variables.
    names = () if shell.policy.locked else ("CLAUDE_CODE_TMPDIR", "TMPDIR", "TMP", "TEMP")
    temporary = ["/tmp", *(shell.inherited.get(name, "") for name in names)]
    real = os.path.realpath(top)
    if real not in (os.path.realpath(folder) for folder in temporary if folder.startswith("/")):
        return False
    if shell.workspace and inside(real, shell.workspace):
        return False
    *between, name = os.path.relpath(file, top).split("/")
    opened: list[int] = []
    try:
        flags = os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW
        opened.append(os.open(os.path.join(real, *between), flags))
        if between and os.fstat(opened[0]).st_uid != os.geteuid():
            return False
        flags = os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
        opened.append(os.open(name, flags | (0 if content else os.O_EXCL), 0o600, dir_fd=opened[0]))
        found = os.fstat(opened[1])
        if not stat.S_ISREG(found.st_mode) or (found.st_uid, found.st_nlink) != (os.geteuid(), 1):
            return False
        os.ftruncate(opened[1], 0)
        os.write(opened[1], os.fsencode(content))
        return True
    except OSError:
        return False
    finally:
        for descriptor in opened:
            os.close(descriptor)


def _decline(shell: Shell, text: str) -> int:
    """Both clients go on without a snapshot. Nobody is asked: the model did not send it."""
    message = "rosh takes no shell snapshot, since it reads no start-up file"
    verdict = Verdict("deny", None, (Reason("deny", message, 0, len(text)),))
    try:
        audit.record(text, shell.folder, verdict, None, shell.policy, shell.inherited)
    except audit.AuditError as error:
        message += f"; {error}"
    sys.stderr.write(f"rosh: refused, nothing was run: {escape(message)}\n")
    return REFUSED
