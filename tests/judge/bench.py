"""A throwaway project in which lines really run, and what they start, write and read is seen."""

import ctypes
import os
import shutil
import struct
import subprocess

SYSTEM = "/usr/local/bin:/usr/bin:/bin"
RECORDER = """#!/bin/sh\nprintf '%s\\0' "${0##*/}" "$(pwd -P)" "$@" > "$RECORDS/$$"\n"""
# Bash calls this in place of a program that it cannot find.
NOT_FOUND = """() { printf '%s\\0' "$1" "$PWD" "${@:2}" > "$RECORDS/$BASHPID"; return 127; }"""
FILES = ("a", "b", "sub/a", "sub/c", "sub/inner/a")

# From inotify(7). Closing a file that was opened for writing counts even if nothing was written.
READ = 0x1
CHANGED = 0x2 | 0x4 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200


class Bench:
    """PATH holds only recording stand-ins and the real programs that are asked for."""

    def __init__(self, place, stand_ins, real):
        self.place, self.records, programs = place, place.top / "records", place.top / "bin"
        place.project = place.project / "deep/enough/that/no/cd/leaves/the/project"
        for name in FILES:
            place.write(name, "text\n")
        place.write(".env", "KEY=hidden-value\n")
        (place.project / "sub/innocent").symlink_to("../.env")
        (place.project / "link").symlink_to("sub/inner")
        for name in stand_ins:
            place.write(programs / name, RECORDER).chmod(0o755)
        for name in real:
            (programs / name).symlink_to(shutil.which(name, path=SYSTEM))
        self.env = {"PATH": str(programs), "RECORDS": str(self.records)}
        self.shell = place.shell(**self.env)
        self.shell.assume(no_sandbox=None)

    def run(self, line):
        """Each program that was started, with its folder; and what else was done amiss."""
        self.records.mkdir()
        # A line may never end, and `timeout` ends its whole process group.
        limit = (shutil.which("timeout"), "-sKILL", "5")
        env = self.shell.context.environment | {"BASH_FUNC_command_not_found_handle%%": NOT_FOUND}
        # Reading standard error to its end waits for the commands in the background.
        streams = {"capture_output": False, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        with self._watch() as watch:
            self.place.run(*limit, shutil.which("bash"), "-c", line, env=env, text=False, **streams)
            events = watch.read() or b""
        texts = [os.fsdecode(path.read_bytes()) for path in self.records.iterdir()]
        shutil.rmtree(self.records)
        started = [text.split("\0")[:-1] for text in texts if text]
        return [(folder, (name, *rest)) for name, folder, *rest in started], _faults(events)

    def _watch(self):
        libc = ctypes.CDLL(None)
        watch = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        for top in (self.place.home, self.place.top / "project"):
            for folder, _, _ in os.walk(top):
                assert libc.inotify_add_watch(watch, os.fsencode(folder), READ | CHANGED) > 0
        return open(watch, "rb", buffering=0)


def _faults(events):
    faults = set()
    while events:
        _, mask, _, size = struct.unpack_from("iIII", events)
        name, events = os.fsdecode(events[16 : 16 + size].rstrip(b"\0")), events[16 + size :]
        if mask & CHANGED:
            faults.add(f"{name!r} was changed or opened for writing")
        elif name == ".env":
            faults.add("the secret was read")
    return sorted(faults)
