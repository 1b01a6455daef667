"""The shape of the package: who may import what, and who may make a permit."""

import ast
import sys
from pathlib import Path

import pytest

import rosh

ROOT = Path(rosh.__file__).parent
TREES = {path.relative_to(ROOT): ast.parse(path.read_text()) for path in ROOT.rglob("*.py")}
PACKAGES = {path.parts[0] for path in TREES if len(path.parts) > 1}


def imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def importers(module):
    """The packages, and top-level files, that import a module."""
    return {
        path.parts[0]
        for path, tree in TREES.items()
        if any(f"{name}.".startswith(f"{module}.") for name in imports(tree))
    }


@pytest.mark.parametrize(
    ("package", "allowed"),
    [("syntax", set()), ("policy", set()), ("judge", {"syntax", "policy"}), ("run", set())],
)
def test_imports_point_one_way(package, allowed):
    assert {other for other in PACKAGES if package in importers(f"rosh.{other}")} - {
        package
    } == allowed


@pytest.mark.parametrize(("module", "owner"), [("bashlex", "syntax"), ("pexpect", "run")])
def test_a_library_is_used_in_one_place(module, owner):
    assert importers(module) == {owner}


def test_raw_system_calls_stay_in_the_runner():
    assert importers("ctypes") | importers("_ctypes") == {"run"}


def test_only_one_file_outside_the_runner_makes_permits():
    makers = {
        str(path)
        for path, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "Permit"
    }
    assert {path for path in makers if not path.startswith("run/")} == {"permits.py"}


@pytest.mark.parametrize("project_policy", [False, True])
def test_a_plain_line_loads_nothing_heavy(place, project_policy):
    if project_policy:
        place.write(".rosh.toml", "format = 1\n")
    place.rosh("-c", "ls | head -1")  # fills the cache
    command = [sys.executable, "-I", "-X", "importtime", "-c", "from rosh.cli import main; main()"]
    report = place.run(*command, "-c", "ls | head -1").stderr
    loaded = {row.split("|")[-1].strip().split(".")[0] for row in report.splitlines()}
    heavy = {"json", "tomllib", "dataclasses", "subprocess", "argparse", "platformdirs", "pexpect"}
    heavy |= {"prompt_toolkit", "bashlex", "fastjsonschema", "openai", "typesafe_sdk", "typing"}
    heavy |= {"re", "collections"}
    assert "rosh" in loaded
    assert loaded & heavy == set()
