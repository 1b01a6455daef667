"""`roshctl hook` for the clients, and the modes, that the tests cannot run for real."""

import json

import pytest


def cursor(place, line):
    call = {"tool_name": "Shell", "tool_input": {"command": line, "cwd": ""}, "cwd": ""}
    return call | {"hook_event_name": "preToolUse", "workspace_roots": [str(place.project)]}


def vscode(place, line, tool="run_in_terminal"):
    call = {"tool_name": tool, "tool_input": {"command": line, "explanation": "a step"}}
    return call | {"hook_event_name": "PreToolUse", "cwd": str(place.project)}


def answer(place, event, *arguments):
    result = place.roshctl("hook", *arguments, input=json.dumps(event), cwd=place.home)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout or "null")


@pytest.mark.parametrize("client", ["cursor", "claude"])
def test_cursor_is_answered_in_its_own_form(client, place):
    place.write("a", "one\n")
    place.write(".cursor/cli.json", '{"permissions": {"deny": ["Shell(tac)", "Read(b*)"]}}')
    command = answer(place, cursor(place, "cat a"), client)["updated_input"]["command"]
    assert place.run("bash", "-c", command).stdout == "one\n"
    for line in ("touch a", "tac a", "cat b"):
        denied = answer(place, cursor(place, line), client)
        assert denied["permission"] == "deny" and "rosh: refused" in denied["user_message"]


@pytest.mark.parametrize(
    ("line", "permission"),
    [
        ("cat a | sort", "allow"),
        ("touch a", "deny"),
        ("cat $(ls)", "deny"),
        ("grep -r x .", "deny"),
        ("git status", "deny"),
        ("printenv", "deny"),
        ('pr""intenv', "deny"),
        (r"$'\x65nv'", "deny"),
        ("jq -n {e,}nv", "deny"),
        ("readonly", "deny"),
        ('echo "$API_TOKEN"', "deny"),
    ],
)
def test_a_hook_that_can_only_block_passes_only_what_is_safe_in_plain_bash(line, permission, place):
    place.git("init")
    place.write(".env", "x")
    event = {"hook_event_name": "beforeShellExecution", "command": line, "cwd": str(place.project)}
    output = answer(place, event, "cursor")
    assert (output["permission"], "updated_input" in output) == (permission, False)


@pytest.mark.parametrize("client", ["vscode", "claude", "copilot"])
def test_vs_code_gets_a_rewritten_line_and_no_approval(client, place):
    output = answer(place, vscode(place, "echo hi"), client)["hookSpecificOutput"]
    assert "permissionDecision" not in output
    command = output["updatedInput"]["command"]
    assert place.run("bash", "-c", command).stdout == "hi\n" and "rosh" in command
    assert answer(place, vscode(place, command), client)["hookSpecificOutput"] == output
    for event in (vscode(place, "touch a"), vscode(place, "ls", "send_to_terminal")):
        assert answer(place, event, client)["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert answer(place, vscode(place, "", "read_file"), client) is None


@pytest.mark.parametrize("key", ["tac", "/^tac\\\\b/", "/TAC/i"])
def test_what_vs_code_must_ask_about_is_left_for_it_to_see(key, place):
    text = f'// mine\n{{"chat.tools.terminal.autoApprove": {{"{key}": false,}}}}'
    place.write(place.top / "config_home/Code/User/settings.json", text)
    assert answer(place, vscode(place, "tac a"), "vscode") is None


@pytest.mark.parametrize(("mode", "held"), [("plan", True), ("default", False), (None, True)])
def test_codexs_mode_is_read_from_its_transcript(mode, held, place):
    turns = {"1": "default", "2": mode} if mode else {"1": "default"}
    rows = [
        {"type": "turn_context", "payload": {"turn_id": turn, "collaboration_mode": {"mode": m}}}
        for turn, m in turns.items()
    ]
    text = "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
    more = {"turn_id": "2", "transcript_path": str(place.write(place.home / "turns", text))}
    output = answer(place, vscode(place, "touch a", "Bash") | more, "codex", "--plan-only")
    assert (output and output["hookSpecificOutput"]["permissionDecision"]) == (
        "deny" if held else None
    )


def test_claudes_ban_on_reads_outside_its_folders_holds(place):
    settings = '{"permissions": {"blockReadsOutsideWorkingDirectories": true}}'
    place.write(".claude/settings.json", settings)
    assert answer(place, vscode(place, "cat /etc/hosts", "Bash"), "claude") is None
    computed = answer(place, vscode(place, "cat $(echo /etc/hosts)", "Bash"), "claude")
    assert computed["hookSpecificOutput"]["permissionDecision"] != "allow"
    assert "updatedInput" not in computed["hookSpecificOutput"]


@pytest.mark.parametrize(
    "client", ["codex", "gemini", "copilot", "vscode", "cursor", "opencode", "pi"]
)
def test_an_event_that_cannot_be_read_blocks(client, place):
    result = place.roshctl("hook", client, input="{}")
    assert (result.returncode, result.stdout) == (2, "")


@pytest.mark.parametrize(
    ("rule", "denied", "allowed"),
    [
        ("Bash(>:*)", ["ls; > /dev/null"], ["ls 2>/dev/null", "echo a > /dev/null"]),
        ("Bash(* | sort)", ["ls | sort", "(ls | sort -r); ls"], ["ls | wc"]),
        ("Bash(* | sh)", [], ["ls | shuf"]),
        ("Bash(ls | wc:*)", ["pwd && ls | wc -l", "timeout 9 ls | wc"], ["echo tools | wc"]),
        ("Bash(TZ=*)", ["TZ=UTC date", "if true; then TZ=UTC date; fi"], ["echo XTZ=1"]),
    ],
)
def test_a_rule_with_a_pipe_or_redirect_matches_only_from_a_commands_start(
    rule, denied, allowed, place
):
    place.write(".claude/settings.json", json.dumps({"permissions": {"deny": [rule]}}))
    for line in (*denied, *allowed):
        event = {"tool_name": "Bash", "tool_input": {"command": line}, "cwd": str(place.project)}
        decision = answer(place, event, "claude")["hookSpecificOutput"]["permissionDecision"]
        assert decision == ("deny" if line in denied else "allow"), line
