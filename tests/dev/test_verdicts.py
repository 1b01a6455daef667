"""`dev` beside `readonly`: what it adds always has an overlay or is curl, and it loses nothing."""

import itertools
import re
from pathlib import Path

import pytest

from rosh.base.errors import PolicyError


@pytest.fixture
def shells(place, monkeypatch):
    monkeypatch.setattr("rosh.run.overlay.obstacle", lambda *_: None)
    monkeypatch.setattr("rosh.run.sandbox.obstacle", lambda: None)
    return place.shell("readonly"), place.shell("dev")


def entries(commands):
    for entry in {entry.name: entry for entry in commands.values()}.values():
        yield entry
        yield from entries(entry.subcommands)


def opened(shell, line):
    """What an allowed line opens, or None if it is refused."""
    judgement = shell.check(line)
    return None if judgement.refusals else judgement.needs.openings


def test_what_readonly_allows_needs_no_more_under_dev(shells):
    readonly, dev = shells
    lines = [line for entry in entries(readonly.policy.commands) for line in entry.allows]
    assert len(lines) > 500
    differing = [line for line in lines if opened(dev, line) != opened(readonly, line)]
    assert differing == []


def test_what_only_dev_allows_runs_in_an_overlay(shells):
    readonly, dev = shells
    lines = [line for entry in entries(readonly.policy.commands) for line in entry.refuses]
    for entry in entries(dev.policy.commands):
        lines += [entry.name, f"{entry.name} x", f"echo x | {entry.name} -"]
    for shell, count in itertools.product(["bash", "sh"], [1, 2, 3]):
        for options in itertools.permutations(["-c", "+n", "-i", "-s", "--version"], count):
            lines.append(f"{shell} {' '.join(options)} 'rm x'")
    added = {line: opened(dev, line) for line in lines if opened(readonly, line) is None}
    assert len(added) > 500
    harmless = [None, {"overlay"}]
    odd = [line for line, opens in added.items() if opens not in harmless and "curl" not in line]
    assert odd == []


def test_a_syntax_check_that_an_interactive_shell_may_ignore_is_never_proved(shells):
    assert shells[1].check("bash -n script.sh").basis == "proved"
    assert shells[1].check("bash -i -c -n 'rm x'").basis != "proved"


def test_a_policy_of_ones_own_can_give_another_program_an_overlay(shells, place):
    entry = 'summary = "runs recipes"\nrefuse = "runs code"\nopens = ["overlay"]\n'
    own = place.write("own.toml", f'extends = "readonly"\n[commands.a-runner]\n{entry}')
    assert opened(shells[0], "a-runner test") is None
    assert opened(place.shell(str(own)), "a-runner test") == {"overlay"}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('[hosts]\n"https://example.test" = "deny"', "without scheme or port"),
        ('[hosts]\n"example.test:8080" = "deny"', "without scheme or port"),
        ('[hosts]\n"10.0.0.0/33" = "deny"', "10.0.0.0/33"),
        ('[hosts]\n"bücher.test" = "deny"', "ASCII"),
        ('overlay = ["build"]', "must start with /"),
        ('overlay = ["$CACHE/tool"]', "must start with /"),
    ],
)
def test_a_host_or_a_folder_that_could_never_match_is_an_error(place, text, named):
    with pytest.raises(PolicyError, match=rf"own.toml:\d: .*{named}"):
        place.shell(str(place.write("own.toml", f'extends = "dev"\n{text}\n')))


def test_the_manuals_examples_do_what_it_says(shells, place):
    manual = (Path(__file__).parents[2] / "docs/dev.md").read_text()
    tools, hosts = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    shell = place.shell(str(place.write("tools.toml", tools)))
    assert (opened(shell, "stack test"), opened(shell, "stack upload")) == ({"overlay"}, None)
    shell = place.shell(str(place.write("hosts.toml", hosts)))
    lines = ["curl -L docs.python.org", "curl example.test", "curl 10.1.2.3"]
    assert [shell.check(line).verdict for line in lines] == ["allow", "ask", "deny"]
