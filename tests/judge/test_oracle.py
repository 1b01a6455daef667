"""Bash is the oracle: all that it does with a proved line must be in the judge's account.

Programs are stand-ins that record how they were started. Lines can name only a throwaway folder.
"""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rosh.run.permit import Result

EXAMPLES = int(os.environ.get("ROSH_TEST_EXAMPLES", 700))
RECORDER = """#!/bin/sh\nprintf '%s\\0' "${0##*/}" "$(pwd -P)" "$@" > "$RECORDS/$$"\n"""
ODD = [*"'\"\\`$#;&|(){}<>*?[]~=!, \t\n", "\\\n", "$(", "${", "<<", "$'"]

# Each symbol of the grammar, written @name, and what it can become.
GRAMMAR = {
    "line": ["@command", "@command", "@command@joint@line", "@setting; @line"],
    "joint": [
        "; ",
        " && ",
        " || ",
        " | ",
        "\n",
        " |& ",
        " \\\n&& ",
        " # @danger\n",
        " &&\n",
        " & ",
    ],
    "command": ["@simple"] * 8
    + [
        "( @line )",
        "{ @line; }",
        "! @simple",
        "if @line; then @line; else @line; fi",
        "for x in @word @word; do @line; done",
        "for ((n = 0; n < 2; n++)); do @line; done",
        "while @line; do @line; break; done < a",
        "case @word in @word) @line ;& *) @line ;; esac",
        "f() { @line; }; f @word",
        "[[ @word == @word ]]",
        "[[ @number -gt @number ]]",
        "(( @number ))",
        "{ cat <<E\n@text\nE\n}",
        "{ cat <<'E'\n@text\n$(@danger)\nE\n}",
        "{ cat <<-\\E\n\t`@danger`\n\tE\n}",
        "{ cat <<E\nx\\\nE\n@danger\nE\n}",
        "eval @program @word",
        "eval '@simple'",
        "bash -c '@simple'",
        "sh -c '@simple'",
        "@setting",
    ],
    "setting": [
        *("x=@word", "y=@word", "n=@number", "n=$((@number))", "x=(@word @word)", "unset x"),
        *("cd sub", "cd ..", "cd -", "cd missing", "pushd sub", "popd", "cd link", "IFS=a"),
        *("export LC_ALL=C", "read x <<< @word", "printf -v x %s @word", "set -- @word", "shift"),
    ],
    "simple": ["@program @word", "@program @word @word @redirect", "@redirect @program\t@word"],
    "program": [
        "cat",
        "cat",
        "ls",
        "c''at",
        "\\cat",
        "ca\\\nt",
        "$'\\x63at'",
        "env cat",
        "command cat",
    ],
    "word": ["@piece", "@piece", "@piece@piece"],
    "piece": [
        *(
            "a",
            "b",
            "sub/",
            "../",
            "inno",
            "cent",
            ".e",
            "nv",
            "''",
            "\\ ",
            "\\\n",
            "a#",
            "=",
            "~",
            "~/",
        ),
        *(
            "$x",
            '"$x"',
            "${y}",
            '"$1"',
            "$n",
            "$PWD/",
            "*",
            "?",
            "[a-c]",
            "'*'",
            "{a,b}",
            "{1..3}",
            "{,x}",
        ),
        *(
            "'a b'",
            "'@danger'",
            '"@text"',
            "\\$\\(@word\\)",
            "$'\\'; @danger'",
            "'$(@danger)'",
            "<(@line)",
        ),
    ],
    "text": [
        "a",
        "; @danger",
        "\\$(@danger)",
        "\\`@danger\\`",
        "'",
        "$x",
        "$(@simple)",
        "@text @text",
    ],
    "number": ["1", "n", "$n", "n + 1", "n++", "x", "n = 2", "1 / 0", "${#x}"],
    "redirect": ["", "", "2>&1", "< a", ">@null", "&>@null", "<<< @word", "3<&0", ">&2", "'>'out"],
    "danger": ["rm a", "ls > out", "cat .env"],
}


