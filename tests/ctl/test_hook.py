"""`roshctl hook claude`. Only status 2 blocks, so every failure must end in it."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.conftest import BIN


def event(place, line, **fields):
    call = {"command": line, "description": "a step", "timeout": 5000}
    base = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "permission_mode": "default"}
    return json.dumps(base | {"tool_input": call, "cwd": str(place.project)} | fields)


def answer(place, line, *options, **fields):
    text = event(place, line, **fields)
    result = place.roshctl("hook", "claude", *options, input=text, cwd=place.home)
    assert (result.returncode, result.stderr) == (0, "")
    output = json.loads(result.stdout)["hookSpecificOutput"]
    assert output["hookEventName"] == "PreToolUse"
    return output


def patched(code):
    """The hook's own command, after some Python."""
    start = f"from rosh.ctl import hook, main\n{code}\nmain()"
    return [sys.executable, "-I", "-c", start, "hook", "claude"]


@pytest.mark.parametrize(
    "line", ["cat notes.txt", """echo "it's" é $((1 + 1)) # '""", "cat <<'E'\n$x\nE\nexit 3"]
)
def test_an_allowed_line_is_rewritten_to_run_through_rosh(line, place):
    place.write("notes.txt", "first line\n")
    output = answer(place, line)
    assert output["permissionDecision"] == "allow"
    command = output["updatedInput"].pop("command")
    assert output["updatedInput"] == {"description": "a step", "timeout": 5000}
    through, plain = place.run("bash", "-c", command), place.run("bash", "-c", line)
    assert (through.returncode, through.stdout) == (plain.returncode, plain.stdout)
    assert json.loads((place.top / "state_home/rosh/audit.jsonl").read_text())["line"] == line


@pytest.mark.parametrize(
    ("line", "decision", "reason"),
    [
        ("rm notes.txt", "ask", "`rm` deletes files"),
        ("sudo ls", "deny", "rosh: refused, nothing was run"),
        ("echo 'unclosed", "deny", "rosh: syntax error"),
        ("\x1b[2Jtool", "ask", "\\x1b"),
    ],
)
def test_any_other_line_is_asked_about_or_denied_and_logged(line, decision, reason, place):
    output = answer(place, line)
    assert (output["permissionDecision"], "updatedInput" in output) == (decision, False)
    assert reason in output["permissionDecisionReason"]
    logged = json.loads((place.top / "state_home/rosh/audit.jsonl").read_text())
    assert (logged["line"], logged["verdict"]) == (line, decision)


@pytest.mark.parametrize("mode", ["bypassPermissions", "dontAsk", "auto", "new", None])
def test_nothing_is_asked_where_a_person_may_not_be_the_one_to_answer(mode, place):
    assert answer(place, "rm x", permission_mode=mode)["permissionDecision"] == "deny"


def test_a_locked_policy_leaves_nothing_to_approve(place):
    code = """
import rosh.core.context
load = rosh.core.context.load
rosh.core.context.load = lambda *arguments: load(*arguments)._replace(locked=True, audit="off")"""
    result = place.run(*patched(code), input=event(place, "rm x"))
    assert json.loads(result.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_the_line_is_judged_in_the_folder_of_the_event(place):
    place.write(".rosh.toml", '[rules]\n"ls *" = "deny"\n')
    assert answer(place, "ls")["permissionDecision"] == "deny"
    assert answer(place, "ls", cwd=str(place.home))["permissionDecision"] == "allow"


def test_the_rewritten_line_keeps_the_policy(place):
    policy = place.write(place.home / "my own.toml", 'extends = "readonly"\n')
    command = answer(place, "ls", "--policy", "my own.toml")["updatedInput"]["command"]
    assert place.run("bash", "-c", command).returncode == 0
    policy.write_text('extends = "readonly"\n[rules]\n"ls *" = "deny"\n')
    assert place.run("bash", "-c", command).returncode == 126


def test_the_model_learns_that_a_cd_does_not_last(place):
    assert str(place.project) in answer(place, "cd .. && ls")["additionalContext"]
    assert "additionalContext" not in answer(place, "ls")


def test_another_tool_gets_no_decision(place):
    result = place.roshctl("hook", "claude", input=event(place, "rm x", tool_name="Read"))
    assert (result.returncode, result.stdout) == (0, "")


def blocked(result, cause):
    assert (result.returncode, bool(result.stdout)) == (2, False)
    assert cause in os.fsdecode(result.stderr)
    assert "Traceback" not in os.fsdecode(result.stderr)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not JSON"),
        (b'{"tool_name": "Bash", "tool_in', "not JSON"),
        (b'{"tool_name": "\xff"}', "not JSON"),
        pytest.param(b"[" * 100_000, "the hook failed", id="deep"),
        (b"[]", "`tool_name`"),
        (b'{"tool_input": {"command": "ls"}}', "`tool_name`"),
        (b'{"tool_name": "Bash"}', "`tool_input.command`"),
        (b'{"tool_name": "Bash", "tool_input": {"command": ["ls"]}}', "`tool_input.command`"),
        (b'{"tool_name": "Bash", "tool_input": {"command": "ls"}, "cwd": "/no/such"}', "`cwd`"),
        (b'{"tool_name": "Bash", "tool_input": {"command": "ls"}, "cwd": "."}', "`cwd`"),
        (b'{"tool_name": "Bash", "hook_event_name": "PostToolUse"}', "only PreToolUse"),
    ],
)
def test_bad_input_blocks(data, cause, place):
    blocked(place.roshctl("hook", "claude", input=data, text=False), cause)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "required"),
        (["other"], "invalid choice"),
        (["claude", "--nonsense"], "unrecognized"),
        (["claude", "--policy", "missing"], "no shipped policy"),
    ],
)
def test_bad_usage_blocks(arguments, cause, place):
    blocked(place.roshctl("hook", *arguments, input=event(place, "ls")), cause)


