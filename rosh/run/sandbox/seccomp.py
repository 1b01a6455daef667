"""seccomp: the changes that Landlock does not see. See seccomp(2).

A rule is a short BPF program for one system call, which ends by allowing or refusing it.
"""

from __future__ import annotations

import errno
import os
import struct

from rosh.run.sandbox.confinement import Confinement
from rosh.run.sandbox.kernel import address, syscall
from rosh.run.sandbox.landlock import SCOPE_ABI, TRUNCATE_ABI, UNIX_ABI
from rosh.run.sandbox.syscalls import MACHINES, NEWEST, NUMBERS, number_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import Opening

_step = struct.Struct("HBBI").pack  # operation, steps to skip if true, and if false, operand
_LOAD, _AND, _IF_EQUAL, _IF_ABOVE, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
# Offsets in struct seccomp_data. Each argument takes 8 bytes, with its low half first.
_CALL_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16
_SET_MODE_FILTER, _GET_ACTION_AVAIL = 1, 2
_ERRNO = 0x00050000
_ALLOW = _step(_RETURN, 0, 0, 0x7FFF0000)
_REFUSE = _step(_RETURN, 0, 0, _ERRNO | errno.EPERM)
_ABSENT = _step(_RETURN, 0, 0, _ERRNO | errno.ENOSYS)  # makes a library try the older call
_UNSUPPORTED = _step(_RETURN, 0, 0, _ERRNO | errno.EOPNOTSUPP)
_ASK = _step(_RETURN, 0, 0, 0x7FC00000)  # the call waits for the supervisor
# With the second, a signal does not repeat a call that the supervisor has begun to act on.
_NEW_LISTENER, _WAIT_KILLABLE = 8, 32

_ALWAYS = """
    ptrace process_vm_readv process_vm_writev pidfd_getfd process_madvise process_mrelease
    migrate_pages move_pages io_uring_setup io_uring_enter io_uring_register
    mount umount2 pivot_root chroot open_tree open_tree_attr move_mount fsopen fsconfig fsmount
    fspick mount_setattr unshare setns open_by_handle_at file_setattr
    add_key request_key keyctl bpf perf_event_open userfaultfd
"""
_METADATA = """
    chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes futimesat utimensat
"""
_NAMING = """
    creat mkdir mkdirat mknod mknodat symlink symlinkat rmdir unlink unlinkat
    rename renameat renameat2 link linkat
"""
_ATTRIBUTES = """
    setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr removexattrat
"""
_IPC = """
    shmget shmat semget semop semtimedop msgget msgsnd msgrcv
    mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify
"""
_SCHEDULING = "sched_setaffinity sched_setparam sched_setscheduler sched_setattr"
_SENDING = "bind connect sendto sendmsg sendmmsg"
_SIGNALLING = "tkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal"

_NEW_NAMESPACES = 0x7E020000
# Which argument is the command, and the commands that only ask. Each kind numbers its own.
_IPC_QUERIES = {
    "shmctl": (1, (2, 3, 13, 14, 15)),
    "msgctl": (1, (2, 3, 11, 12, 13)),
    "semctl": (2, (2, 3, 11, 12, 13, 14, 15, 18, 19, 20)),
}
_UNIX, _INET, _INET6, _NETLINK = 1, 2, 10, 16
_STREAM, _DATAGRAM, _SEQPACKET, _SOCKET_TYPE = 1, 2, 5, 0xF
_NETLINK_QUERIES = (0, 4, 15)  # routes, sockets and device events; a change needs a capability
_F_SETOWN, _F_SETOWN_EX = 8, 15
_PR_SET_DUMPABLE = 4
_RLIMIT_CORE = 4
_LOG_QUERIES = (3, 9, 10)  # syslog(2): read without taking, and the two sizes

