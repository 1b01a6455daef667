import tomllib

import pytest

from rosh.base.errors import UsageError
from rosh.ctl import new_entry
from rosh.policy import drafting
from rosh.run import sandbox

TOOL = """#!/bin/sh
touch "$HOME/escaped" 2>/dev/null
[ "$1" = show ] && { echo '  -n, --count <N>  how many'; exit; }
printf '\\033[1mUsage:\\033[0m tally [OPTIONS] COMMAND\\n'
cat <<'END'
Counts "things" in files.

Commands:
  show, s   Print the counts
  purge     Forget the counts

Options:
  -c, --config FILE    read the settings here
  -o, --output=FILE    write the result here
      --color[=WHEN]   use colours
  -i, --in-place
          Change the files themselves
END
"""


@pytest.fixture
def tool(place, need):
    need(not sandbox.obstacle(), "a kernel sandbox")
    place.env["PATH"] += f":{place.top}/bin"

    def install(text=TOOL):
        place.write(place.top / "bin/tally", text).chmod(0o755)

    return install


def test_a_drafted_entry_is_in_force_at_once_and_confined(place, tool):
    tool()
    place.write(place.config / "policy.toml", '# mine\nformat = 1\n[rules]\n"zap *" = "deny"\n')
    done = place.roshctl("policy", "new", "tally")
    assert done.returncode == 0 and "--output, --in-place, purge" in done.stdout, done
    assert not (place.home / "escaped").exists()
    assert "# mine" in (place.config / "policy.toml").read_text()
    entry = tomllib.loads((place.config / "commands/tally.toml").read_text())
    assert entry["summary"] == 'counts "things" in files'
    assert entry["options"]["--color[=TEXT]"] == "use colours"
    assert entry["subcommands"]["show"]["options"] == {"-n --count=TEXT": "how many"}
    shell = place.shell()
    assert shell.check("tally -c a.conf s -n 3 a.txt").basis == "confined"
    for line in ("tally purge", "tally -i show", "tally -o out show", "tally -c .env show"):
        assert shell.check(line).verdict == "ask", line
    assert place.roshctl("policy", "test", "--command", "tally").returncode == 0
    assert place.shell("dev").check("tally purge").verdict == "ask"


GO_HELP = """Usage of tally:
  -config string
    \tpath to the settings
  -n int
    \tnumber of rows
  -out string
    \twrite the result to this file
  -verbose
    \tsay more
"""
ARGPARSE_HELP = """usage: tally [-h] {count,wipe,show} ...

tally counts things in files.

positional arguments:
  {count,wipe,show}
    show             print the counts

options:
  -V, --version  print the version
  -?, --help     print this help
"""


def test_options_of_one_dash_are_drafted_as_whole_words():
    entry = tomllib.loads(drafting.entry_text("tally", GO_HELP, {}))
    assert entry["syntax"] == "words"
    assert list(entry["options"]) == ["-config=FILE", "-n=TEXT", "-out=OUTPUT", "-verbose"]


def test_a_subcommand_that_only_the_usage_names_is_drafted():
    entry = tomllib.loads(drafting.entry_text("tally", ARGPARSE_HELP, {}))
    refused = {name: "refuse" in table for name, table in entry["subcommands"].items()}
    assert refused == {"show": False, "count": False, "wipe": True}
    assert entry["summary"] == "counts things in files"
    assert entry["options"] == {"-V --version": "print the version", "-? --help": "print this help"}


def test_an_existing_file_is_never_replaced(place, tool):
    tool()
    mine = place.write(place.config / "commands/tally.toml", 'summary = "mine"\n')
    for message in ("already exists", "described already"):
        done = place.roshctl("policy", "new", "tally")
        assert done.returncode == 2 and message in done.stderr
    assert mine.read_text() == 'summary = "mine"\n'


@pytest.mark.parametrize(
    ("name", "env", "message"),
    [
        ("../tally", {}, "not a program's name"),
        ("absent", {}, "not in PATH"),
        ("pg_isready", {}, "roshctl policy use postgres"),
        ("tally", {}, "it printed: no idea"),
        ("tally", {"ROSH_SANDBOX": "off"}, "kernel sandbox"),
    ],
)
def test_nothing_is_saved_without_a_help_text(place, tool, name, env, message):
    tool("#!/bin/sh\necho no idea\n")
    done = place.roshctl("policy", "new", name, env=env)
    assert done.returncode == 2 and message in done.stderr
    assert not place.config.exists()


def test_a_help_that_never_ends_is_stopped(place, tool, monkeypatch):
    tool("#!/bin/sh\nsleep 30\n")
    monkeypatch.setattr(new_entry, "SECONDS", 1)
    with pytest.raises(UsageError, match="did not finish"):
        new_entry.draft("tally", place.env, str(place.project))
