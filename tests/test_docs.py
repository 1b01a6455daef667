"""The manual, held against the product: its examples run, and what it names exists."""

import argparse
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

from rosh.cli import arguments
from rosh.ctl import build_parser
from rosh.run import overlay, sandbox
from tests.conftest import BIN

ROOT = Path(__file__).parent.parent
PAGES = {path: path.read_text() for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
# These wait for a person, need root, or change more than the throwaway home.
NOT_RUN = re.compile(r"--follow|roshctl approve|setup login|/home/")


def blocks(language):
    fence = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [
        pytest.param(block, id=f"{path.stem}-{number}")
        for path, text in PAGES.items()
        for number, block in enumerate(fence.findall(text), 1)
    ]


def code(page):
    """A page's shell blocks and indented rows."""
    found = re.findall(r"^```sh\n(.*?)^```|^    ([^\n]*\n)", PAGES[page], re.MULTILINE | re.DOTALL)
    return "".join(map("".join, found))


@pytest.fixture
def reader(place):
    """Types a line into bash, in the small project that the examples assume."""
    place.write("src/app.py", "def greet(name):\n    return name\n")
    place.write("notes.txt", "b\na\n")
    place.write("Makefile", "sorted.txt: notes.txt\n\tsort $< >$@\n")
    place.git("init", "-q")
    place.git("add", ".")
    place.git("commit", "-qm", "Start")
    place.env["PATH"] = f"{BIN}:{place.env['PATH']}"
    return lambda line: place.run("bash", "-c", f"exec 2>&1; {line}")


@pytest.mark.parametrize("block", blocks("console"))
def test_a_session_prints_what_the_page_shows(reader, block, place, need):
    if "--policy dev" in block or "--policy draft" in block:
        need(not sandbox.obstacle() and not overlay.obstacle(place.env["PATH"]), "an overlay")
        need(shutil.which("make"), "make")
    need("jq" not in block or shutil.which("jq"), "jq")
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)
    assert steps
    assert [(line, reader(line).stdout) for line, _ in steps] == steps


def test_the_man_pages_example_is_real(reader):
    page = (ROOT / "man/rosh.1").read_text()
    for escape, character in {"(dq": '"', "(aq": "'", "(ga": "`", "(ha": "^", "-": "-"}.items():
        page = page.replace(f"\\{escape}", character)
    line, shown = re.search(r"^\.EX\n\$ (.*?)\n(.*?)^\.EE", page, re.MULTILINE | re.DOTALL).groups()
    assert reader(line).stdout == shown


@pytest.mark.parametrize("page", [p for p in PAGES if "roshctl " in code(p)], ids=lambda p: p.stem)
def test_the_roshctl_lines_of_a_page_work_in_their_order(reader, page):
    reader("rosh -c 'git add -A'")  # gives the log something to show
    for line in re.findall(r"^(?:/opt/rosh/bin/)?(roshctl .*)", code(page), re.MULTILINE):
        words = shlex.split(re.split(r" \| | && ", line)[0], comments=True)
        build_parser().parse_args(words[1:])
        if not NOT_RUN.search(line):
            done = reader(line)
            assert done.returncode in ((0, 1) if words[1] in ("check", "doctor") else (0,)), done


@pytest.mark.parametrize("block", blocks("toml"))
def test_a_file_on_a_page_is_accepted_and_its_examples_hold(place, block):
    table = tomllib.loads(block)
    if "explainer" in table:
        place.write(place.config / "config.toml", block)
        done = place.roshctl("explain", "--offline", "ls")
    elif "operands" in table:
        place.write("commands/sort.toml", block)
        place.write("own.toml", 'catalogue = "commands"\n')
        done = place.roshctl("policy", "test", "--policy", "own.toml")
    else:  # only a system file can lock, and the catalogue's own examples have their own test
        place.write(place.config / "policy.toml", block.replace("locked = true\n", ""))
        done = place.roshctl("policy", "show")
        for key, status in (("allows", 0), ("refuses", 1)):
            for line in table.get(key, ()):
                assert place.roshctl("check", line).returncode == status, line
    assert (done.returncode, done.stderr) == (0, "")


def test_each_test_that_a_page_names_exists():
    sources = "".join(path.read_text() for path in ROOT.glob("tests/**/*.py"))
    named = {name for text in PAGES.values() for name in re.findall(r"`(test_\w+)`", text)}
    assert len(named) > 30
    assert named - set(re.findall(r"def (test_\w+)", sources)) == set()


def test_each_link_leads_somewhere_and_the_readme_lists_each_page():
    for page, text in PAGES.items():
        for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / name).resolve() if name else page
            assert target.exists(), (page.name, name)
            headings = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert not anchor or anchor in anchors, (page.name, anchor)
    listed = re.findall(r"^\| \[.*\]\((docs/.*)\)", PAGES[ROOT / "README.md"], re.MULTILINE)
    assert {ROOT / name for name in (*listed, "README.md")} == set(PAGES)


def spellings(parser):
    for action in parser._actions:
        if action.help != argparse.SUPPRESS:
            yield from set(action.option_strings) - {"-h"}
        if isinstance(action, argparse._SubParsersAction):
            for name, subparser in action.choices.items():
                yield name
                yield from spellings(subparser)


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("rosh.1", {name for option in arguments.OPTIONS for name in option.names}),
        ("roshctl.1", set(spellings(build_parser()))),
    ],
    ids=["rosh", "roshctl"],
)
def test_a_man_page_has_every_option_and_subcommand(page, words):
    text = re.sub(r"\\f[BIR]", " ", (ROOT / "man" / page).read_text()).replace("\\-", "-")
    assert words - set(re.findall(r"[\w-]+", text)) == set()
