import os
import shutil
import subprocess

import pytest

from rosh.repl import machine
from rosh.repl.completion import Completer, offers
from rosh.repl.memory import Memory


@pytest.fixture
def memory(place, repository):
    for name in ("notes.txt", "src/app.py", "src/util.py", "my file.txt", ".env", ".env.example"):
        place.write(name)
    place.write(place.home / ".ssh/id_ed25519")
    place.write(place.home / ".ssh/id_ed25519.pub")
    place.git("tag", "v1.0")
    place.git("pack-refs", "--all")
    place.git("branch", "feature/login")
    memory = Memory(place.shell())
    memory.aliases |= {"g": "git", "grm": "git rm x", "gl": "git log"}
    return memory


def offered(text, memory):
    return {offer.value for offer in offers(text, memory).offers}


def tab(text, memory):
    length, certain, _ = Completer(memory).advance(text)
    return text[: len(text) - length] + certain if certain else text


def test_tab_finishes_the_word(memory):
    for text, added in {
        "whoam": "i ",
        "ls | sha256s": "um ",
        "histor": "y ",
        "git ls-fi": "les ",
        "git stash li": "st ",
        "g ls-fi": "les ",
        "git -C . ls-fi": "les ",
        "sort --rev": "erse ",
        "sort --ke": "y=",
        "cat no": "tes.txt ",
        "cat s": "rc/",
        "cat src/../no": "tes.txt ",
        "cd ..": "/",
        "cd src && cat a": "pp.py ",
        "wc <no": "tes.txt ",
        'echo "$(cat no': "tes.txt ",
        "for f in no": "tes.txt ",
        "for f in a; do cat no": "tes.txt ",
        "grep --file=no": "tes.txt ",
        "cat my": "\\ file.txt ",
        "cat ~/.ssh/": "id_ed25519.pub ",
        "cat $HOME/.ssh/": "id_ed25519.pub ",
        "echo $HOM": "E",
        "timeout 5 whoam": "i ",
        "ls | xargs sort --rev": "erse ",
        "git log fea": "ture/login ",
        "git diff v1.0..tr": "unk ",
        "git show v1": ".0 ",
        "git show HEAD:READ": "ME.md ",
        "cd src && git show v1.0:READ": "ME.md ",
        "cd src && git show HEAD:./a": "pp.py ",
        "help git ls-fi": "les ",
        "unalias gr": "m ",
        "echo # no": "",
    }.items():
        assert tab(text, memory) == text + added
    assert tab("cat 'my f", memory) == "cat my\\ file.txt "


def test_nothing_is_offered_that_would_be_refused(memory):
    for text, wanted, refused in [
        ("cat .e", {".env.example"}, {".env"}),
        ("git show HEAD:.e", {"HEAD:.env.example"}, {"HEAD:.env"}),
        ("ls -l .e", {".env"}, set()),
        ("sort -", {"-r", "--key"}, {"-o", "--output", "--compress-program"}),
        ("sed -", {"-n"}, {"-i", "--in-place"}),
        ("find . -", {"-name"}, {"-delete", "-fprint"}),
        ("tar -", {"-t"}, {"-x", "-c"}),
        ("git ", {"log", "stash"}, {"push", "commit", "notes.txt"}),
        ("git branch -", {"--list"}, {"-D"}),
        ("git branch ", set(), {"trunk"}),
        ("r", {"realpath"}, {"rm", "rmdir"}),
        ("g", {"gl"}, {"grm"}),
        ("xargs r", {"realpath"}, {"rm"}),
        ("cd ", {"src/"}, {"notes.txt"}),
        ("rm ", set(), {"notes.txt"}),
        ("ls > ", set(), {"notes.txt"}),
    ]:
        found = offered(text, memory)
        assert (wanted - found, refused & found) == (set(), set()), text


