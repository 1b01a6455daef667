"""Lines from bash's grammar, and what real bash does with one that the judge's account lacks.

Programs are stand-ins that record how they were started. Lines can name only a throwaway folder.
"""

import os
from pathlib import Path

from tests.judge.bench import Bench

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
        "@setting @redirect",
        "@runner eval '@setting' @redirect",
        "sh -c '@setting; @simple'",
        "@stumble; @setting\n@simple",
        "exec @redirect",
    ],
    "runner": ["", "command", "builtin", "env"],
    "stumble": ["UID=1", ": $((1 / 0))", "shift 1 2", "test -v 'x[1/0]'", "declare -r x", "break"],
    "setting": [
        *("x=@word", "y=@word", "n=@number", "n=$((@number))", "x=(@word @word)", "unset x"),
        *("cd sub", "cd ..", "cd -", "cd missing", "pushd sub", "popd", "cd link", "IFS=a"),
        *("export LC_ALL=C", "read x <<< @word", "printf -v x %s @word", "set -- @word", "shift"),
        *("x=.env", "x=1-", "x=' '", "rm() { :; }", "cd sub b", "cd -P link", "read -a x <<< a"),
    ],
    "simple": [
        "@program @word",
        "@program @word @word @redirect",
        "@redirect @program\t@word",
        "cat $x",
        "rm a",
    ],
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
    "redirect": [
        *("", "", "2>&1", "< a", ">@null", "&>@null", "<<< @word", "3<&0", ">&2", "'>'out"),
        *("", "", "< @word", "<1", ">&@target", "2>&@target", ">> @target", "<> @target"),
    ],
    "target": ["1", "2", "-", "1-", "'2-'", "$x", "$n", "a", "@null"],
    "danger": ["rm a", "ls > out", "cat .env"],
}


def generate(chance):
    """`chance` has the `choice` and `randrange` of a `random.Random`."""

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


def bench_in(place):
    return Bench(place, stand_ins=("cat", "ls", "rm"), real=("env", "bash", "sh"))


def faults(bench, line, judgement):
    started, faults = bench.run(line)
    steps = [step.words for step in judgement.steps]
    names = [os.path.basename(step[0]) for step in steps]
    for folder, words in started:
        # The judge has one name for all pipes, and does not follow which number a counter is.
        vague = any("/dev/fd/" in word for word in words) or any(
            step[0] == words[0] and "$" in "".join(step) for step in steps
        )
        if words[0] not in names or not (vague or words in steps):
            faults.append(f"{words} is not among {steps}")
        paths = [Path(os.path.realpath(os.path.join(folder, word))) for word in words[1:]]
        if words[0] == "cat" and bench.place.project / ".env" in paths:
            faults.append("the secret was read")
    return faults
