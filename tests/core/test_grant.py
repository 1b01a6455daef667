"""What the kernel is told to hide, and what a line may do without it."""

import pytest

from rosh.base.call import State
from rosh.base.errors import RunError
from rosh.core import grant
from rosh.core.decide import decide
from rosh.core.environment import vetted
from rosh.core.rewrite import with_options
from rosh.judge.files.disk import Disk
from rosh.session import Session


@pytest.fixture
def repository(place):
    place.write("app.py", "KEY = read()\n")
    place.write(".env", "KEY=old\n")
    place.git("init", "-q")
    place.git("add", ".")
    place.git("commit", "-qm", "Start")
    for name in (".env", "deep/prod.env", place.home / ".aws/credentials"):
        place.write(name, "KEY=hidden-value\n")
    return place


@pytest.mark.parametrize(
    "line",
    [
        "cat $(echo .env) $(echo deep/*)",
        "cat $(echo ~/.aws/credentials)",
        "cat < $(echo .env)",
        "find . -type f -exec cat {} +",
        "git ls-files | xargs cat",
        "git status; cat $(echo .env)",
        "git status; diff -rN . /usr/share/nonesuch",
        "git diff --no-index deep /usr/share/nonesuch",
        "cd ~; git diff .aws/.. ../data_home",
        "cd ..; git diff project data_home",
        "ls $(echo '-l') $(cat $(echo .env))",
        "sh -c 'grep -r KEY . ~'",
    ],
)
def test_a_secret_that_the_judge_cannot_see_coming_is_hidden_by_the_kernel(repository, line):
    result = repository.rosh("-c", line, errors="replace")
    assert result.returncode != 126
    assert "hidden-value" not in result.stdout + result.stderr


@pytest.mark.parametrize(
    "search",
    ["grep -r KEY .", "grep -r --include='*' KEY -- .", "grep KEY . -r", "timeout 9 grep -r KEY ."],
)
def test_a_search_skips_secrets_and_still_succeeds(repository, search):
    result = repository.rosh("-c", f"{search} && echo done")
    note = "rosh: note: 2 secret files were left out of the search: .env, deep/prod.env\n"
    assert (result.stdout, result.stderr) == ("./app.py:KEY = read()\ndone\n", note)


@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_git_works_where_it_tracks_a_modified_secret_and_changes_nothing(repository, sandbox):
    (repository.project / "app.py").touch()  # makes plain git refresh its index
    before = repository.snapshot()
    result = repository.rosh(
        "-c", "git status -suno; git diff --stat", env={"ROSH_SANDBOX": sandbox}
    )
    assert (result.returncode, result.stderr, repository.snapshot()) == (0, "", before)
    assert result.stdout.startswith(" M .env\n .env | 2 +-")


def test_git_with_a_computed_argument_still_reads_what_it_tracks(repository):
    result = repository.rosh("-c", "git diff --stat $(git rev-parse HEAD)")
    assert (result.returncode, result.stderr) == (0, "")


def test_without_a_sandbox_proved_lines_run_and_confined_ones_say_why_not(place):
    off = {"ROSH_SANDBOX": "off"}
    assert place.rosh("-c", "echo a | sort", env=off).stdout == "a\n"
    refused = place.rosh("-c", "echo a | xargs ls", env=off)
    assert refused.returncode == 126
    assert "needs the kernel sandbox" in refused.stderr


def test_the_second_parser_must_agree_where_the_kernel_is_absent_or_the_policy_asks(place):
    line = "case a in a) echo yes ;; esac"  # bashlex has no `case`
    both = place.write("both.toml", 'extends = "readonly"\nparser = "both"\n')
    assert place.rosh("-c", line).stdout == "yes\n"
    assert "second parser" in place.rosh("-c", line, env={"ROSH_SANDBOX": "off"}).stderr
    assert "second parser" in place.rosh("--policy", both, "-c", line).stderr


def test_a_required_sandbox_that_is_missing_stops_every_line(place):
    shell = place.shell(ROSH_SANDBOX="required")
    shell.assume(no_sandbox="this kernel has no Landlock")
    assert "required" in shell.check("ls").reasons[0].message


def test_a_reported_state_keeps_only_what_a_line_could_have_set(place):
    values = dict.fromkeys(["PATH", "LD_PRELOAD", "NODE_OPTIONS", "LC_ALL", "name", "a b"], "x")
    forged = State("/", (), values, frozenset({"NODE_OPTIONS", "LC_ALL"}), {"BASH_CMDS": ("x",)}, 0)
    state = vetted(forged, place.shell().policy)
    assert (set(state.variables), state.exported, state.arrays) == (
        {"LC_ALL", "name"},
        {"LC_ALL"},
        {},
    )


def test_an_overlay_covers_the_caches_that_variables_name(place, monkeypatch):
    monkeypatch.setattr("rosh.run.overlay.obstacle", lambda *_: None)
    shell = place.shell("dev", GOPATH="/one:/two", GOCACHE="off")
    caches = grant.allowed(shell.decide("go test")).restrictions.caches
    assert {"/one", "/two", f"{place.home}/.cargo"} <= set(caches)
    assert "off" not in caches


def test_a_line_runs_in_the_folder_where_it_was_judged(place, capfd):
    assert place.shell().carry("pwd").ran
    assert capfd.readouterr().out == f"{place.project}\n"


def test_only_a_decision_that_allows_or_asks_becomes_a_permit(place):
    shell = place.shell()
    with pytest.raises(AttributeError):
        grant.allowed(shell.preview("ls"))
    with pytest.raises(ValueError, match="searched"):
        decide("ls", shell.context, Disk(walk=False))
    with pytest.raises(ValueError, match="allows"):
        grant.allowed(shell.decide("rm a"))
    with pytest.raises(ValueError, match="approved"):
        grant.approved(shell.decide("sudo ls"))


def test_options_are_added_to_a_line_only_as_words_of_their_own():
    assert (
        with_options("grep -r a | wc", {7: {"--exclude=.env"}}) == "grep -r --exclude=.env a | wc"
    )
    for place, options in ((8, "-x"), (4, "; rm a"), (4, "'")):
        with pytest.raises(RunError):
            with_options("grep 'a b'", {place: {options}})


def test_clearing_a_brokered_line_leaves_its_decision_as_it_was(place):
    session = Session(place.env, str(place.project), "dev")
    decision = session.decide("curl http://127.0.0.1:9/")
    assert session.clear(decision).permit.text != decision.text  # it starts through the broker
    assert decision.judgement.needs.insertions == {}
