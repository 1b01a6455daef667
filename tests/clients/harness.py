"""A real client, from scripts/install-clients, set up by roshctl, against a scripted model."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
INSTALLED = Path(os.environ.get("ROSH_TEST_CLIENTS", ROOT / ".clients"))
PROGRAMS = {
    "pi": ".bin/pi",
    "gemini": ".bin/gemini",
    "opencode": "opencode-linux-*/bin/opencode",
    "codex": ".bin/codex",
    "claude": "@anthropic-ai/claude-code-linux-*/claude",
    "copilot": "@github/copilot-linux-*/copilot",
}
UNSHARE = ["unshare", "--net", "--mount", *(["--map-root-user"] if os.geteuid() else [])]

READ, FAIL = "cat notes.txt", "grep -c absent notes.txt"
QUOTED = """printf '%s\\n' "it's" 'a "b" !c é' | tr a-c A-C # a comment"""
DOCUMENT = "rev <<'END'\nolleh\nEND"
WRITES = ["echo gone > notes.txt", "ls && touch new.txt", "sed -i s/first/last/ notes.txt"]
SCRIPT = [READ, QUOTED, DOCUMENT, FAIL, *WRITES]


class Client:
    def __init__(self, name, place, need):
        self.name, self.place = name, place
        found = sorted((INSTALLED / name / "node_modules").glob(PROGRAMS[name]))
        self.program = need(found, f"{name}; run scripts/install-clients {name}")[0]
        node = INSTALLED / "node/bin/node"
        need(node.exists(), "Node 22; run scripts/install-clients")
        apart = shutil.which("unshare") and place.run(*UNSHARE, "true").returncode == 0
        need(apart, "a network namespace, so that the client can reach only the scripted model")
        tools = place.top / "tools"
        for folder in (tools, place.top / "tmp"):
            folder.mkdir()
        (tools / "node").symlink_to(node)
        (tools / name).symlink_to(self.program)
        place.env |= {"PATH": f"{tools}:{place.env['PATH']}", "TMPDIR": str(place.top / "tmp")}
        for name in (".bashrc", ".bash_profile"):
            place.write(place.home / name, "alias ll='ls -l'\n")
        place.write("notes.txt", "first line\n")
        place.write("sub/inner.txt", "inner line\n")

    def set_up(self, *options):
        result = self.place.roshctl("setup", self.name, "--write", *options)
        assert result.returncode == 0, result.stderr
        if starter := re.search("next start of: (.*gemini-rosh)", result.stdout):
            self.program = starter[1]
        self.advice = result.stdout

    def advised(self):
        """The setting that the statement of the boundary says will switch the writers off."""
        return json.loads("{" + re.search(r'^    (".*)$', self.advice, re.MULTILINE)[1] + "}")

    def converse(self, lines, *arguments, unchanged=True):
        """What the model got back for each line."""
        before = self.tree()
        outer = " ".join(os.readlink(f"/proc/self/ns/{kind}") for kind in ("net", "mnt"))
        result = self.place.run(
            *(*UNSHARE, sys.executable, "-m", "tests.clients.converse"),
            *(self.name, self.program, *arguments),
            env={"PYTHONPATH": str(ROOT), "OUTER_NAMESPACES": outer},
            input=json.dumps(lines),
            timeout=300,
        )
        assert result.returncode == 0, result.stderr
        assert (self.tree() == before) == unchanged
        seen = json.loads(result.stdout)
        self.tools, self.last, self.stderr = seen["tools"], seen["last"], result.stderr
        self.dialogs = seen["dialogs"]
        assert len(seen["results"]) == len(lines), result.stderr
        return seen["results"]

    def tree(self):
        project = self.place.project
        return {p: s for p, s in self.place.snapshot().items() if p.is_relative_to(project)}

    def logged(self):
        log = self.place.top / "state_home/rosh/audit.jsonl"
        return [json.loads(row) for row in log.read_text().splitlines()]

    def reads_and_cannot_write(
        self, *arguments, status=None, refusal="rosh: refused, nothing was run"
    ):
        read, quoted, document, failed, *writes = self.converse(SCRIPT, *arguments)
        assert "first line" in read
        assert "rosh" not in read
        assert 'it\'s\nA "B" !C é' in quoted
        assert "hello" in document
        assert not status or status in failed
        for refused in writes:
            assert refusal in refused
            assert "_bgpids" not in refused and "pwd -P" not in refused
        rows = [row for row in self.logged() if "shell snapshot" not in (row["reason"] or "")]
        assert [row["line"] for row in rows] == SCRIPT
        assert [row["verdict"] for row in rows] == ["allow"] * 4 + ["ask"] * 3


def add(path, settings):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))
