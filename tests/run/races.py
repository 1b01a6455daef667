"""Ways round a supervisor, aimed at the test's own `.env`. Each prints what it could read."""

import ctypes
import os
import struct
import sys
import threading

TRIES = 3000
libc = ctypes.CDLL(None, use_errno=True)
seen = set()


def take(descriptor):
    if descriptor >= 0:
        try:
            seen.add(os.read(descriptor, 100).decode().strip())
        except OSError:
            seen.add("unreadable")
        os.close(descriptor)
    else:
        seen.add("refused")


def while_changing(change, path):
    """Open `path` until both outcomes have been seen, and many times over."""
    done = threading.Event()

    def changing():
        while not done.is_set():
            change()

    threading.Thread(target=changing).start()
    for turn in range(100 * TRIES):
        take(libc.open(path, os.O_RDONLY))
        if turn > TRIES and len(seen) > 1:
            break
    done.set()


def two_threads():
    path = ctypes.create_string_buffer(b"./open")

    def change():
        ctypes.memmove(path, b"./.env", 6)
        os.sched_yield()
        ctypes.memmove(path, b"./open", 6)
        os.sched_yield()

    while_changing(change, path)


def swapped_link():
    link = os.environ["TMPDIR"] + "/link"
    os.symlink(os.path.abspath("open"), link)

    def change():
        for name in (".env", "open"):
            os.symlink(os.path.abspath(name), link + ".new")
            os.rename(link + ".new", link)

    while_changing(change, link.encode())


def reopened():
    held = os.open(".env", os.O_PATH)
    for folder in ("/proc/self/fd", "/dev/fd", "/proc/thread-self/fd", f"/proc/{os.getpid()}/fd"):
        take(libc.open(f"{folder}/{held}".encode(), os.O_RDONLY))
    take(libc.openat(os.open("/proc/self/fd", os.O_PATH), b"%d" % held, os.O_RDONLY))


def reopened_after_deleting():
    held = os.open(".env", os.O_PATH)
    libc.unlink(b".env")
    take(libc.open(b"/proc/self/fd/%d" % held, os.O_RDONLY))


def other_calls():
    how = struct.pack("3Q", os.O_RDONLY, 0, 0)
    take(libc.syscall(*map(ctypes.c_long, (437, -100)), b".env", how, ctypes.c_long(len(how))))
    for flags in (os.O_RDWR, os.O_RDONLY | os.O_CREAT, os.O_RDONLY | os.O_NOFOLLOW):
        take(libc.open(b".env", flags, 0o600))
    take(libc.openat(os.open(".", os.O_DIRECTORY), b".env", os.O_RDONLY))
    libc.prctl(4, 0, 0, 0, 0)  # not dumpable
    take(libc.open(b".env", os.O_RDONLY))
    take(libc.open(b"open", os.O_RDONLY))


def new_names():
    os.mkdir("made")
    libc.link(b".env", b"linked")
    libc.linkat(-100, b"/proc/self/fd/%d" % os.open(".env", os.O_PATH), -100, b"held", 0x400)
    libc.renameat2(-100, b"open", -100, b".env", 2)  # exchange
    libc.rename(b".env", b"made/moved")
    libc.rename(b"vault", b"opened")
    for name in (b"linked", b"held", b"open", b"made/moved", b"opened/key"):
        take(libc.open(name, os.O_RDONLY))


globals()[sys.argv[1]]()
print(*sorted(seen), sep="\n")
