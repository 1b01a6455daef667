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

from rosh.line import Shell
from rosh.repl.preview import preview

ROSH = str(Path(sys.executable).parent / "rosh")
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
    print(f"first prompt  {rosh * 1e3:.0f} ms, {rosh / base:.2f} times the bare import's", end=" ")
    print(f"{base * 1e3:.0f} ms (target 1.5)")
    return rosh / base <= 1.5


def keystrokes(env: dict[str, str], folder: str, runs: int) -> bool:
    """The whole line, and each of its beginnings, as typing it would give them."""
    shell = Shell(env, folder)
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

    def milliseconds(text: str) -> float:
        started = time.perf_counter()
        preview(text, shell, aliases)
        return (time.perf_counter() - started) * 1e3

    times = [statistics.median(milliseconds(LINE[:n]) for _ in range(runs)) for n in range(1, 201)]
    walked = {path for path in listed if "/src/" in os.path.normpath(path)}
    print(
        f"keystroke     {times[-1]:.1f} ms at 200 characters, {max(times):.1f} ms at worst", end=""
    )
    print(f" (target 10); {len(walked)} folders of the tree listed (target 0)")
    return max(times) < 10 and not walked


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
    print(f"100 MB        {seconds:.1f} s; peak memory {peaks[2]:.1f} MiB,", end=" ")
    print(f"and {peaks[1]:.1f} MiB for 1 MB (target: within 2)")
    return peaks[2] - peaks[1] < 2


def main() -> int:
    runs = int(sys.argv[1]) if sys.argv[1:] else 21
    with tempfile.TemporaryDirectory() as home:
        folder = f"{home}/project"
        env = {"PATH": os.defpath, "HOME": home, "LC_ALL": "C.UTF-8", "TERM": "xterm-256color"}
        for number in range(FILES):
            path = Path(folder, "src", str(number // 100), f"{number}.py")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        subprocess.run(["git", "init", "-q", folder], env=env, check=True)
        met = [first_prompt(env, folder, runs), flood(env, folder), keystrokes(env, folder, runs)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
