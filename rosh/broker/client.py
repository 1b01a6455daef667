"""Stands in a line for a command that starts through the broker: `client.py PROGRAM ARGUMENT...`.

It runs inside the line's sandbox, so the broker trusts nothing that it sends. Python starts it with
-I -S. Keep its imports few, since each one slows down every brokered command.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import sys

DOOR = 247  # the line's descriptor for the broker, away from those that bash and people choose
FOLDER = ".rosh-broker"  # in the scratch folder: the links by which PATH leads here
MOST_DESCRIPTORS = 64

# The broker's answers. After STARTED comes EXITED with a status, or KILLED with a signal.
INSIDE, STARTED, EXITED, KILLED = b"i", b"s", b"x", b"k"

PASSED_ON = (
    _signal.SIGHUP,
    _signal.SIGINT,
    _signal.SIGQUIT,
    _signal.SIGTERM,
    _signal.SIGUSR1,
    _signal.SIGUSR2,
    _signal.SIGALRM,
    _signal.SIGWINCH,
)
_DUMPS_NO_CORE = (*(n for n in PASSED_ON if n != _signal.SIGQUIT), _signal.SIGPIPE, _signal.SIGKILL)
_REFUSED = 126


def main() -> None:
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):  # Python ignores these two
        _signal.signal(number, _signal.SIG_DFL)
    if _signal.getsignal(_signal.SIGINT) != _signal.SIG_IGN:
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    environment = dict(posix.environ)
    if sys.flags.utf8_mode and not environment.get(b"LC_ALL"):
        environment.pop(b"LC_CTYPE", None)  # Python adds this in the C locale
    try:
        door = _socket.socket(fileno=DOOR)
    except OSError:  # a wrapper between bash and this process has closed the descriptor
        _run_inside(environment)
        return
    try:
        connection = _request(door, environment)
        answer = connection.recv(1)
    except OSError as error:
        _fail(f"cannot reach the broker: {error.strerror}")
        return
    if answer == INSIDE:
        _run_inside(environment)
    if answer == STARTED:
        _pass_on_signals(connection)
        answer = connection.recv(1)
    if answer in (EXITED, KILLED):
        _end(answer, connection.recv(1)[0])
    _fail("the broker has gone")


def _request(door: _socket.socket, environment: dict[bytes, bytes]) -> _socket.socket:
    """Send what rosh.broker.request reads, over a connection of this command's own."""
    numbers = [n for n in map(int, posix.listdir("/proc/self/fd")) if n != DOOR and _is_open(n)]
    numbers = sorted(numbers)[:MOST_DESCRIPTORS]
    ignored = [n for n in PASSED_ON if _signal.getsignal(n) == _signal.SIG_IGN]
    words = [word.encode(sys.getfilesystemencoding(), "surrogateescape") for word in sys.argv[1:]]
    fields = [
        b" ".join([b"%d" % number for number in numbers]),
        b" ".join([b"%d" % number for number in ignored]),
        posix.getcwdb(),
        b"%d" % len(words),
        *words,
        *[name + b"=" + value for name, value in environment.items()],
    ]
    body = b"\0".join(fields)
    root = posix.open("/", posix.O_PATH)
    connection, theirs = _socket.socketpair()
    _send(door, b".", [theirs.fileno()])
    theirs.close()
    _send(connection, len(body).to_bytes(4), [root, *numbers])
    connection.sendall(body, _socket.MSG_NOSIGNAL)
    return connection


def _is_open(descriptor: int) -> bool:
    try:
        return posix.get_inheritable(descriptor)
    except OSError:
        return False


def _send(channel: _socket.socket, data: bytes, descriptors: list[int]) -> None:
    rights = b"".join([number.to_bytes(4, sys.byteorder) for number in descriptors])
    channel.sendmsg(
        [data], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)], _socket.MSG_NOSIGNAL
    )


def _pass_on_signals(connection: _socket.socket) -> None:
    def pass_on(number: int, _: object) -> None:
        try:
            connection.send(bytes([number]), _socket.MSG_NOSIGNAL)
        except OSError:
            return  # the command has just ended

    for number in PASSED_ON:
        if _signal.getsignal(number) != _signal.SIG_IGN:
            _signal.signal(number, pass_on)


def _end(how: bytes, number: int) -> None:
    """End as the command did. Bash leaves a loop after Ctrl-C only if its child died of that."""
    if how == KILLED and number in _DUMPS_NO_CORE:
        try:
            if number != _signal.SIGKILL:
                _signal.signal(number, _signal.SIG_DFL)
            posix.kill(posix.getpid(), number)
        except OSError:
            pass  # on older kernels a confined process cannot name itself
    posix._exit(128 + number if how == KILLED else number)


def _run_inside(environment: dict[bytes, bytes]) -> None:
    import os

    folders = os.get_exec_path()
    real = [folder for folder in folders if os.path.basename(folder) != FOLDER]
    if real != folders:
        environment[b"PATH"] = os.fsencode(":".join(real))
    try:
        os.execvpe(sys.argv[1], sys.argv[1:], environment)
    except FileNotFoundError:
        _fail("command not found", 127)
    except OSError as error:
        _fail(str(error.strerror))


def _fail(why: str, status: int = _REFUSED) -> None:
    try:
        posix.write(2, f"rosh: {sys.argv[1]!a}: {why}\n".encode())
    finally:
        posix._exit(status)


if __name__ == "__main__":
    main()