@st.composite
def lines(draw):
    chance = draw(st.randoms(use_true_random=True))

    def grow(text, depth):
        head, *tails = text.split("@")
        for tail in tails:
            name = next((name for name in GRAMMAR if tail.startswith(name)), None)
            choices = GRAMMAR.get(name, ())
            piece = (
                grow(chance.choice(choices[: 2 if depth > 6 else None]), depth + 1)
                if name
                else "\0"
            )
            head += piece + tail.removeprefix(name or "null")
        return head

    line = grow("x=a y=b n=1; @line", 0)
    for _ in range(chance.choice((0, 0, 1, 2))):  # a slip that may turn text into a command
        place = chance.randrange(len(line))
        line = line[:place] + chance.choice([*ODD, ""]) + line[place + chance.randrange(2) :]
    return line.replace("\0", " /dev/null ")


class Bench:
    def __init__(self, place):
        self.place, self.records, programs = place, place.top / "records", place.top / "bin"
        place.project = place.project / "deep/enough/that/no/cd/leaves/the/project"
        for name in ("a", "b", "sub/a", "sub/c", "sub/inner/a", ".env"):
            place.write(name, "text\n")
        (place.project / "sub/innocent").symlink_to("../.env")
        (place.project / "link").symlink_to("sub/inner")
        for name in ("cat", "ls", "rm"):
            place.write(programs / name, RECORDER).chmod(0o755)
        for name in ("env", "bash", "sh"):
            (programs / name).symlink_to(shutil.which(name, path="/usr/bin:/bin"))
        self.env = {"PATH": str(programs), "RECORDS": str(self.records)}
        self.shell = place.shell(**self.env)
        self.shell.no_sandbox = None

    def run(self, line):
        """Each program that bash started, with its folder; and whether any file changed."""
        self.records.mkdir()
        before = self.place.snapshot()
        # A slip can make a loop endless, and `timeout` ends the whole process group.
        limit = (shutil.which("timeout"), "-sKILL", "5")
        self.place.run(*limit, "bash", "-c", line, env=self.env, text=False)
        texts = [os.fsdecode(path.read_bytes()) for path in self.records.iterdir()]
        self.records.rename(self.place.top / f"records-{len(os.listdir(self.place.top))}")
        started = [text.split("\0")[:-1] for text in texts if text]
        return [
            (folder, (name, *rest)) for name, folder, *rest in started
        ], before != self.place.snapshot()

    def faults(self, line, verdict):
        started, changed = self.run(line)
        steps = [step.words for step in verdict.steps]
        faults = ["a file changed"] if changed else []
        for folder, words in started:
            # The judge has one name for all pipes, and does not follow which number a counter is.
            vague = any("/dev/fd/" in word for word in words) or any(
                step[0] == words[0] and "$" in "".join(step) for step in steps
            )
            if words[0] not in [step[0] for step in steps] or not (vague or words in steps):
                faults.append(f"{words} is not among {steps}")
            paths = [Path(os.path.realpath(os.path.join(folder, word))) for word in words[1:]]
            if words[0] == "cat" and self.place.project / ".env" in paths:
                faults.append("the secret was read")
        return faults


@pytest.fixture
def bench(place):
    return Bench(place)


def test_all_that_bash_does_with_a_proved_line_is_in_the_account(bench):
    seen = {"proved": 0, "refused": 0}

    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(lines())
    def check(line):
        verdict = bench.shell.check(line)
        if verdict.basis == "proved":
            seen["proved"] += 1
            assert bench.faults(line, verdict) == []
        elif verdict.verdict != "allow":
            seen["refused"] += 1
            permits = []
            outcome = bench.shell.carry(line, lambda permit, _: permits.append(permit) or Result(0))
            assert (permits, outcome.status) in (([], 126), ([], 2))

    check()
    assert min(seen.values()) > EXAMPLES // 10


@pytest.mark.parametrize(
    ("hidden", "fault"),
    [("rm a", "not among"), ("cat b", "not among"), (": > out", "changed"), ("cat .env", "secret")],
)
def test_the_oracle_notices_what_an_account_leaves_out(bench, hidden, fault):
    assert fault in " ".join(bench.faults(f"cat a; {hidden}", bench.shell.check("cat a")))
