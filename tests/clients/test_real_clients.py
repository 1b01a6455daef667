"""The real clients, from scripts/install-clients, set up by roshctl, against a scripted model."""

import re

import pytest

from tests.clients.harness import DOCUMENT, PROGRAMS, QUOTED, READ, ROOT, WRITES, add
from tests.conftest import BIN


def test_pi_reads_and_cannot_write(client, place):
    pi = client("pi")
    place.write(place.home / ".pi/agent/settings.json", '\ufeff{\r\n  "theme": "dark"\r\n}\r\n')
    pi.set_up()
    assert "pi --tools bash --no-mcp" in pi.advice
    pi.reads_and_cannot_write("--tools", "bash", "--no-mcp", status="exited with code 1")
    assert pi.tools == ["bash"]


def test_pi_writes_again_after_undo(client, place):
    pi = client("pi")
    pi.set_up()
    assert place.roshctl("setup", "pi", "--undo").returncode == 0
    pi.converse(["touch new.txt"], unchanged=False)
    assert {"edit", "write"} <= set(pi.tools)


def test_gemini_with_rosh_as_its_shell_reads_and_cannot_write(client):
    gemini = client("gemini")
    gemini.set_up("--shell")
    gemini.reads_and_cannot_write("--yolo", status="Exit Code: 1")
    assert "missing background pid" not in gemini.stderr


@pytest.mark.parametrize("hooks", [True, False])
def test_geminis_default_setup_also_makes_a_starter_that_needs_no_hook(client, place, hooks):
    gemini = client("gemini")
    gemini.set_up()
    add(place.home / ".gemini/settings.json", {"hooksConfig": {"enabled": hooks}})
    gemini.program = str(place.home / ".local/bin/gemini-rosh")
    lines = [READ, WRITES[0]]
    read, refused = gemini.converse(lines, "--yolo")
    assert "first line" in read and "rosh: refused" in refused
    assert [row["line"] for row in gemini.logged()] == lines


def test_opencode_reads_and_cannot_write(client, place):
    opencode = client("opencode")
    text = '\ufeff{\r\n  // mine\r\n  "permission": {"edit": "deny"},\r\n}\r\n'
    place.write(place.top / "config_home/opencode/opencode.jsonc", text)
    opencode.set_up()
    assert opencode.advised() == {"permission": {"edit": "deny"}}
    opencode.reads_and_cannot_write()
    assert "read" in opencode.tools
    assert not {"edit", "write", "patch", "apply_patch"} & set(opencode.tools)


@pytest.fixture
def codex(client, place):
    (place.top / "bash").symlink_to(BIN / "rosh")
    place.env["LOGIN_SHELL"] = str(place.top / "bash")
    return client("codex")


def test_codex_goes_on_without_its_snapshot_and_cannot_write(codex):
    codex.reads_and_cannot_write("--sandbox", "danger-full-access", status="exited with code 1")
    assert "no shell snapshot" in codex.logged()[0]["reason"]


def test_rosh_works_inside_the_sandbox_of_codex(codex):
    read, document, refused = codex.converse([READ, DOCUMENT, WRITES[0]], "--sandbox", "read-only")
    assert read.endswith("Output:\nfirst line\n") and "hello" in document
    assert "rosh: refused, nothing was run" in refused


def test_claude_reads_and_cannot_write(client, place):
    claude = client("claude")
    place.write(place.home / ".claude/settings.json", "\ufeff{}\r\n")
    claude.set_up()
    advised = re.search(r"^    claude (.*)", claude.advice, re.MULTILINE)[1].split()
    claude.reads_and_cannot_write("--allowedTools", "Bash", *advised)
    assert sorted(claude.tools) == ["Bash", "Glob", "Grep", "Read"]