# Each file system has ioctls of its own that change a file opened for reading, so ioctls are
# allowed by list: those of terminals, sockets and namespaces, and a few queries about files.
_IOCTL_FAMILIES = (0x5400, 0x8900, 0xB700)
# FS_IOC_GETFLAGS, FS_IOC_GETVERSION, FS_IOC_FSGETXATTR, FS_IOC_FIEMAP, FIGETBSZ
_FILE_QUERIES = (0x80086601, 0x80087601, 0x801C581F, 0xC020660B, 2)
# TIOCSTI, TIOCLINUX, TIOCCONS, TIOCSETD, TIOCEXCL, and FIOSETOWN and SIOCSPGRP, which aim SIGIO
_HARMFUL_IOCTLS = (0x5412, 0x541C, 0x541D, 0x5423, 0x540C, 0x8901, 0x8902)


def probe() -> None:
    """Raise OSError unless the kernel has filters that can fail a call."""
    syscall(number_of("seccomp"), _GET_ACTION_AVAIL, 0, struct.pack("I", _ERRNO))


def restrict(confinement: Confinement) -> int:
    """Filter this process's calls, leaving to Landlock what its ABI can do better.

    For a supervised line, the result is the listener that its supervisor must answer.
    """
    rules = _rules(confinement.level, confinement.openings)
    if confinement.in_callers_group:  # `kill 0` is the one way to name processes outside
        rules["kill"] = _when(0, (0,), _REFUSE) + _ALLOW
    if confinement.shared:  # in a draft, only a supervisor may put OWN_MARK on a file
        rules |= dict.fromkeys(_ATTRIBUTES.split(), _UNSUPPORTED)
    if confinement.supervision:
        rules |= _supervised(confinement.level, confinement.openings)
    program = _program(rules)
    if not confinement.supervision:
        return _install(program, 0)
    try:
        return _install(program, _NEW_LISTENER | _WAIT_KILLABLE)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        return _install(program, _NEW_LISTENER)  # before Linux 5.19


def narrow(confinement: Confinement) -> None:
    """A second filter, for the openings that must give a command sight and nothing else.

    It comes last, since a supervised command has first to send its listener away.
    """
    rules: dict[str, bytes] = {}
    if "interfaces" in confinement.openings and "network" not in confinement.openings:
        rules |= dict.fromkeys(_SENDING.split(), _REFUSE)
    if "processes" in confinement.openings:
        rules |= _in_place_of_landlock()
        no_core = bytes(16)  # the kernel would write it with no call of the command's
        syscall(number_of("prlimit64"), 0, _RLIMIT_CORE, no_core, None)
    if rules:
        _install(_program(rules), 0)


