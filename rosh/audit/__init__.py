"""Writes the audit log: a JSON line for each decision, and one for each line's end.

Ends have a file and a syslog tag of their own, so that a reader of the decisions meets nothing
else. docs/audit.md describes both kinds of record.
"""

from __future__ import annotations

import errno
import fcntl
import os
import stat
import time
import zlib
from _json import encode_basestring_ascii  # json itself takes 3 ms to import

from rosh.audit import origin
from rosh.audit.masking import mask
from rosh.base import places, user
from rosh.base.files import make_private
from rosh.base.records import Record
from rosh.judge.context import Context
from rosh.judge.judgement import Judgement

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

FORMAT = 1
ROTATE_AT = 10 * 1024 * 1024
OLD_FILES = 5
SYSLOG = "/dev/log"

_SYSLOG_BYTES = 8000  # rsyslog cuts a message at 8096 by default, which would break the JSON
_PATIENCE = 2.0  # seconds to wait for a lock or for syslog; a stopped holder must not hang a line
_DECISION_TAG, _END_TAG = "rosh", "rosh-end"
_warned: set[str] = set()


class AuditError(Exception):
    """The policy requires the log, and it cannot be written."""


class Logged(Record):
    """A decision that is in the log, and whose line's end is still to come."""

    id: str
    context: Context
    started: float  # on the monotonic clock
    warning: str | None  # the first time that the log cannot be written


def record(text: str, context: Context, judgement: Judgement, approver: str | None) -> Logged:
    """Log a decision before it takes effect."""
    logged = Logged(os.urandom(8).hex(), context, time.monotonic(), None)
    if context.policy.audit == "off":
        return logged
    fields = _common(logged) | _decision(text, context, judgement, approver)
    warning = _write(fields, context, _own_log(context), _DECISION_TAG)
    return logged._replace(started=time.monotonic(), warning=warning)


def record_end(logged: Logged, status: int, files: Sequence[str] = ()) -> str | None:
    """Log how a line ended, and the files that it sent. It is too late for more than a warning."""
    context, seconds = logged.context, time.monotonic() - logged.started
    if context.policy.audit == "off":
        return None
    fields = _common(logged) | {"status": status, "seconds": round(seconds, 3)}
    if files:
        fields["files"] = list(files)
    try:
        warning = _write(fields, context, ends_file(_own_log(context)), _END_TAG)
    except AuditError as error:
        return str(error)
    return None if logged.warning else warning  # the decision has warned already


def _own_log(context: Context) -> str:
    return log_file(context.trusted, context.policy.locked)


def _write(fields: dict[str, object], context: Context, file: str, tag: str) -> str | None:
    policy = context.policy
    writers: dict[str, Callable[[], None]] = {file: lambda: _append(file, fields)}
    if policy.syslog:
        writers[SYSLOG] = lambda: _send(tag, fields)
    failure, warning = "", None
    for target, write in writers.items():
        marker = _marker(target, context.trusted)
        try:
            write()
        except OSError as error:
            failure = f"the audit log {target} cannot be written ({error.strerror or error})"
            if policy.audit != "required" and _is_news(marker):
                warning = f"{failure}; this is said only once"
        else:
            _forget(marker)
    if failure and policy.audit == "required":
        raise AuditError(f"{failure}, and the policy requires it")
    return warning


def log_file(environment: Mapping[str, str], locked: bool) -> str:
    """The current file. Older ones end in `.1`, `.2` and so on."""
    return os.path.join(places.state({} if locked else environment), "audit.jsonl")


def ends_file(log: str) -> str:
    """The file with the ends of a log's lines."""
    return log.removesuffix(".jsonl") + "-ends.jsonl"


def _common(logged: Logged) -> dict[str, object]:
    now = time.time()
    return {
        "format": FORMAT,
        "time": time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now)) + f".{int(now % 1 * 1e3):03}Z",
        "id": logged.id,
        "user": user.name(),
    }


def _decision(
    text: str, context: Context, judgement: Judgement, approver: str | None
) -> dict[str, object]:
    policy, reasons = context.policy, judgement.refusals

    def masked(text: str) -> str:
        # Only trusted variables count, or a locked account could hide a whole line from the log by
        # putting its text in a secret variable.
        return mask(text, policy.variables.secret, context.trusted)

    rules = (part.rule.text for part in reasons or judgement.steps if part.rule)
    refused = (step.name for step in judgement.steps if step.verdict != "allow")
    return {
        "pid": os.getpid(),
        **origin.fields(context.inherited),
        "folder": context.folder,
        "line": masked(text),
        "policy": policy.name,
        "verdict": judgement.verdict,
        "basis": judgement.basis,
        "rule": next(rules, None),
        "reason": masked(reasons[0].message) if reasons else None,
        "refused": [masked(name) for name in dict.fromkeys(refused)],
        "approver": approver,
    }