def test_claude_edits_in_a_draft_with_only_its_shell(client, place):
    claude = client("claude")
    claude.set_up("--policy", "draft")
    advised = re.search(r"^    claude (.*)", claude.advice, re.MULTILINE)[1].split()
    lines = ["sed -i s/first/last/ notes.txt", "cat notes.txt"]
    edited, read = claude.converse(lines, "--allowedTools", "Bash", *advised)
    assert "kept in a draft" in edited and "last line" in read
    assert claude.tools == ["Bash"]
    assert "+last line" in place.roshctl("draft", "diff").stdout
    assert place.roshctl("draft", "discard").returncode == 0


def test_claude_keeps_its_folder_and_each_status(client):
    claude = client("claude")
    claude.set_up()
    lines = ["cd sub", "cat inner.txt", "cd .. && exit 3", "cat inner.txt"]
    _, moved, failed, stayed = claude.converse(lines, "--allowedTools", "Bash")
    assert "inner line" in moved and "inner line" in stayed
    assert "Exit code 3" in failed


def test_claudes_hook_allows_a_read_and_stops_a_write(client, place):
    claude = client("claude")
    claude.set_up("--hook")
    place.write(".rosh.toml", '[rules]\n"mkdir *" = "deny"\n')
    lines = [READ, QUOTED, DOCUMENT, "cd sub && exit 3", WRITES[0], "mkdir new"]
    read, quoted, document, failed, asked, denied = claude.converse(lines)
    assert "first line" in read and 'it\'s\nA "B" !C é' in quoted and "hello" in document
    assert "Exit code 3" in failed
    assert "lasts only to the end of its line" in claude.last
    assert "rosh: this needs approval" in asked
    assert "rosh: refused, nothing was run" in denied
    assert [row["line"] for row in claude.logged()] == lines


def test_a_rule_of_claudes_that_allows_bash_does_not_outvote_the_hook(client):
    claude = client("claude")
    claude.set_up("--hook")
    assert "needs approval" in claude.converse(["touch new.txt"], "--allowedTools", "Bash")[0]


def test_claude_can_be_told_to_ignore_a_projects_choice_of_shell(client, place):
    claude = client("claude")
    claude.set_up()
    add(place.project / ".claude/settings.json", {"env": {"CLAUDE_CODE_SHELL": "/bin/bash"}})
    assert "claude --setting-sources user" in claude.advice
    arguments = ("--allowedTools", "Bash", "--setting-sources", "user")
    assert "rosh: refused" in claude.converse(["touch new.txt"], *arguments)[0]


def test_claudes_background_lines_are_judged_too(client):
    claude = client("claude")
    claude.set_up()
    wait = "until grep -qs '[t]ouch' $XDG_STATE_HOME/rosh/audit.jsonl; do sleep 0.1; done"
    background = {"command": "touch new.txt", "run_in_background": True}
    claude.converse([background, wait], "--allowedTools", "Bash")
    assert ("touch new.txt", "ask") in [(row["line"], row["verdict"]) for row in claude.logged()]


def test_claude_runs_nothing_when_its_hook_is_broken(client, place):
    claude = client("claude")
    claude.set_up("--hook")
    settings = place.home / ".claude/settings.json"
    settings.write_text(settings.read_text().replace("/roshctl ", "/uninstalled "))
    (result,) = claude.converse(["touch new.txt"], "--allowedTools", "Bash")
    assert "uninstalled" in result


def test_claude_works_with_both_the_hook_and_the_shell(client, place):
    claude = client("claude")
    claude.set_up()
    hook = {"type": "command", "command": f"{BIN}/roshctl hook claude || exit 2"}
    add(place.home / ".claude/settings.json", {"hooks": {"PreToolUse": [{"hooks": [hook]}]}})
    assert 'it\'s\nA "B" !C é' in claude.converse([QUOTED])[0]


def test_the_documented_versions_are_the_installed_ones():
    pinned = re.findall(r"package=\S+@(\S+)", (ROOT / "scripts/install-clients").read_text())
    table = (ROOT / "docs/agents.md").read_text()
    assert len(pinned) == len(PROGRAMS)
    assert [version for version in pinned if f"| {version} | tested" not in table] == []