def _program(rules: dict[str, bytes]) -> bytes:
    column, architecture = MACHINES[os.uname().machine]
    steps = [
        _step(_LOAD, 0, 0, _ARCHITECTURE) + _step(_IF_EQUAL, 1, 0, architecture) + _ABSENT,
        # This also stops the calls of the x32 ABI, whose numbers have a high bit set.
        _step(_LOAD, 0, 0, _CALL_NUMBER) + _step(_IF_ABOVE, 0, 1, NEWEST) + _ABSENT,
    ]
    for name, rule in rules.items():
        if (number := NUMBERS[name][column]) is not None:
            steps.append(_step(_IF_EQUAL, 0, len(rule) // 8, number) + rule)
    return b"".join(steps) + _ALLOW


def listen_to_nothing() -> int:
    """A listener that no call waits for, to show that one can be had."""
    return _install(_ALLOW, _NEW_LISTENER)


def _install(program: bytes, flags: int) -> int:
    header = struct.pack("HP", len(program) // 8, address(program))
    return syscall(number_of("seccomp"), _SET_MODE_FILTER, flags, header)


def _when(argument: int, values: tuple[int, ...], then: bytes, mask: int = 0xFFFFFFFF) -> bytes:
    """Do `then` if the low half of an argument is among `values`, and otherwise go on."""
    return _when_at(_ARGUMENTS + 8 * argument, values, then, mask)


def _when_at(offset: int, values: tuple[int, ...], then: bytes, mask: int = 0xFFFFFFFF) -> bytes:
    steps = [_step(_LOAD, 0, 0, offset), _step(_AND, 0, 0, mask)]
    # A match skips the comparisons that are left. If the last one fails, it skips `then`.
    for left, value in zip(range(len(values) - 1, -1, -1), values, strict=True):
        steps.append(_step(_IF_EQUAL, left, 0 if left else len(then) // 8, value))
    return b"".join(steps) + then


def _rules(level: int, opens: frozenset[Opening]) -> dict[str, bytes]:
    overlay = "overlay" in opens
    rules = dict.fromkeys(_ALWAYS.split(), _REFUSE)
    rules["clone"] = _when(0, (0,), _ALLOW, _NEW_NAMESPACES) + _REFUSE
    rules["clone3"] = _ABSENT  # its flags lie in memory, where a filter cannot look
    rules["ioctl"] = (
        _when(1, _HARMFUL_IOCTLS, _REFUSE)
        + _when(1, _IOCTL_FAMILIES, _ALLOW, 0xFF00)
        + _when(1, _FILE_QUERIES, _ALLOW)
        + _REFUSE
    )
    # The first argument says whether the second is a process, a process group or a user.
    for name, process in (("setpriority", 0), ("ioprio_set", 1)):
        rules[name] = _when(0, (process,), _ALLOW if overlay else _when(1, (0,), _ALLOW)) + _REFUSE
    rules |= _sockets(level, opens)
    if overlay:  # read-only mounts and namespaces do the rest
        return rules
    rules |= _shared_with_the_host()
    if level < TRUNCATE_ABI:
        rules |= _truncation()
    if level < SCOPE_ABI:
        rules |= _signals()
    return rules


def _shared_with_the_host() -> dict[str, bytes]:
    itself = _when(0, (0,), _ALLOW)
    rules = dict.fromkeys((_METADATA + _ATTRIBUTES + _IPC).split(), _REFUSE)
    rules |= dict.fromkeys(_SCHEDULING.split(), itself + _REFUSE)
    # Another process's limits may be read. Then the pointer to new ones is NULL, in both halves.
    no_new_limit = _when(2, (0,), _when_at(_ARGUMENTS + 8 * 2 + 4, (0,), _ALLOW))
    rules["prlimit64"] = itself + no_new_limit + _REFUSE
    for name, (command, queries) in _IPC_QUERIES.items():
        rules[name] = _when(command, queries, _ALLOW) + _REFUSE
    rules["listen"] = _REFUSE
    return rules


def _sockets(level: int, opens: frozenset[Opening], otherwise: bytes = _REFUSE) -> dict[str, bytes]:
    # A program such as lastlog goes on without a protocol that seems to be missing.
    missing = _step(_RETURN, 0, 0, _ERRNO | errno.EPROTONOSUPPORT)
    allowed = _when(0, (_NETLINK,), _when(2, _NETLINK_QUERIES, _ALLOW) + missing)
    if opens & {"network", "overlay"}:
        allowed += _when(0, (_INET, _INET6), _ALLOW)
    elif "interfaces" in opens:  # for their ioctls; `narrow` keeps them from sending
        allowed += _when(0, (_INET, _INET6), _when(1, (_DATAGRAM,), _ALLOW, _SOCKET_TYPE) + _REFUSE)
    # Only Landlock can tell a line's own Unix sockets from the host's.
    if "unix" in opens or ("overlay" in opens and level >= UNIX_ABI):
        pair = _when(0, (_UNIX,), _ALLOW)
        allowed += pair
    else:  # one of a datagram pair can still send to any address
        pair = _when(0, (_UNIX,), _when(1, (_STREAM, _SEQPACKET), _ALLOW, _SOCKET_TYPE))
    return {"socket": allowed + otherwise, "socketpair": pair + _REFUSE}


def _truncation() -> dict[str, bytes]:
    """The ways to empty a file without opening it for writing, which early Landlock misses."""
    rules = {"truncate": _REFUSE, "openat2": _ABSENT}
    for name, flags in (("open", 1), ("openat", 2)):
        rules[name] = _no_unseen_truncation(flags) + _ALLOW
    return rules


def _no_unseen_truncation(flags: int) -> bytes:
    unseen = (os.O_TRUNC | os.O_RDONLY, os.O_TRUNC | os.O_ACCMODE)
    return _when(flags, unseen, _REFUSE, os.O_TRUNC | os.O_ACCMODE)


def _supervised(level: int, opens: frozenset[Opening]) -> dict[str, bytes]:
    rules = dict.fromkeys([*_NAMING.split(), "connect"], _ASK) | _sockets(level, opens, _ASK)
    for name, flags in (("open", 1), ("openat", 2)):
        # An open with O_PATH or O_DIRECTORY needs no supervisor: it gives no file's content, and
        # reopening its descriptor is supervised. O_TMPFILE passes too, but only makes a new file.
        rules[name] = _when(flags, (0,), _ASK, os.O_PATH | os.O_DIRECTORY) + _ALLOW
        if level < TRUNCATE_ABI:
            rules[name] = _no_unseen_truncation(flags) + rules[name]
    rules["openat2"] = _ABSENT  # its ways of resolving a path would all have to be copied
    # A process that is not dumpable keeps its memory from the supervisor, and could open nothing.
    rules["prctl"] = _when(0, (_PR_SET_DUMPABLE,), _step(_RETURN, 0, 0, _ERRNO)) + _ALLOW
    if level >= TRUNCATE_ABI:
        rules["truncate"] = _ASK
    if "overlay" not in opens:
        rules |= dict.fromkeys(_METADATA.split(), _ASK)
        rules["sched_setaffinity"] = _when(0, (0,), _ALLOW) + _ASK
        # `cp -p` makes do with chmod where a file system has no attributes.
        rules |= dict.fromkeys(_ATTRIBUTES.split(), _UNSUPPORTED)
    return rules


def _in_place_of_landlock() -> dict[str, bytes]:
    """No file is made, changed or opened for writing, and no signal is sent."""
    names = [*_NAMING.split(), *_METADATA.split(), *_SIGNALLING.split(), "truncate", "tgkill"]
    rules = dict.fromkeys(names, _REFUSE)
    # lsof insists on /dev/null with O_RDWR. The supervisor refuses O_RDWR on any other file.
    writing = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | (os.O_TMPFILE & ~os.O_DIRECTORY)
    denied = _step(_RETURN, 0, 0, _ERRNO | errno.EACCES)
    for name, flags in (("open", 1), ("openat", 2)):
        rules[name] = _when(flags, (0,), _ALLOW, writing) + denied
    rules["openat2"] = _ABSENT
    # Binding a Unix socket makes a file, and a filter cannot tell it from binding any other.
    rules["socket"] = _when(0, (_UNIX,), _REFUSE) + _ALLOW
    rules["socketpair"] = _REFUSE
    rules["kill"] = _when(1, (0,), _ALLOW) + _REFUSE
    rules["fcntl"] = _when(1, (_F_SETOWN, _F_SETOWN_EX), _REFUSE) + _ALLOW
    rules["syslog"] = _when(0, _LOG_QUERIES, _ALLOW) + _REFUSE
    return rules


def _signals() -> dict[str, bytes]:
    """A filter cannot tell whose child a process is, so only bash itself may be named.

    timeout still works, since it also signals the process group that it has made. For that to
    be safe, no process may join a group that exists already.
    """
    bash = os.getpid()
    rules = dict.fromkeys(_SIGNALLING.split(), _REFUSE)
    rules["kill"] = _when(0, (0, bash), _ALLOW) + _when(1, (0,), _ALLOW) + _REFUSE
    rules["tgkill"] = _when(0, (bash,), _ALLOW) + _REFUSE
    rules["setpgid"] = _when(1, (0,), _ALLOW) + _REFUSE
    rules["fcntl"] = _when(1, (_F_SETOWN, _F_SETOWN_EX), _REFUSE) + _ALLOW
    return rules
