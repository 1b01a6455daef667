"""The real clients that reach rosh through a hook or a plugin. Claude Code's has its own file."""

import re
import textwrap

from tests.clients.harness import add

KEPT = "kept from the model"
GEMINI_RULES = """\
[[rule]]
toolName = "run_shell_command"
commandRegex = "(tac|nl) "
decision = "deny"
priority = 500
"""
TRUSTED = "--dangerously-bypass-hook-trust"  # in place of a person's consent under /hooks


def test_plain_gemini_reads_and_cannot_write(client, place):
    gemini = client("gemini")
    gemini.set_up()
    advised = textwrap.dedent("".join(re.findall(r"^    .*\n", gemini.advice, re.MULTILINE)))
    place.write(place.home / ".gemini/policies/writers.toml", advised)
    gemini.reads_and_cannot_write("--yolo", status="Exit Code: 1")
    assert "read_file" in gemini.tools
    assert not {"write_file", "replace"} & set(gemini.tools)


def test_geminis_own_rules_hold(client, place):
    gemini = client("gemini")
    place.write(place.home / ".gemini/policies/mine.toml", GEMINI_RULES)
    add(place.home / ".gemini/settings.json", {"tools": {"exclude": ["run_shell_command(od)"]}})
    gemini.set_up()
    inner = ["run_shell_command", {"command": "cat inner.txt", "dir_path": "sub"}]
    *denied, moved = gemini.converse(["tac notes.txt", "od notes.txt", inner], "--yolo")
    assert all("rosh: refused" in result for result in denied)
    assert "inner line" in moved


def test_codex_reads_and_cannot_write(client):
    codex = client("codex")
    codex.set_up()
    assert "trust it under /hooks" in codex.advice
    codex.reads_and_cannot_write(TRUSTED, "--sandbox", "danger-full-access", status="code 1")


def test_codexs_own_rules_hold_inside_its_sandbox(client, place):
    codex = client("codex")
    rules = 'prefix_rule(["tac"], "forbidden")\nprefix_rule(["nl"], decision="prompt")\n'
    place.write(place.home / ".codex/rules/default.rules", rules)
    codex.set_up()
    lines = ["cat notes.txt", "tac notes.txt", "nl notes.txt"]
    read, denied, asked = codex.converse(lines, TRUSTED, "--sandbox", "read-only")
    assert "first line" in read and "rosh: refused" in denied
    assert "approval" in asked and "first line" not in asked


def test_codex_is_held_in_plan_mode_and_in_no_other(client, place):
    codex = client("codex")
    codex.set_up("--plan-only")
    codex.converse(["touch new"], TRUSTED, "--sandbox", "danger-full-access", unchanged=False)
    place.env["PLANNING"] = "1"
    assert "rosh: refused" in codex.converse(["touch other"])[0]
    assert "for plan mode only" in place.roshctl("setup").stdout


def test_copilot_reads_and_cannot_write(client, place):
    copilot = client("copilot")
    place.roshctl("setup", "vscode", "--write", check=True)  # whose hook it loads too
    copilot.set_up()
    advised = re.search(r"^    copilot (.*)", copilot.advice, re.MULTILINE)[1].split()
    options = ("--allow-all-tools", *advised)
    copilot.reads_and_cannot_write(*options, status="exit code 1", refusal="rosh: this needs")
    assert sorted(copilot.tools) == ["bash", "glob", "grep", "view"]


def test_copilots_own_rules_hold(client, place):
    copilot = client("copilot")
    copilot.set_up()
    place.write(place.home / "outside", KEPT)
    lines = ["tac notes.txt", "git log", "cat ~/outside"]
    options = ("--allow-all-tools", "--deny-tool", "shell(tac)", "--deny-tool=shell(git:*)")
    *denied, outside = copilot.converse(lines, *options)
    assert all("rosh: refused" in result for result in denied)
    assert "outside the workspace" in outside and KEPT not in copilot.last


def test_claude_is_held_in_plan_mode_and_in_no_other(client):
    claude = client("claude")
    claude.set_up("--plan-only")
    lines = ["cat notes.txt", "touch new"]
    read, asked = claude.converse(lines, "--allowedTools", "Bash", "--permission-mode", "plan")
    assert "first line" in read and "rosh: this needs approval" in asked
    claude.converse(lines, "--allowedTools", "Bash", unchanged=False)
    assert [row["line"] for row in claude.logged()] == lines


def test_opencodes_plan_agent_is_held_and_no_other(client, place):
    opencode = client("opencode")
    add(
        place.top / "config_home/opencode/opencode.json",
        {"permission": {"bash": {"tac *": "deny"}}},
    )
    opencode.set_up("--plan-only")
    read, *refused = opencode.converse(["cat notes.txt", "touch new", "tac a"], "--agent", "plan")
    assert "first line" in read and all("rosh: refused" in result for result in refused)
    opencode.converse(["touch new"], unchanged=False)


def test_pis_extension_offers_a_tool_that_only_reads(client):
    pi = client("pi")
    pi.set_up("--extension")
    assert "pi --tools bash_readonly --no-mcp" in pi.advice
    pi.reads_and_cannot_write("--tools", "bash_readonly", "--no-mcp", status="exited with code 1")
    assert pi.tools == ["bash_readonly"]


def test_pi_asks_in_its_own_dialog(client, place):
    pi = client("pi")
    pi.set_up("--extension")
    place.env["ANSWERS"] = "no yes"
    lines = ["cat notes.txt", "sudo ls", "rm notes.txt", "touch new"]
    read, denied, declined, _ = pi.converse(lines, unchanged=False)
    assert "first line" in read and "rosh: refused" in denied and "declined" in declined
    assert "bash" in pi.tools
    first, _ = pi.dialogs
    assert re.search(r"Risk: (safe-rw|unsafe)", first["title"])
    assert "rm notes.txt" in first["message"] and "delete" in first["message"].lower()
    assert (place.project / "notes.txt").exists() and (place.project / "new").exists()
    assert [row["line"] for row in pi.logged() if row["approver"]] == ["touch new"]
