"""The catalogue against the programs that are installed: their --help, and their examples."""

import gzip
import os
import re
import shlex
import shutil
import subprocess
import tarfile
import warnings
import zipfile

import pytest

from rosh.policy import load, manuals
from rosh.run import sandbox

PATH = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
COMMANDS = load("readonly", {"HOME": "/nonexistent"}, "/").commands
INSTALLED = [name for name in COMMANDS if shutil.which(name, path=PATH)]

COMPLAINT = re.compile(
    r"(?:unrecogni[sz]ed|unknown|invalid|illegal|no such) (?:option|predicate|switch|flag)"
    r"|wasn't expected|unexpected argument|unrecognized arguments|requires an argument",
    re.IGNORECASE,
)
NOT_RUN = re.compile(r"rosh: (?!note: )")
TRIED_TO_WRITE = "rosh: note: the line tried to write"
# Examples that never end by themselves.
ENDLESS = re.compile(
    r"^watch |^(?:tail|journalctl) (?:.* )?(?:-\w*[fF]|--follow)\b"
    r"|^(?:htop|btop|nmon|ncdu|most|tload)\b(?!.* (?:-V|--version|--sort-key=help|-o -)(?: |$))"
)
# Examples for a later release than Debian 12's.
TOO_NEW = {"sshd -G"}
# Where a --help misleads: it leaves out an option's value, shows an operand as if it were one,
# or has text that looks like an option.
MISLEADING = {
    "ack": "--thpppt --bar --cathy",
    "ag": "--color-line-number --color-match --color-path --file-search-regex",
    "arp": "--device --protocol",
    "cabextract": "--filter --encoding",
    "cloc": "--diff-list-files --count-and-diff --diff --by-percent",
    "cut": "-M",
    "diff": "--GTYPE-group-format --LTYPE-line-format",
    "dos2unix": "--convmode",
    "dpkg": "--listfiles --search --compare-versions",
    "dpkg-deb": "--contents --ctrl-tarfile --fsys-tarfile --info --show --field",
    "dpkg-divert": "--listpackage --truename",
    "dpkg-query": "--listfiles --search --control-list --control-show --control-path",
    "exa": "--time-style",
    "file": "--parameter",
    "numfmt": "-M",
    "pkgconf": "--atleast-version --exact-version --max-version",
    "sensors": "--config-file",
    "sfdisk": "--dump --json",
    "shasum": "--algorithm",
    "ss": "--net",
    "units": "--digits --file --history --log --locale --output-format --units",
    "unix2dos": "--convmode",
}


def compare(entry, text):
    """The options that the entry lacks, and the long ones whose value it gets wrong."""
    unknown, wrong = [], []
    for name, value in manuals.values(text).items():
        spec = entry.options.get(name)
        if not spec and entry.syntax == "words":
            spec = entry.options.get(name[1:]) or entry.options.get("-" + name)
        if name in MISLEADING.get(entry.name, "").split():
            continue
        if not spec:
            unknown.append(name)
        elif name.startswith("--") and not spec.refuse:
            takes = bool(spec.roles) and not spec.optional
            if (value == "required" and not spec.roles) or (value == "none" and takes):
                wrong.append(name)
    return unknown, wrong


def family(entry):
    yield entry
    for inner in {inner.name: inner for inner in entry.subcommands.values()}.values():
        yield from family(inner)


def reaches_out(entry):
    """Whether any form of it is given sockets or the network. Such programs are never run."""
    return any(
        set(part.opens) & {"network", "unix"}
        for member in family(entry)
        for part in (member, *member.options.values())
    )


def has_manual(name):
    entry = COMMANDS[name]
    # A program that may only say its version is as good as refused.
    lifting = [" ".join(option.names) for option in entry.options.values() if option.lifts]
    usable = not entry.refuse or any(not re.search("version|help", names) for names in lifting)
    # `awk` is a link to one of several programs, which have entries of their own.
    target = os.path.basename(os.path.realpath(shutil.which(name, path=PATH)))
    linked = target != name and target in INSTALLED
    return usable and not (entry.builtin or entry.syntax == "none" or linked or reaches_out(entry))


