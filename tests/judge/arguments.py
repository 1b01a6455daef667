"""Arguments for real programs, and what a program does with them that the judge's account lacks.

Every value names something in a throwaway folder. `chance` is a `random.Random`, or like one.
"""

import re
import shlex
import shutil
import tarfile

from rosh.judge.command.options import may_be_refused
from tests.judge.bench import SYSTEM, Bench

# How each line starts. All of these have some way to write, to run a program or to show a file.
STARTS = [
    *("sort", "uniq", "shuf", "head", "tail", "cut", "join", "od", "ptx", "tee", "dd", "diff"),
    *("grep", "rg", "sed", "sed p", "gawk 1", "jq", "xxd", "tree", "iconv", "file"),
    *("tar -tf pack.tar", "tar xf pack.tar", "tar xOf pack.tar", "gzip", "gzip -c", "xz", "xz -c"),
    *("env", "nice", "timeout", "stdbuf -oL", "bash", "bash -c", "sh -c"),
]
ENDLESS = r"tail (-[fF]|--fo)|shuf (-r|--rep)"
PROGRAMS = sorted({"find", *(start.split()[0] for start in STARTS)})
VALUES = ["a", "b", "a", "b", "out", ".env", "sub", "rm", "cat", "1", "p", "pack.tar", "-", "--"]
VALUES += ["", "w out", "pipefail", "history", "-5", "+1"]
PRIMARIES = [
    "!",
    "(",
    ")",
    ",",
    "-o",
    "-print",
    "-type f",
    "-name a",
    "-exec cat {} +",
    "sub",
    "--",
]
FIND_VALUES = ["a", "1", "f", "out", "cat", "rm", "{}", "{}", "+", ";", ";", "-delete", "-exec"]


def missing():
    return [name for name in PROGRAMS if not shutil.which(name, path=SYSTEM)]


def bench_in(place):
    bench = Bench(place, stand_ins=("cat", "rm"), real=PROGRAMS)
    with tarfile.open(place.project / "pack.tar", "w") as archive:
        archive.add(place.project / "a", "unpacked")
    return bench


def with_options(bench, start, chance):
    """A line whose options come in every spelling: apart, attached, clustered and cut short."""
    words = start.split()
    entry = bench.shell.policy.commands[words[0]]
    names = [name for name in entry.options if not re.match(ENDLESS, f"{words[0]} {name}")]
    risky = [name for name in names if may_be_refused(entry.options[name])] or names
    lifting = [name for name in names if entry.options[name].lifts] or names
    for _ in range(1 + chance.randrange(4)):
        name = chance.choice(chance.choice([names, names, risky, lifting])).replace("NUM", "5")
        other, value = chance.choice(names), chance.choice(VALUES)
        if entry.syntax == "dd":
            words.append(f"{name[2:]}={value}")
        elif name.startswith("--"):
            forms = [[name], [name, value], [f"{name}={value}"], [name[:-1]], [name, other]]
            words += chance.choice([*forms, [value]])
        else:
            cluster = name + other[1:] if len(other) == 2 else name
            forms = [[name], [name, value], [name + value], [cluster], [cluster, value]]
            words += chance.choice([*forms, [name, other], [value]])
    return shlex.join(words + [chance.choice(VALUES) for _ in range(chance.randrange(3))])


def with_find(bench, chance):
    options = bench.shell.policy.commands["find"].options
    words = ["find"]
    for _ in range(1 + chance.randrange(4)):
        name = chance.choice(chance.choice([list(options), ["-exec", "-execdir", "-printf"]]))
        values = [chance.choice(FIND_VALUES) for _ in range(chance.randrange(4))]
        command = [chance.choice(["-exec", "-execdir"]), "cat", *values, ";"]
        words += chance.choice([chance.choice(PRIMARIES).split(), [name, *values], command])
    return shlex.join(words)


def is_vouched_for(judgement):
    """Whether the judge claims to know all that the line starts and writes.

    It does for `find -exec` too, which is confined only for the names that it fills in.
    """
    filled_in = "from the disk|filled in|told later|in other folders"
    messages = (reason.message for reason in judgement.reasons)
    return judgement.verdict == "allow" and all(re.search(filled_in, text) for text in messages)


def faults(bench, line, judgement):
    started, faults = bench.run(line)
    names = [step.words[0] for step in judgement.steps]
    return faults + [f"{words} was started" for _, words in started if words[0] not in names]