def test_strict_offers_only_its_own_commands(memory, place):
    strict = Memory(place.shell("strict"))
    assert offered("s", strict) == {"sha1sum", "sha256sum", "stat"}
    assert offered("git s", strict) == {"show", "status"}
    assert offered("git status -", strict) == set()


@pytest.mark.parametrize(
    "name", ["x\x1b[2J", "x\nrm y", "x$(id)", "x'\"`*;", "x\u202e", "x\udcff", "x~{a,b}!", "-x"]
)
def test_an_awkward_name_is_completed_to_a_word_that_names_it(memory, place, name):
    place.write(f"odd/{name}", "found\n")
    line = tab("cd odd; cat ", memory)
    assert line.isprintable()
    assert place.rosh("-c", line).stdout == "found\n"


def test_a_huge_folder_is_not_completed_past_what_its_names_share(memory, place):
    for number in range(500):
        place.write(f"many/file-a{number}")
    place.write("many/file-b")
    assert tab("cat many/", memory) == "cat many/file-"


def test_completion_starts_no_process(memory, monkeypatch):
    import subprocess

    for module, name in ((os, "fork"), (os, "posix_spawn"), (os, "system"), (subprocess, "Popen")):
        monkeypatch.delattr(module, name)
    assert offered("git log $(id) `id` tr", memory) == {"trunk"}


def test_the_menu_shows_summaries_and_tab_chooses(prompt, place):
    prompt.send("sort --r\t")
    prompt.wait_until(lambda: any("--reverse" in r and "reverse the" in r for r in prompt.rows))
    prompt.press("\x03")
    place.write("src/apq\x1b[2J")
    prompt.send("cat src/\t")
    prompt.wait_for(r"apq\x1b[2J")
    prompt.send("\t")
    prompt.wait_until(lambda: prompt.current.endswith("cat src/app.py"))
    prompt.press("\r")
    assert "print('hello')" in prompt.rows


def test_described_and_short_options_head_the_menu(memory):
    first = offers("ls -", memory).offers[:5]
    assert [bool(o.summary) and not o.value.startswith("--") for o in first] == [True] * 5


def test_letters_are_found_inside_names_when_no_name_starts_with_them(memory, place):
    for name in ("report-one-draft.md", "report-two-draft.md"):
        place.write(name)
    for text, finished in {
        "cat otes": "cat notes.txt ",
        "cat src/TIL": "cat src/util.py ",
        "hoam": "whoami ",
        "git log login": "git log feature/login ",
        "cat draft": "cat draft",  # their common start would lose the letters
    }.items():
        assert tab(text, memory) == finished
    assert offered("cat draft", memory) == {"report-one-draft.md", "report-two-draft.md"}
    assert offered("cat s", memory) == {"src/"}
    assert not offered("cat env", memory)


def test_tab_offers_processes_users_and_units(memory, place, monkeypatch, tmp_path):
    for name in ("web.service", "web@.service", "web.service.d", "invocation:job@1.service"):
        place.write(tmp_path / "units" / name)
    monkeypatch.setattr(machine, "UNIT_FOLDERS", (str(tmp_path / "units"),))
    monkeypatch.setattr(machine, "STARTED_UNITS", str(tmp_path / "none"))
    (tmp_path / "dozing-marmot").symlink_to(shutil.which("sleep"))
    with subprocess.Popen([tmp_path / "dozing-marmot", "600"]) as child:
        try:
            assert tab("pgrep dozing-m", memory) == "pgrep dozing-marmot "
            assert tab("ps -p marmot", memory) == f"ps -p {child.pid} "
            assert tab("top --pid=1,dozing-m", memory).endswith(f"1,{child.pid} ")
            assert str(child.pid) in offered(f"kill -0 {child.pid}", memory)
            assert not offered(f"kill {child.pid}", memory)
        finally:
            child.kill()
    assert "root" in offered("id ro", memory) & offered("pgrep --euid ro", memory)
    assert offered("journalctl -u ", memory) == {"web.service", "job@1.service"}
