"""What the supervisor keeps from a command that sees other processes, and has no Landlock."""

import errno
import os
import stat

from rosh.run.sandbox import kernel
from rosh.run.supervisor.lookup import Place

# By major and minor number: null, zero, full, random, urandom, kmsg, and the caller's terminal.
_NULL = (1, 3)
_DEVICES = (_NULL, (1, 5), (1, 7), (1, 8), (1, 9), (1, 11), (5, 0))
# A process's memory under another name, and the log that a read takes away from its daemon.
_IN_PROC = ("environ", "mem", "pagemap", "kcore", "kmsg")
_MEMORY = ("/memfd:", "/SYSV", "/secretmem")
# A namespace's handle has no content, and seccomp refuses the call that would enter it.
_NAMESPACES = ("cgroup:[", "ipc:[", "mnt:[", "net:[", "pid:[", "time:[", "user:[", "uts:[")


def check_access(place: Place, flags: int) -> None:
    """Raise OSError if this open could write to anything but /dev/null."""
    null = stat.S_ISCHR(place.status.st_mode) and place.status.st_rdev == os.makedev(*_NULL)
    if flags & os.O_ACCMODE != os.O_RDONLY and not null:
        raise kernel.failure(errno.EACCES)


def is_closed(place: Place, streams: frozenset[tuple[int, int]]) -> bool:
    """`streams` are the devices and inodes of the descriptors that the command was given."""
    status = place.status
    if (status.st_dev, status.st_ino) in streams or stat.S_ISDIR(status.st_mode):
        return False
    if stat.S_ISCHR(status.st_mode):
        return (os.major(status.st_rdev), os.minor(status.st_rdev)) not in _DEVICES
    if not stat.S_ISREG(status.st_mode):
        return True  # a disk, or a pipe, whose data would be lost to its own reader
    if os.path.basename(place.real) in _IN_PROC:
        return kernel.file_system(place.handle) == kernel.PROC
    if place.real.startswith(_NAMESPACES):
        return False
    return place.real.startswith(_MEMORY) or not place.real.startswith("/")


def given_streams() -> frozenset[tuple[int, int]]:
    """This process's pipes and standard input, which /dev/stdin and `<(...)` open anew."""
    found = set()
    for number in map(int, os.listdir("/proc/self/fd")):
        try:
            status = os.fstat(number)
            if os.get_inheritable(number) and (number == 0 or stat.S_ISFIFO(status.st_mode)):
                found.add((status.st_dev, status.st_ino))
        except OSError:
            continue  # the listing's own
    return frozenset(found)
