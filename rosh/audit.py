"""Writes the audit log: a JSON line for each decision. docs/audit.md describes a record."""

import fcntl
import os
import stat
import sys
import time
import zlib
from _json import encode_basestring_ascii  # json itself takes 3 ms to import

from rosh import places
from rosh.hints import Mapping
from rosh.judge.verdict import Step, Verdict
from rosh.masking import mask
from rosh.messages import escape
from rosh.policy.model import Policy
from rosh.policy.system import account

FORMAT = 1
ROTATE_AT = 10 * 1024 * 1024
OLD_FILES = 5
SYSLOG = "/dev/log"

_SYSLOG_BYTES = 8000  # rsyslog cuts a message at 8096 by default, which would break the JSON
_PATIENCE = 2.0  # seconds to wait for a lock or for syslog; a stopped holder must not hang a line
_warned: set[str] = set()


class AuditError(Exception):
    """The policy requires the log, and it cannot be written."""


def record(
    text: str,
    folder: str,
    verdict: Verdict,
    approver: str | None,
    policy: Policy,
    environment: Mapping[str, str],
) -> None:
    """Log a decision before it takes effect."""
    if policy.audit == "off":
        return
    if policy.locked:  # the account's variables could move the log, or mask a whole line
        environment = {}
    fields = _fields(text, folder, verdict, approver, policy, environment)
    targets = [(log_file(environment, policy.locked), _append)]
    if policy.syslog:
        targets.append((SYSLOG, _send))
    failure = ""
    for target, write in targets:
        marker = _marker(target, environment)
        try:
            write(target, fields)
        except OSError as error:
            failure = f"the audit log {target} cannot be written ({error.strerror or error})"
            if policy.audit != "required":
                _warn_once(failure, marker)
        else:
            _forget(marker)
    if failure and policy.audit == "required":
        raise AuditError(f"{failure}, and the policy requires it")


def log_file(environment: Mapping[str, str], locked: bool) -> str:
    """The current file. Older ones end in `.1`, `.2` and so on."""
    return os.path.join(state_folder({} if locked else environment), "audit.jsonl")


def state_folder(environment: Mapping[str, str]) -> str:
    """Without a HOME, `places` would import platformdirs, only to look the home up like this."""
    if not environment.get("HOME", "").startswith("/"):
        environment = {**environment, "HOME": account()[1] or "/nonexistent"}
    return places.state(environment)


def command_name(step: Step) -> str:
    """A step without its arguments: `git push`, or a redirect's operator."""
    return step.entry.name if step.entry else "".join(step.words[:1])


def _fields(
    text: str,
    folder: str,
    verdict: Verdict,
    approver: str | None,
    policy: Policy,
    environment: Mapping[str, str],
) -> dict[str, object]:
    def masked(text: str) -> str:
        return mask(text, policy.variables.secret, environment)

    reasons = [reason for reason in verdict.reasons if reason.verdict != "allow"]
    rules = (part.rule for part in reasons or verdict.steps if part.rule)
    refused = (command_name(step) for step in verdict.steps if step.verdict != "allow")
    now = time.time()
    return {
        "format": FORMAT,
        "time": time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now)) + f".{int(now % 1 * 1e3):03}Z",
        "user": account()[0],
        "pid": os.getpid(),
        "folder": folder,
        "line": masked(text),
        "policy": policy.name,
        "verdict": verdict.verdict,
        "basis": verdict.basis,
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
        _make(os.path.dirname(path), levels=3)  # ~/.local/state/rosh, but never the home itself
        return os.open(path, flags, 0o600)


def _make(folder: str, levels: int) -> None:
    if levels and not os.path.isdir(folder):
        _make(os.path.dirname(folder), levels - 1)
        try:
            os.mkdir(folder, 0o700)
        except FileExistsError:  # another shell was quicker
            return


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


def _send(path: str, fields: dict[str, object]) -> None:
    """Speak to the socket directly, since syslog(3) does not say when nobody listens."""
    import _socket

    keep = _SYSLOG_BYTES
    while len(body := _encode(fields)) > _SYSLOG_BYTES:
        keep //= 2
        texts = {key: value[:keep] for key, value in fields.items() if isinstance(value, str)}
        fields = {**fields, **texts, "refused": [], "cut": fields.get("cut", len(body))}
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM)
    try:
        connection.settimeout(_PATIENCE)
        connection.connect(path)
        connection.send(f"<86>rosh[{os.getpid()}]: {body}".encode())  # authpriv.info
    finally:
        connection.close()


def _marker(target: str, environment: Mapping[str, str]) -> str:
    """A file that says that the warning was given, since each line may be a new process."""
    folder = environment.get("XDG_RUNTIME_DIR", "")
    if not (os.path.isabs(folder) and os.access(folder, os.W_OK)):
        folder = "/tmp"
    return f"{folder}/rosh-{os.getuid()}-unlogged-{zlib.crc32(os.fsencode(target)):08x}"


def _warn_once(failure: str, marker: str) -> None:
    if marker in _warned:
        return
    _warned.add(marker)
    try:
        os.close(os.open(marker, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    except FileExistsError:
        return
    except OSError:  # with no way to remember, "once" would be on every line that an agent runs
        if not os.isatty(2):
            return
    if sys.stderr:
        sys.stderr.write(f"rosh: warning: {escape(failure)}; this is said only once\n")
        sys.stderr.flush()


def _forget(marker: str) -> None:
    """The log works, so that its next failure is news again."""
    _warned.discard(marker)
    try:
        os.unlink(marker)
    except OSError:
        return
