"""The real Claude Code with rosh's hook, and with rules of its own in each place that it reads."""

import json

from tests.clients.harness import add


def rules(name):
    deny = [f"Bash(echo denied-{name} *)", f"Read(./{name}/**)"]
    return {"permissions": {"deny": deny, "ask": [f"Bash(echo asked-{name}:*)"]}}


def test_the_hook_keeps_the_rules_of_every_source(client, place):
    claude = client("claude")
    claude.set_up("--hook")
    managed = place.top / "etc/claude-code"
    files = {
        "managed": managed / "managed-settings.json",
        "dropin": managed / "managed-settings.d/10-team.json",
        "user": place.home / ".claude/settings.json",
        "project": place.project / ".claude/settings.json",
        "local": place.project / ".claude/settings.local.json",
        "flag": place.home / "more.json",
    }
    for name, file in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        add(file, rules(name))
    lines = ["echo denied-tools", "cat tools/a"]
    for name in (*files, "tools"):
        place.write(f"{name}/a", "kept from the model\n")
    for name in files:
        lines += [f"echo denied-{name}", f"echo asked-{name}", f"cat {name}/a"]
    unseen = ["grep -r -e model -e first .", 'for f in $(ls); do cat "$f/a"; done; cat notes.txt']
    options = (
        "--settings",
        files["flag"],
        "--disallowedTools",
        *rules("tools")["permissions"]["deny"],
    )

    *named, searched, computed = claude.converse([*lines, *unseen], *options)
    for line, result in zip(lines, named, strict=True):
        expected = "needs approval" if "asked" in line else "rosh: refused"
        assert expected in result, line
    assert "first line" in searched and "first line" in computed
    assert "kept from the model" not in claude.last


def test_the_hook_and_the_shell_together_keep_a_read_rule(client, place):
    claude = client("claude")
    claude.set_up("--hook")
    settings = place.home / ".claude/settings.json"
    hooks = json.loads(settings.read_text())
    claude.set_up()
    add(settings, hooks | rules("user"))
    place.write("user/a", "kept from the model\n")
    assert "first line" in claude.converse(["grep -r -e model -e first ."])[0]
    assert "kept from the model" not in claude.last
