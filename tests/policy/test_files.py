import os
import subprocess
import sys
from pathlib import Path

import pytest

from rosh.policy.files import Cache

LOAD = """
import os, sys
from rosh.policy import load
policy = load(None, os.environ, ".")
print(policy.rules[-1].pattern, policy.commands["sort"].options["-o"].roles[0])
"""


def cached(files):
    return [p for p in Path(files.place.env["XDG_CACHE_HOME"]).rglob("*") if p.is_file()]


def test_an_edit_applies_at_once_even_with_the_same_size_and_time(files):
    path = files.user('rules.a = "deny"')
    status = path.stat()
    files.load()
    files.user('rules.b = "deny"')
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert files.load().rules[-1].pattern == "b"


def test_a_warm_load_imports_no_parser(files):
    files.user('rules.a = "deny"')
    code = LOAD + "print(*sys.modules)"
    cold, warm = (files.place.run(sys.executable, "-I", "-c", code).stdout.split() for _ in "12")
    heavy = {"tomllib", "json", "platformdirs", "fastjsonschema", "difflib", "tempfile"}
    assert "tomllib" in cold
    assert warm[:2] == ["a", "OUTPUT"]
    assert not heavy.intersection(warm)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"else".join(data.rsplit(b"deny", 1)),
    ],
)
def test_a_damaged_cache_is_rebuilt(files, damage):
    files.user('rules.a = "deny"')
    files.load()
    (path,) = [path for path in cached(files) if b"rules.a" in path.read_bytes()]
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged)
    assert files.load().rules[-1].verdict == "deny"
    assert path.read_bytes() != damaged


def test_a_cache_that_another_account_could_have_written_is_ignored(tmp_path):
    cache = Cache(str(tmp_path), os.geteuid())
    cache.put("/p", (1,), {"a": 1})
    assert cache.get("/p", (1,)) == {"a": 1}
    assert Cache(str(tmp_path), os.geteuid() + 1).get("/p", (1,)) is None
    next(tmp_path.iterdir()).chmod(0o664)
    assert cache.get("/p", (1,)) is None


@pytest.mark.parametrize("home", ["", "gone", "file"])
def test_a_home_that_cannot_hold_a_cache_is_left_alone(files, home):
    (files.place.top / "file").touch()
    before = set(files.place.top.rglob("*"))
    policy = files.load(XDG_CACHE_HOME="", HOME=home and str(files.place.top / home))
    assert "cat" in policy.commands
    assert set(files.place.top.rglob("*")) == before


def test_many_cold_starts_at_once_are_all_right(files):
    files.user('rules.a = "deny"')
    # Forked after the imports and released together, so that they really do meet in the cache.
    code = f"""
import os, rosh.policy.validation as validation
for name in ("policy", "command"):
    validation.schema_fault({{}}, name)
gate, opener = os.pipe()
for _ in range(200):
    if not os.fork():
        os.close(opener)
        os.read(gate, 1)
        exec({LOAD!r})
        sys.stdout.flush()
        os._exit(0)
"""
    done = files.place.run(
        sys.executable,
        "-I",
        "-c",
        code,
        stderr=subprocess.STDOUT,
        stdout=subprocess.PIPE,
        capture_output=False,
    )
    assert done.stdout.splitlines() == ["a OUTPUT"] * 200
    assert len(cached(files)) == 3
