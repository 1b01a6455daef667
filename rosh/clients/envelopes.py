"""Envelopes: the bookkeeping that some clients put around a line. docs/agents.md shows each.

A model can type an envelope too, so recognising one grants nothing. None of its text is run: the
inner line takes the usual path alone, and rosh itself writes the one file that the client awaits.
"""

from __future__ import annotations

import os
import re
import stat
import sys

from rosh import audit
from rosh.base.errors import REFUSED
from rosh.base.paths import inside
from rosh.base.records import Record
from rosh.base.text import escape
from rosh.clients import handed_rules
from rosh.judge.judgement import only_for
from rosh.judge.reasons import Reason
from rosh.run.permit import Streams
from rosh.session import Session

# A piece of a word in which bash expands nothing. `re` compiles a pattern when it is first used.
_PIECE = r"""'[^']*+'|"(?>(?:[^"\\$`]|\\.)*)"|\\[^\n]|[\w%+,./:=@-]++|[^\0-\x7f]"""
_WORD = rf"(?>(?:{_PIECE})+)"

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
    rf"(?>(?:(?:{'|'.join(_CLAUDE_STEPS)}) && )+)"
    rf"eval (?P<line>{_WORD})(?P<no_input> < /dev/null)? && pwd -P >\| (?P<file>{_WORD})"
)
_CLAUDE_FILE = r"(/.*)?/claude-[0-9A-Za-z]{4}-cwd"
# What `roshctl hook` makes of a line.
_HOOKED = (
    rf"(?P<program>{_WORD})(?: --policy {_WORD})?"
    rf"(?: --tighten (?P<rules>{_WORD}))? -c -- (?P<line>{_WORD})"
)

# Scripts that copy the user's start-up files and variables, for later lines to load.
_SNAPSHOTS = (
    r"\n +\\builtin echo '--- claude-code-snapshot-started ---'\n +SNAPSHOT_FILE=.*",
    r"if \[ -z \"\$\{BASH_ENV-\}\" \] .*?\necho '# Snapshot file'\n.*__codex_snapshot_.*",
    _CLAUDE_LIBRARIES + " && env",
)


class Envelope(Record):
    line: str
    file: str  # which the client reads afterwards
    no_input: bool = False
    rules: str | None = None  # the file in which the hook hands over the client's refusals


class Hooked(Record):
    line: str
    rules: str | None


def carry(session: Session, text: str, streams: Streams) -> int:
    """Carry the line inside an envelope, or the text as it stands if it is not an envelope."""
    if envelope := gemini(text):
        status = session.carry(envelope.line, streams).result.status
        # Gemini CLI reports an error if its list of background jobs is missing.
        _leave(session, envelope.file, os.path.dirname(os.path.dirname(envelope.file)), "")
        return status
    if " && pwd -P >| " in text:
        return _carry_claude(session, text, streams)
    if any(re.fullmatch(snapshot, text, re.DOTALL) for snapshot in _SNAPSHOTS):
        return _decline(session, text)
    return session.carry(text, streams).result.status


def gemini(text: str) -> Envelope | None:
    found = text.startswith("shopt ") and re.fullmatch(_GEMINI, text, re.DOTALL)
    if not found or not re.fullmatch(_GEMINI_FILE, file := _unquoted(found["file"])):
        return None
    return Envelope(found["line"], file)


def claude(text: str) -> Envelope | None:
    found = re.fullmatch(_CLAUDE, text.removeprefix(_CLAUDE_RETURN), re.DOTALL)
    if not found or not re.fullmatch(_CLAUDE_FILE, file := _unquoted(found["file"])):
        return None
    envelope = Envelope(_unquoted(found["line"]), file, bool(found["no_input"]))
    if inner := hooked(envelope.line):
        return envelope._replace(line=inner.line, rules=inner.rules)
    return envelope


def hooked(text: str) -> Hooked | None:
    """The line inside what a hook has made of it. Its --policy is ignored: a model can type one."""
    found = " -c -- " in text and re.fullmatch(_HOOKED, text, re.DOTALL)
    if not found or os.path.basename(_unquoted(found["program"])) != "rosh":
        return None
    return Hooked(_unquoted(found["line"]), found["rules"] and _unquoted(found["rules"]))


def _unquoted(word: str) -> str:
    def value(piece: str) -> str:
        if piece[0] == '"':
            return re.sub(r'\\(?:\n|([$`"\\]))', r"\1", piece[1:-1])
        return piece[1:-1] if piece[0] == "'" else piece.removeprefix("\\")

    return "".join(map(value, re.findall(_PIECE, word, re.DOTALL)))


def _carry_claude(session: Session, text: str, streams: Streams) -> int:
    if not (envelope := claude(text)):
        outcome = session.carry(text, streams)
        if not outcome.ran:
            sys.stderr.write(
                "rosh: this is not an envelope of Claude Code's that rosh knows; "
                "`roshctl setup claude --hook` does not depend on the envelope\n"
            )
        return outcome.result.status
    if envelope.rules:
        # A model could name any file here, and an error about it might quote a secret.
        if os.path.dirname(envelope.rules) != handed_rules(session.context.inherited):
            return session.carry(text, streams).result.status
        session.tighten(envelope.rules)
    if envelope.no_input:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.set_inheritable(0, True)  # if 0 was closed, the descriptor is Python's own
    start = os.path.realpath(session.folder)
    session.track()
    outcome = session.carry(envelope.line, streams)
    # The line reports its own folder, so the name is written only if it really is a folder's.
    if outcome.result.status == 0 and not outcome.result.exited and os.path.isdir(session.folder):
        folder = os.path.realpath(session.folder)
        left = _leave(session, envelope.file, os.path.dirname(envelope.file), folder + "\n")
        if not left and folder != start:
            file = escape(envelope.file)
            sys.stderr.write(f"rosh: this `cd` will not last, since rosh may not write {file}\n")
    return outcome.result.status


def _leave(session: Session, file: str, top: str, content: str) -> bool:
    """Write the client's file, if it is the user's own and `top` is the temporary folder."""
    names = ("CLAUDE_CODE_TMPDIR", "TMPDIR", "TMP", "TEMP")
    temporary = ["/tmp", *(session.context.trusted.get(name, "") for name in names)]
    real = os.path.realpath(top)
    if real not in (os.path.realpath(folder) for folder in temporary if folder.startswith("/")):
        return False
    if session.context.workspace and inside(real, session.context.workspace):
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


def _decline(session: Session, text: str) -> int:
    """Both clients go on without a snapshot. Nobody is asked: the model did not send it."""
    message = "rosh takes no shell snapshot, since it reads no start-up file"
    judgement = only_for(Reason("deny", "shell-feature", message, 0, len(text)))
    try:
        audit.record(text, session.context, judgement, None)
    except audit.AuditError as error:
        message += f"; {error}"
    sys.stderr.write(f"rosh: refused, nothing was run: {escape(message)}\n")
    return REFUSED
