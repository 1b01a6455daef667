"""The prompt's three speed targets. Exits 1 if one is missed.

    python benchmarks/prompt.py [RUNS]

Everything happens in a throwaway home and repository, with the policy's cache filled.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pexpect
from common import BIN, meets, plant

from rosh.repl.preview import preview
from rosh.session import Session

ROSH = str(BIN / "rosh")
LINE = (
    "cd src && grep -rn --include='*.py' -e TODO -e FIXME . | sed -n '1,80p' | sort -t: -k1,1 | "
    "awk -F: '{ print $1 }' | uniq -c | head -20; git log --oneline -5 -- .; "
    "find . -name '*.py' -newer app.py | wc"
)[:200]
FILES = 20_000


def until(argv: list[str], mark: str, env: dict[str, str], folder: str) -> float:
    """Seconds from the start of a program on a terminal until it prints `mark`."""
    started = time.perf_counter()
    with pexpect.spawn(argv[0], argv[1:], env=env, cwd=folder) as child:
        child.delayafterread = None
        child.expect_exact(mark)
        return time.perf_counter() - started


def first_prompt(env: dict[str, str], folder: str, runs: int) -> bool:
    bare = [sys.executable, "-I", "-c", "import prompt_toolkit; print('$')"]
    pairs = [[until(argv, "$", env, folder) for argv in (bare, [ROSH])] for _ in range(runs + 1)]
    base, rosh = (statistics.median(times[1:]) for times in zip(*pairs, strict=True))
    print(f"the first prompt: {rosh * 1e3:.0f} ms; import prompt_toolkit: {base * 1e3:.0f} ms")
    return meets("the first prompt, in bare imports", rosh / base, most=1.5)


def keystrokes(env: dict[str, str], folder: str, runs: int) -> bool:
    """The whole line, and each of its beginnings, as typing it would give them."""
    shell = Session(env, folder)
    shell.track()
    aliases = {"ll": "ls -l", "gs": "git status"}
    if len(LINE) != 200 or preview(LINE, shell, aliases).kind != "allowed":
        sys.exit("the line must be 200 characters long, and allowed")
    listed = []
    sys.addaudithook(
        lambda event, args: (
            listed.append(str(args[0])) if event in ("os.scandir", "os.listdir") else 0
        )
    )

    def in_tree() -> int:
        return sum("/src/" in os.path.normpath(path) for path in listed)

    def milliseconds(text: str) -> float:
        started = time.perf_counter()
        preview(text, shell, aliases)
        return (time.perf_counter() - started) * 1e3

    times = [statistics.median(milliseconds(LINE[:n]) for _ in range(runs)) for n in range(1, 201)]
    walked = in_tree()
    shell.decide(LINE)
    if in_tree() == walked:
        sys.exit("Enter's verdict must be seen to walk the tree, or the count proves nothing")
    print(f"a keystroke at 200 characters: {times[-1]:.1f} ms")
    fast = meets("the slowest keystroke, ms", max(times), most=10)
    return meets("folders of the tree that keystrokes list", walked, most=0) and fast


def flood(env: dict[str, str], folder: str) -> bool:
    peaks = []
    for megabytes in (1, 1, 100):  # the first fills the cache, which takes memory too
        with pexpect.spawn(ROSH, env=env, cwd=folder, maxread=1 << 16) as child:
            child.delayafterread = None
            child.expect_exact("$")
            child.sendline(f"yes $(seq -s ' ' 30) | head -c {megabytes}000000; echo the-'end'")
            started, size, tail = time.perf_counter(), 0, b""
            while b"the-end" not in tail:
                chunk = child.read_nonblocking(1 << 16, 60)
                size, tail = size + len(chunk), tail[-16:] + chunk
            seconds = time.perf_counter() - started
            status = Path(f"/proc/{child.pid}/status").read_text()
        if size < megabytes * 1e6:
            sys.exit("output was lost")
        peaks.append(int(status.partition("VmHWM:")[2].split()[0]) / 1024)
    print(f"100 MB through the terminal: {seconds:.1f} s, at a peak of {peaks[2]:.1f} MiB")
    return meets("MiB more than for 1 MB", peaks[2] - peaks[1], most=2)


def main() -> int:
    runs = int(sys.argv[1]) if sys.argv[1:] else 21
    with tempfile.TemporaryDirectory() as home:
        folder = f"{home}/project"
        env = {"PATH": os.defpath, "HOME": home, "LC_ALL": "C.UTF-8", "TERM": "xterm-256color"}
        plant(Path(folder, "src"), FILES)
        subprocess.run(["git", "init", "-q", folder], env=env, check=True)
        met = [first_prompt(env, folder, runs), flood(env, folder), keystrokes(env, folder, runs)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
