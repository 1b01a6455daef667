"""Real bash, and the tree, each asked the same questions."""

import os
import shutil
import subprocess

from rosh.syntax.nodes import Assignment, Redirect, Simple, Text

BASH = shutil.which("bash")
# PATH is an empty folder, so every program is this function, which only writes down its words.
RECORDER = 'command_not_found_handle() { printf "%s\\0" "$#" "$@" >"$RECORDS/$BASHPID"; }'


def bash(*arguments, **options):
    options.setdefault("env", {"LC_ALL": "C.UTF-8"})
    command = [BASH, "--norc", *arguments]
    return subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, **options
    )


def is_modern():
    """Before 5.2, bash did not parse inside `$( )`, and expanded less in `(( ))`."""
    return bash("-c", "((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 502))").returncode == 0


def accepts(text):
    """`bash -n` runs nothing. It reports an error in `[[ ]]` without failing."""
    result = bash("-n", "-c", "--", text)
    errors = [line for line in result.stderr.splitlines() if line.startswith(BASH.encode())]
    return result.returncode == 0 and all(b"warning" in line for line in errors)


def observe(text, top):
    """The programs that bash starts, as tuples of words, and the files that it makes."""
    work, records, empty = top / "work", top / "records", top / "empty"
    for folder in work, records, empty:
        folder.mkdir()
    (top / "recorder").write_text(RECORDER)
    env = {"PATH": empty, "RECORDS": records, "BASH_ENV": top / "recorder", "HOME": "~"}
    bash("-c", "--", text, cwd=work, env=env | {"LC_ALL": "C.UTF-8", "set": "abc"})
    started = {tuple(os.fsdecode(r.read_bytes()).split("\0")[1:-1]) for r in records.iterdir()}
    return started, {path.name for path in work.iterdir()}


def find(tree, kind):
    """Every node of a kind, outer ones first."""
    if isinstance(tree, kind):
        yield tree
    if isinstance(tree, tuple):
        for child in tree:
            yield from find(child, kind)


def literal(word):
    """A word's value, or None if bash computes it."""
    if isinstance(word, Assignment) or not all(isinstance(part, Text) for part in word.parts):
        return None
    return "".join(part.value for part in word.parts)


def commands(tree):
    return [tuple(map(literal, node.words)) for node in find(tree, Simple) if node.words]


def written(tree):
    redirects = find(tree, Redirect)
    return {literal(redirect.target) for redirect in redirects if ">" in redirect.operator}


def covers(known, started):
    """Whether a command of the tree can be the one that bash started."""
    if None in known:
        return started[: known.index(None)] == known[: known.index(None)]
    return started == known
