"""Real agents against a scripted model: each of docs/examples, and Claude Code on the server."""

import importlib.util
import json
import os
import sys

import pytest

from rosh.run import sandbox
from tests.clients.harness import INSTALLED, PROGRAMS, ROOT, UNSHARE
from tests.conftest import BIN

LINES = ["cd sub", "cat notes.txt", "echo gone > notes.txt"]
SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT; echo done"
EXAMPLES = {
    "openai_agents.py": ("agents", "m", "shell"),
    "claude_agent.py": ("claude_agent_sdk", "claude-sonnet-4-5", "mcp__rosh__bash"),
    "langchain_agent.py": ("langchain_openai", "openai:m", "bash"),
    "mini_swe_agent.py": ("minisweagent", "openai/m", "bash"),
}


@pytest.fixture
def reads_and_cannot_write(place, need):
    need(not sandbox.obstacle(), "Landlock and seccomp")
    need(not place.run(*UNSHARE, "true").returncode, "a network namespace, for the scripted model")
    notes = place.write("sub/notes.txt", "first line\n")

    def converse(tool, *command, lines=LINES):
        outer = " ".join(os.readlink(f"/proc/self/ns/{kind}") for kind in ("net", "mnt"))
        done = place.run(
            *(*UNSHARE, sys.executable, "-m", "tests.library.scripted", tool, *command),
            env={"PYTHONPATH": str(ROOT), "OUTER_NAMESPACES": outer},
            input=json.dumps(lines),
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        seen = json.loads(done.stdout)
        _, read, refused = seen["results"]
        assert "first line" in read and "rosh: refused, nothing was run" in refused
        assert seen["printed"] == "done\n" and "`readonly`" in seen["last"]
        assert notes.read_text() == "first line\n"
        return seen["tools"]

    return converse


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("docs/examples/*.py")))
def test_an_example_reads_and_cannot_write(reads_and_cannot_write, need, name):
    package, model, tool = EXAMPLES[name]
    need(importlib.util.find_spec(package), "the extra `examples`")
    command = (sys.executable, ROOT / "docs/examples" / name, model, "Look around.")
    lines = [*LINES, SUBMIT] if package == "minisweagent" else LINES
    assert reads_and_cannot_write(tool, *command, lines=lines) == [tool]


def test_claude_code_drives_the_server(reads_and_cannot_write, need):
    found = sorted((INSTALLED / "claude/node_modules").glob(PROGRAMS["claude"]))
    claude = need(found, "claude; run scripts/install-clients claude")[0]
    servers = {"mcpServers": {"rosh": {"command": str(BIN / "roshctl"), "args": ["mcp"]}}}
    tools = reads_and_cannot_write(
        *("mcp__rosh__run", claude, "-p", "Look around.", "--model", "claude-sonnet-4-5"),
        *("--tools", "", "--allowedTools", "mcp__rosh", "--mcp-config", json.dumps(servers)),
    )
    assert sorted(tools) == ["mcp__rosh__check", "mcp__rosh__run"]
