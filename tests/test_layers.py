"""The shape of the package: who may import what, who may make a permit, and what is trusted."""

import ast
import re
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

from tests.conftest import BIN

CHECKOUT = Path(__file__).parent.parent
ROOT = CHECKOUT / "rosh"


def test_imports_keep_to_the_layers_in_pyproject(place):
    done = place.run(BIN / "lint-imports", "--no-cache", cwd=CHECKOUT)
    assert done.returncode == 0, done.stdout


def test_no_import_goes_round_even_if_it_is_late():
    graph = grimp.build_graph("rosh", cache_dir=None, exclude_type_checking_imports=True)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) > 100  # raises for a cycle


def files_that_call(name):
    return {
        str(path.relative_to(ROOT))
        for path in ROOT.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == name
    }


def test_only_one_file_outside_the_runner_makes_permits():
    assert {f for f in files_that_call("Permit") if not f.startswith("run/")} == {"core/grant.py"}


def test_only_one_file_makes_decisions():
    assert files_that_call("Decision") == files_that_call("judge") == {"core/decide.py"}


def test_no_regular_expression_repeats_a_group_possessively():
    """Python 3.11.2, which Debian 12 has, lets such a group keep a repetition that failed halfway.

    An atomic group around the repetition, `(?>(?:...)*)`, means the same and works everywhere.
    """
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")
    assert [path for path in ROOT.rglob("*.py") if possessive.search(path.read_text())] == []


def trusted_by_the_security_page():
    page = (CHECKOUT / "docs/security.md").read_text()
    section = page.partition('## What "nothing is written" rests on')[2].partition("\n## ")[0]
    named = re.findall(r"^\| (.*?) \|", section, re.MULTILINE)
    paths = [ROOT / name for cell in named for name in re.findall(r"`rosh/(.*?)`", cell)]
    assert all(path.exists() for path in paths)
    return {file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path])}


def test_the_security_page_names_each_file_that_starts_or_confines_a_line():
    """Those are the files that make a permit or read its restrictions, or call the kernel raw."""
    signs = re.compile(
        r"\bPermit\(|\.restrictions\b|\bRestrictions\b|\bctypes\b|\bos\.exec"
        r"|\bkernel\.|\blandlock\.|\bseccomp\.|\bos\.fork\b"
    )
    packages = [ROOT / name for name in ("core", "run", "session", "broker")]
    found = {
        path
        for package in packages
        for path in package.rglob("*.py")
        if signs.search(ast.unparse(without_docstrings(ast.parse(path.read_text()))))
    }
    assert len(found) > 5
    assert found - trusted_by_the_security_page() - {ROOT / "run/probe.py"} == set()


def without_docstrings(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value = ast.Constant(None)
    return tree


@pytest.mark.parametrize("project_policy", [False, True])
def test_a_plain_line_loads_nothing_heavy(place, project_policy):
    if project_policy:
        place.write(".rosh.toml", "format = 1\n")
    line = "ls 'a b' 2>&1 | head -1"
    place.rosh("-c", line)  # fills the cache
    command = [sys.executable, "-I", "-X", "importtime", "-c", "from rosh.cli import main; main()"]
    report = place.run(*command, "-c", line).stderr
    loaded = {row.split("|")[-1].strip().split(".")[0] for row in report.splitlines()}
    heavy = {"json", "tomllib", "dataclasses", "subprocess", "argparse", "platformdirs", "pexpect"}
    heavy |= {"prompt_toolkit", "bashlex", "fastjsonschema", "openai", "typesafe_sdk", "typing"}
    heavy |= {"re", "collections", "enum"}
    assert "rosh" in loaded
    assert loaded & heavy == set()