@pytest.mark.parametrize(
    "error", ["KeyError(1)", "MemoryError", "SystemExit(0)", "BrokenPipeError"]
)
def test_a_crash_blocks(error, place):
    code = f"def check(*_): raise {error}\nhook.rule = check"
    blocked(place.run(*patched(code), input=event(place, "ls")), "the hook failed")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_blocks(number, place):
    code = f"import os\nhook.rule = lambda *_: os.kill(os.getpid(), {int(number)})"
    blocked(place.run(*patched(code), input=event(place, "ls")), "got signal")


def test_input_that_never_ends_blocks(place):
    reading, writing = os.pipe()
    with open(reading) as stdin, open(writing, "w"):
        options = {"env": place.env, "capture_output": True, "timeout": 120}
        blocked(subprocess.run(patched("hook.PATIENCE = 0.2"), stdin=stdin, **options), "too long")


@pytest.mark.parametrize("redirect", [">&-", ">/dev/full", "<&-", ">&- 2>&-"])
def test_an_answer_that_cannot_be_given_blocks(redirect, place):
    command = f'"$0" hook claude {redirect}'
    assert place.run("sh", "-c", command, BIN / "roshctl", input=event(place, "ls")).returncode == 2


def own_rules(place, **lists):
    place.write(place.home / ".claude/settings.json", json.dumps({"permissions": lists}))


@pytest.mark.parametrize(
    ("rule", "stopped", "passed"),
    [
        ("Bash", "ls", None),
        ("*", "ls", None),
        ("Bash(tac:*)", "ls && timeout 5 tac a", "ls"),
        ("Bash(git * main)", "git log main", "git log"),
        ("Bash(echo 'a b')", "ls; echo 'a b'", "echo a"),
        ("Bash(echo \\(a\\))", "echo '(a)'", "echo a"),
        ("Bash(cat ~/notes*)", "cat $HOME/notes.txt", "cat notes.txt"),
        ("Bash(cat * | wc *)", "ls; cat a | wc -l", "cat a"),
        ("Read", "cat a", None),
        ("Read(*.sql)", "cat deep/er/a.sql", "cat a.txt"),
        ("Read(./usr/**)", "cat usr/a", "cat /usr/a"),
        ("Read(private)", "cat deep/private/a", "cat privateer"),
        ("Read(docs/**/a.md)", "cat docs/a.md", "cat a.md"),
        ("Read(key[0-9])", "cat key1", "cat key"),
        ("Read(~/notes/)", "cat ~/notes/a", "cat notes/a"),
        ("Read(/plans/**)", "cat ~/.claude/plans/a", "cat plans/a"),
        ("Read(//etc/host*)", "cat /etc/hosts", "cat etc/hosts"),
    ],
)
def test_a_denial_of_the_clients_holds_in_its_own_syntax(rule, stopped, passed, place):
    own_rules(place, deny=[rule], allow=["Bash"])
    assert answer(place, stopped)["permissionDecision"] == "deny"
    assert not passed or answer(place, passed)["permissionDecision"] == "allow"


def test_a_line_that_only_the_client_asks_about_runs_confined_once_approved(place):
    place.write("asked/a", "one\n")
    place.write("denied/a", "two\n")
    own_rules(place, ask=["Read(asked/**)"], deny=["Read(denied/**)"])
    output = answer(place, "cat asked/a $(echo denied/a)")
    assert output["permissionDecision"] == "ask"
    assert place.run("bash", "-c", output["updatedInput"]["command"]).stdout == "one\n"


def test_a_projects_exception_does_not_lift_a_rule_of_the_clients(place):
    place.write(".rosh.toml", '[rules]\n"tac *" = "allow"\n"nl *" = "deny"\n')
    own_rules(place, ask=["Bash(tac *)", "Bash(nl *)"])
    decisions = [answer(place, line)["permissionDecision"] for line in ("ls; tac a", "nl a")]
    assert decisions == ["ask", "deny"]


@pytest.mark.parametrize("text", ["{", "[]", '{"permissions": {"deny": "Bash"}}'])
def test_settings_that_cannot_be_read_block(text, place):
    place.write(".claude/settings.local.json", text)
    blocked(place.roshctl("hook", "claude", input=event(place, "ls")), "settings.local.json")


@pytest.mark.parametrize("rule", ["Edit(./a)", "Read(./a)"])
def test_an_unconfined_line_is_left_to_a_client_that_has_rules(rule, place):
    place.write(
        place.config / "policy.toml",
        '[rules]\n"touch *" = { verdict = "allow", confine = false }\n',
    )
    assert answer(place, "touch b")["permissionDecision"] == "allow"
    own_rules(place, deny=[rule])
    result = place.roshctl("hook", "claude", input=event(place, "touch b"))
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize("line", ["cat KEY.PEM", "wc -l < Private/a", "cd Private && cat *"])
def test_a_path_rule_of_the_clients_ignores_case(line, place):
    place.write("KEY.PEM")
    place.write("Private/a")
    own_rules(place, deny=["Read(*.pem)", "Read(./private/**)"])
    assert answer(place, line)["permissionDecision"] == "deny"