def examples(name):
    lines = [line for member in family(COMMANDS[name]) for line in member.allows]
    lines = [line for line in lines if line not in TOO_NEW]
    return [] if reaches_out(COMMANDS[name]) else [x for x in lines if not ENDLESS.search(x)]


@pytest.fixture
def confined(place, need):
    need(not sandbox.obstacle(), "a kernel sandbox")
    place.env |= {"PATH": PATH, "ROSH_SANDBOX": "required", "TERM": "dumb"}
    return place


@pytest.fixture
def project(confined):
    """The files that examples like to name, in a repository."""
    for name, text in {
        "README.md": "# Example\n\nTODO: more\n",
        "src/app.py": "def main():\n    return 1  # TODO\n",
        "data.txt": "a 1\nb 2\nc 3\n",
        "data.csv": "a,1\nb,2\n",
        "data.json": '{"name": "example", "deps": {"one": 1}}\n',
    }.items():
        confined.write(name, text)
    (confined.project / "app.log.gz").write_bytes(gzip.compress(b"ERROR one\n"))
    with tarfile.open(confined.project / "src.tar.gz", "w:gz") as archive:
        archive.add(confined.project / "src", "src")
    with zipfile.ZipFile(confined.project / "src.zip", "w") as archive:
        archive.writestr("README.md", "# Example\n")
    confined.git("init", "-b", "main")
    confined.git("add", ".")
    confined.git("commit", "-m", "Start")
    return confined


def help_of(place, name):
    # The rule lets --help run even where the entry does not list it; the kernel still confines it.
    policy = place.write(place.top / "help.toml", 'extends = "readonly"\n[rules]\n"*" = "allow"\n')
    done = place.rosh("--policy", policy, "-c", f"{shlex.quote(name)} --help", errors="replace")
    assert not NOT_RUN.match(done.stderr), done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("name", [name for name in INSTALLED if has_manual(name)])
def test_an_entry_agrees_with_its_programs_help(confined, name):
    unknown, wrong = compare(COMMANDS[name], help_of(confined, name))
    if unknown:
        # Versions differ, and an unknown option only makes a line confined.
        warnings.warn(f"{name}'s entry does not know {' '.join(unknown)}", stacklevel=1)
    assert wrong == []


def test_the_comparison_catches_a_missing_option_and_a_wrong_value(confined):
    entry, text = COMMANDS["sort"], help_of(confined, "sort")
    options = dict(entry.options)
    del options["--stable"], options["-z"]
    options["--key"] = options["--key"]._replace(roles=())
    options["--reverse"] = options["--reverse"]._replace(roles=("TEXT",))
    unknown, wrong = compare(entry._replace(options=options), text)
    assert set(unknown) - set(compare(entry, text)[0]) == {"--stable", "-z"}
    assert set(wrong) == {"--key", "--reverse"}


def faults(place, line):
    before = place.snapshot()
    try:
        done = place.rosh("-c", line, errors="replace", timeout=60)
    except subprocess.TimeoutExpired:
        yield f"{line}: did not end"
        return
    if NOT_RUN.match(done.stderr) or COMPLAINT.search(done.stderr):
        yield f"{line}: {done.stderr[:300]}"
    if done.stderr.startswith(TRIED_TO_WRITE) and place.shell().check(line).basis == "proved":
        yield f"{line}: is proved, but {done.stderr[:300]}"
    if place.snapshot() != before:
        yield f"{line}: changed a file"


@pytest.mark.parametrize("name", [name for name in INSTALLED if examples(name)])
def test_the_real_program_accepts_its_examples_and_changes_nothing(project, name):
    assert [fault for line in examples(name) for fault in faults(project, line)] == []


def test_an_example_with_an_option_that_the_program_lacks_is_caught(project):
    assert "unrecognized option" in "".join(faults(project, "sort --no-such-thing data.txt"))
