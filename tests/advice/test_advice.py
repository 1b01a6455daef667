"""A refusal tells the truth, and its advice works when it is followed."""

import json
import re

import pytest

from rosh.advice import wording
from rosh.run import overlay
from tests.conftest import BIN


@pytest.fixture
def project(place, need):
    need(not overlay.obstacle(place.env["PATH"]), "an overlay")
    place.git("init", "-q")
    place.write(".env", "A=1\n")
    place.write("app.py", "print('hello')\n")
    place.write(place.top / "bin/frob", "#!/bin/sh\necho frobbed\n").chmod(0o755)
    place.env["PATH"] += f":{place.top}/bin:{BIN}"
    yield place
    place.roshctl("draft", "discard", "--all")


def advice(place, line, **env):
    return json.loads(place.roshctl("check", "--json", "--advise", line, env=env).stdout)["advice"]


@pytest.mark.parametrize(
    ("line", "command", "output"),
    [
        ("frob -x", "roshctl policy allow 'frob *'", "frobbed\n"),
        ("python3 app.py", "roshctl policy use dev", "hello\n"),
        ("sed -i s/hello/bye/ app.py && cat app.py", "roshctl policy use draft", "print('bye')\n"),
        ("cat .env", "roshctl policy allow --path '{}/.env'", "A=1\n"),
        ("docker ps", "roshctl policy use docker", None),
        ("gh pr list | python3 app.py", "roshctl policy use dev gh", None),
        ("git push", "roshctl policy allow --unconfined 'git push *'", None),
        ("gh pr create -t x", "roshctl policy allow --unconfined 'gh pr create *'", None),
        ("wget localhost/a", "roshctl policy allow --unconfined 'wget localhost/a *'", None),
        ("pkill -x frob", "roshctl policy allow --unconfined 'pkill -x frob *'", None),
    ],
)
def test_the_advice_is_the_narrowest_change_and_it_works(project, line, command, output):
    assert advice(project, line) == command.format(project.project)
    project.run("bash", "-c", command.format(project.project), check=True)
    assert project.shell().check(line).verdict == "allow"
    if output:  # the others would reach a service, and are only judged
        assert project.rosh("-c", line).stdout == output


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("ip address", "roshctl policy allow 'ip address *'"),
        ("docker ps", "roshctl policy use strict docker && roshctl policy allow 'docker *'"),
        ("git fetch", "roshctl policy allow --unconfined 'git fetch *'"),
    ],
)
def test_under_strict_no_client_is_advised_to_run_cut_off_from_its_service(project, line, command):
    project.roshctl("policy", "use", "strict")
    assert advice(project, line) == command


def test_a_draft_is_not_advised_for_a_file_that_it_cannot_hold(project):
    assert advice(project, "ls > /tmp/list") == "roshctl policy use draft"
    assert advice(project, "ls > /srv/list") is None


def test_use_names_what_it_drops(place):
    place.roshctl("policy", "use", "dev", "gh")
    said = place.roshctl("policy", "use", "docker", "gh").stdout
    assert "No longer in use: dev" in said and "roshctl policy use dev gh docker" in said


def test_advice_keeps_what_a_person_has_chosen_before(project):
    project.write(project.config / "mine.toml")
    text = '\ufeff# mine\r\nextends = ["docker", "mine.toml"]\r\n[rules]\r\n"tac *" = "deny"\r\n'
    path = project.config / "policy.toml"
    path.write_bytes(text.encode())
    project.run("bash", "-c", advice(project, "python3 app.py"), check=True)
    assert path.read_bytes().decode() == text.replace('"docker", ', '"docker", "dev", ')


def test_where_a_policy_is_named_at_the_start_the_advice_is_to_name_another(project):
    assert advice(project, "python3 app.py", ROSH_POLICY="readonly") == "export ROSH_POLICY=dev"
    refusal = project.rosh("--policy", "readonly", "-c", "python3 app.py").stderr
    assert refusal.endswith("(ask its user to start rosh with the policy dev)\n")


@pytest.mark.parametrize("names", [["nonesuch"], ["dev", "./own.toml"]])
def test_use_takes_only_shipped_names(place, names):
    assert place.roshctl("policy", "use", *names).returncode == 2
    assert not place.config.exists()


def test_allowing_a_services_client_says_what_it_really_needs(place):
    assert "roshctl policy use helm" in place.roshctl("policy", "allow", "helm *").stdout
    assert "--unconfined" in place.roshctl("policy", "allow", "ssh *").stdout
    assert "roshctl" not in place.roshctl("policy", "allow", "frob *").stdout
    assert "only these exact words" in place.roshctl("policy", "allow", "frob").stdout


def test_only_a_change_is_called_one_and_nobody_is_told_to_do_what_they_cannot(project):
    shell = project.shell()
    assert "make the change" in wording.closing(shell.decide("rm app.py"))
    assert "make the change" not in wording.closing(shell.decide("cat .env"))
    assert "make the change" not in wording.closing(shell.decide("docker ps"))
    assert "roshctl" not in wording.closing(shell.decide("sudo ls"))
    shell.set_policy(locked=True)
    assert "roshctl" not in wording.closing(shell.decide("rm app.py"))


@pytest.mark.parametrize("typed", ["npm audit", "git worktree move", "python3 -m pip download"])
def test_a_refusal_quotes_what_was_typed_and_gives_each_cause_once(place, typed):
    refusal = place.rosh("-c", f"{typed} a; {typed} b").stderr
    assert refusal.startswith(f"rosh: refused, nothing was run: `{typed}` ")
    assert "also:" not in refusal


def hints(entry):
    specs = (*entry.operands, *entry.options.values())
    yield from {entry.hint, *(spec.hint for spec in specs)}
    for inner in {inner.name: inner for inner in entry.subcommands.values()}.values():
        yield from hints(inner)


@pytest.mark.parametrize("policy", ["readonly", "ops"])
def test_each_line_that_a_hint_proposes_is_allowed(place, policy):
    shell = place.shell(policy)
    shell.assume(no_sandbox=None)
    commands = shell.policy.commands
    texts = {hint for name in commands for hint in hints(commands[name])}
    quoted = {line for hint in texts for line in re.findall(r"`([^`]+)`", hint)}
    lines = {line for line in quoted if " " in line and line.split()[0] in commands}
    assert len(lines) > 100
    assert {line for line in lines if shell.preview(line).refusals} == set()
