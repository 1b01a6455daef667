from typing import get_args

import pytest

from rosh.base import terms
from rosh.base.errors import PolicyError
from rosh.policy.catalogue import ROLES
from rosh.policy.entry import ArgumentSpec
from rosh.policy.examples import build_whole
from rosh.policy.validation import schema

TOOL = """
summary = "does things"
flags = "-a -S=TEXT --color[=TEXT] --arg=TEXT,FILE"
operands = [{ role = "TEXT", refuse = "no", when = ["x*"] }, "FILE..."]
allows = ["tool -a"]
opens = ["unix"]
confined = "may write its cache"
environment = { A = "1" }

[options]
"-k --key=TEXT" = "by this"
"-e=TEXT" = { operands = ["TREE..."], refuse = "edits" }

[groups.common]
flags = "-q"

[subcommands.list]
aliases = ["ls"]
use = ["common"]
environment = { B = "2" }
allows = ["tool list"]

[subcommands.list.subcommands.all]
use = ["common"]
confined = ""
"""


@pytest.fixture
def catalogue(files):
    def make(inline="", **entries):
        for name, text in ({"tool": TOOL} | entries).items():
            files.other(f"commands/{name}.toml", text)
        return files.load(files.other("p.toml", f'catalogue = "commands"\n{inline}')).commands

    return make


def test_options_and_operands_are_read_as_written(catalogue):
    tool = catalogue()["tool"]
    key = ArgumentSpec(("-k", "--key"), ("TEXT",), summary="by this")
    trees = (ArgumentSpec((), ("TREE",), repeats=True),)
    assert tool.options == {
        "-a": ArgumentSpec(("-a",)),
        "-S": ArgumentSpec(("-S",), ("TEXT",)),
        "--color": ArgumentSpec(("--color",), ("TEXT",), optional=True),
        "--arg": ArgumentSpec(("--arg",), ("TEXT", "FILE")),
        "-k": key,
        "--key": key,
        "-e": ArgumentSpec(("-e",), ("TEXT",), refuse="edits", operands=trees),
    }
    assert tool.operands == (
        ArgumentSpec((), ("TEXT",), refuse="no", when=("x*",)),
        ArgumentSpec((), ("FILE",), repeats=True),
    )


def test_a_subcommand_inherits_its_needs_but_no_options(catalogue):
    listing = catalogue()["tool"].subcommands["ls"]
    assert (listing.name, list(listing.options), listing.operands) == ("tool list", ["-q"], ())
    assert (listing.opens, listing.confined) == (("unix",), "may write its cache")
    assert listing.environment == {"A": "1", "B": "2"}
    deepest = listing.subcommands["all"]
    assert (deepest.name, list(deepest.options), deepest.confined) == ("tool list all", ["-q"], "")


def test_like_takes_an_entry_without_its_examples(catalogue):
    commands = catalogue(twin='like = "tool"\nflags = "-z"', lister='like = "tool list"')
    twin, lister = commands["twin"], commands["lister"]
    assert {"-a", "-z"} <= twin.options.keys()
    assert twin.source.endswith("twin.toml")
    assert twin.allows == twin.subcommands["list"].allows == ()
    assert twin.subcommands["list"].name == "twin list"
    assert (list(lister.options), lister.opens) == (["-q"], ("unix",))


def test_a_later_entry_is_merged_over_the_earlier(catalogue):
    tool = catalogue("""
        [commands.tool]
        flags = "-b"
        allows = ["tool -b"]
        operands = ["NAME"]
        options."-e=TEXT" = { refuse = "" }
        options."-k --key=TEXT" = { refuse = "writes" }
        subcommands.list.flags = "-l"
        subcommands.show.summary = "shows"
    """)["tool"]
    assert {"-a", "-b"} <= tool.options.keys()
    assert (tool.allows, tool.operands) == (("tool -a", "tool -b"), (ArgumentSpec((), ("NAME",)),))
    assert not tool.options["-e"].refuse and tool.options["-e"].operands
    assert (tool.options["-k"].summary, tool.options["-k"].refuse) == ("by this", "writes")
    assert set(tool.subcommands) == {"list", "ls", "show"}
    assert tool.subcommands["ls"].source.endswith("p.toml")
    assert tool.subcommands["ls"].subcommands["all"].source.endswith("tool.toml")
    assert set(tool.subcommands["ls"].options) == {"-q", "-l"}


def test_a_broken_entry_harms_only_the_lines_that_use_it(catalogue):
    commands = catalogue(broken="summary =")
    assert list(commands) == ["broken", "tool"]
    assert commands["tool"].summary == "does things"
    with pytest.raises(PolicyError, match=r"broken\.toml:1"):
        commands.get("broken")


def test_a_name_is_looked_up_once(catalogue, files):
    commands = catalogue()
    tool = commands["tool"]
    assert "late" not in commands
    files.other("commands/late.toml", "")
    assert "late" not in commands
    assert commands["tool"] is tool


@pytest.mark.parametrize("name", ["../p", "./tool", "", "a\0b", "x" * 300, "字" * 100, "\udcff"])
def test_no_name_reaches_outside_the_folder_or_fails(catalogue, name):
    assert name not in catalogue()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('operands = ["FIEL"]', "did you mean `FILE`"),
        ('flags = "-o=text"', "did you mean `TEXT`"),
        ('operands = ["FILE...", "TEXT"]', "only the last operand repeats"),
        ('options."-k=TEXT --key=TEXT" = "s"', "any value once"),
        ('use = ["gone"]', "names no group"),
        ('like = "tol"', "did you mean `tool`"),
        ('like = "bad"', "goes round"),
        ('options."-k" = { refuses = "x" }', "did you mean `refuse`"),
        ('subcommands.a.operands = ["X"]', "in the entry for `bad a`, unknown role"),
    ],
)
def test_a_fault_in_an_entry_names_its_line(catalogue, text, message):
    with pytest.raises(PolicyError, match=rf"bad\.toml:2: .*{message}"):
        build_whole(catalogue(bad=f'summary = "s"\n{text}')["bad"])


def test_a_command_can_follow_assignments(catalogue):
    operands = catalogue(env='operands = ["ASSIGNMENT...", "COMMAND"]')["env"].operands
    assert [spec.roles for spec in operands] == [("ASSIGNMENT",), ("COMMAND",)]


def test_a_file_may_name_exactly_the_values_that_the_types_have():
    keys = schema("command")["properties"]
    written = {
        terms.Role: ROLES,
        terms.Reader: keys["reader"]["enum"],
        terms.Syntax: keys["syntax"]["enum"],
        terms.Opening: keys["opens"]["items"]["enum"],
        terms.Completion: keys["completes"]["additionalProperties"]["enum"],
    }
    for kind, values in written.items():
        assert set(values) == set(get_args(kind))