def _encode(value: object) -> str:
    if isinstance(value, str):
        return encode_basestring_ascii(value).replace("\x7f", "\\u007f")
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}": {_encode(item)}' for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_encode, value)) + "]"
    return "null" if value is None else str(value)


def _append(path: str, fields: dict[str, object]) -> None:
    data = (_encode(fields) + "\n").encode()
    deadline = time.monotonic() + _PATIENCE
    while True:
        descriptor = _open(path)
        try:
            locked = _lock(descriptor, deadline)
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):  # a FIFO would take the record, and lose it
                raise OSError("not a regular file")
            if locked and not (os.path.exists(path) and os.path.samestat(status, os.stat(path))):
                continue  # another shell rotated it while this one waited
            if locked and status.st_size >= ROTATE_AT:
                _rotate(path)
                continue
            if status.st_mode & 0o077:
                os.fchmod(descriptor, 0o600)
            # A full disk can leave half a record, which must not spoil the next one.
            if status.st_size and os.pread(descriptor, 1, status.st_size - 1) != b"\n":
                data = b"\n" + data
            while data:
                data = data[os.write(descriptor, data) :]
            return
        finally:
            os.close(descriptor)


def _open(path: str) -> int:
    flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        return os.open(path, flags, 0o600)
    except FileNotFoundError:
        # The three levels are ~/.local/state/rosh. The home folder itself is never made.
        make_private(os.path.dirname(path), levels=3)
        return os.open(path, flags, 0o600)


def _lock(descriptor: int, deadline: float) -> bool:
    """Any reader can hold the lock for ever. Appending is safe without it; rotating is not."""
    while time.monotonic() < deadline:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.002)
        else:
            return True
    return False


def _rotate(path: str) -> None:
    for number in range(OLD_FILES - 1, 0, -1):
        if os.path.lexists(f"{path}.{number}"):
            os.replace(f"{path}.{number}", f"{path}.{number + 1}")
    os.replace(path, f"{path}.1")


def _send(tag: str, fields: dict[str, object]) -> None:
    """Write to syslog's socket directly, since syslog(3) does not say when nobody listens.

    If a record is too long, its list of files is split over several records, or its texts are cut.
    """
    files = fields.get("files")
    if isinstance(files, list) and files[1:] and len(_encode(fields)) > _SYSLOG_BYTES:
        half = len(files) // 2
        _send(tag, {**fields, "files": files[:half]})
        _send(tag, {**fields, "files": files[half:]})
        return
    keep = _SYSLOG_BYTES
    while len(body := _encode(fields)) > _SYSLOG_BYTES:
        keep //= 2
        texts = {key: value[:keep] for key, value in fields.items() if isinstance(value, str)}
        rest = {"files": [files[0][-keep:]]} if isinstance(files, list) else {"refused": []}
        fields = {**fields, **texts, **rest, "cut": fields.get("cut", len(body))}
    message = f"<86>{tag}[{os.getpid()}]: {body}".encode()  # authpriv.info
    try:
        _deliver(SYSLOG, message, stream=False)
    except OSError as error:
        if error.errno != errno.EPROTOTYPE:
            raise
        _deliver(SYSLOG, message + b"\0", stream=True)  # syslog(3) ends a message so, on a stream


def _deliver(path: str, message: bytes, stream: bool) -> None:
    import _socket

    kind = _socket.SOCK_STREAM if stream else _socket.SOCK_DGRAM
    connection = _socket.socket(_socket.AF_UNIX, kind)
    try:
        connection.settimeout(_PATIENCE)
        connection.connect(path)
        connection.sendall(message)
    finally:
        connection.close()


def _marker(target: str, environment: Mapping[str, str]) -> str:
    """A file that says that the warning was given, since each line may be a new process."""
    folder = environment.get("XDG_RUNTIME_DIR", "")
    if not (os.path.isabs(folder) and os.access(folder, os.W_OK)):
        folder = "/tmp"
    return f"{folder}/rosh-{os.getuid()}-unlogged-{zlib.crc32(os.fsencode(target)):08x}"


def _is_news(marker: str) -> bool:
    if marker in _warned:
        return False
    _warned.add(marker)
    try:
        os.close(os.open(marker, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    except FileExistsError:
        return False
    except OSError:
        # Without a marker every new process would warn, so warn only a person at a terminal.
        return os.isatty(2)
    return True


def _forget(marker: str) -> None:
    """The log works again, so its next failure must give a warning."""
    _warned.discard(marker)
    try:
        os.unlink(marker)
    except OSError:
        return
