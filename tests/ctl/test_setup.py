"""`roshctl setup CLIENT`. tests/clients runs the real clients after it."""

import json
import os
import shutil
import stat
import sys

import json5
import pytest

from rosh import clients

FILES = {
    "pi": "home/.pi/agent/settings.json",
    "opencode": "config_home/opencode/opencode.json",
    "claude": "home/.claude/settings.json",
}
SETUPS = ["pi", "opencode", "claude", "claude --hook"]
OTHER_SETUPS = [
    *("gemini", "gemini --hook", "gemini --shell", "copilot", "vscode", "cursor", "zed", "cline"),
    *("claude --plan-only", "opencode --plan-only", "pi --extension"),
]
SAVED = [
    '{\n  "theme": "café ☕",\n  "env": {"A": "1"}\n}\n',
    '\ufeff{\r\n\t"theme": "café ☕"\r\n}',
    '{"theme":"café ☕","hooks":{"PreToolUse":[{"matcher":"Edit"}]}}',
    '{"theme": "café ☕", "shellPath": "/bin/zsh", "shell": "/bin/zsh"}',
]


def setup(place, words, status=0, **options):
    result = place.roshctl("setup", *words.split(), **options)
    assert result.returncode == status, result.stderr
    return result.stderr if status else result.stdout


def saved(place, words, text):
    path = place.write(place.top / FILES[words.split()[0]])
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def contents(place):
    """Every file and folder, apart from the policy's cache and the log."""
    paths = [p for p in place.top.rglob("*") if "cache_home" not in p.parts]
    return {path: path.is_file() and path.read_bytes() for path in paths}


def value(path):
    return json5.loads(path.read_text(encoding="utf-8-sig"))


def status(place, client):
    return next(row[1:] for row in clients.status(place.env) if row[0] == client)


@pytest.mark.parametrize("words", [*SETUPS, *OTHER_SETUPS])
def test_the_change_is_printed_then_made_then_taken_back(words, place):
    client, empty = words.split()[0], contents(place)
    shown = setup(place, words)
    assert contents(place) == empty and not status(place, client)[0]
    assert "The boundary:" in shown

    setup(place, f"{words} --write")
    written = contents(place)
    for path, data in written.items():
        if data and "state_home" not in path.parts:
            assert f"+++ {path}" in shown
            assert "".join(f"+{row}\n" for row in data.decode().splitlines()) in shown
    assert status(place, client)[0]
    assert "already set up" in setup(place, f"{words} --write")
    assert contents(place) == written

    setup(place, f"{client} --undo")
    assert contents(place) == empty
    assert "nothing to undo" in setup(place, f"{client} --undo", status=2)


@pytest.mark.parametrize("text", [*SAVED, "", "\n"])
@pytest.mark.parametrize("words", SETUPS)
def test_other_settings_stay_and_undo_restores_every_byte(words, text, place):
    path = saved(place, words, text)
    setup(place, f"{words} --write")
    written = path.read_bytes().decode()
    assert "rosh" in written.replace(str(place.top), "")
    if text.strip():
        assert value(path)["theme"] == "café ☕" and "café ☕" in written
        assert (written.count("\n") == written.count("\r\n") > 0) == ("\r\n" in text)
        # pi takes a file with a byte order mark for a broken one.
        assert written.startswith("\ufeff") == (text.startswith("\ufeff") and words != "pi")
    setup(place, f"{words} --undo")
    assert path.read_bytes() == text.encode()


@pytest.mark.parametrize("text", SAVED)
@pytest.mark.parametrize("words", SETUPS)
def test_undo_keeps_what_was_changed_since(words, text, place):
    path = saved(place, words, text)
    old = value(path)
    setup(place, f"{words} --write")
    path.write_text(json.dumps(value(path) | {"later": 1}, indent=4))
    assert "already set up" in setup(place, f"{words} --write")
    setup(place, f"{words} --undo")
    assert value(path) == old | {"later": 1}


def test_undo_leaves_a_shell_that_was_chosen_since(place):
    path = saved(place, "pi", SAVED[3])
    setup(place, "pi --write")
    path.write_text('{"shellPath": "/bin/dash"}')
    assert status(place, "pi") == (False, f"{path} no longer points at rosh")
    setup(place, "pi --undo")
    assert value(path) == {"shellPath": "/bin/dash"}


def test_comments_stay_for_a_client_that_reads_them(place):
    text = '// top\n{\n  "a": "http://x", // mine\n  /* "shell": "old" */\n}\n'
    path = place.write(place.top / "config_home/opencode/opencode.jsonc", text)
    setup(place, "opencode --write")
    assert path.read_text().startswith(text.removesuffix("}\n"))
    assert value(path)["shell"].endswith("/rosh")
    assert not path.with_suffix(".json").exists()


@pytest.mark.parametrize(
    ("words", "text", "cause"),
    [
        ("pi", '{\n// mine\n"a": 1}', "line 2 has a comment"),
        ("pi", '{"a": 1,}', "trailing comma"),
        ("opencode", '{\n"a": }', "not valid JSON (Expecting value: line 2"),
        ("opencode", "{} /* open", "not valid JSON"),
        ("opencode", "[]", "must be an object"),
        ("claude", '{"env": null}', "`env` must be an object"),
        ("claude --hook", '{"hooks": {"PreToolUse": {}}}', "`hooks.PreToolUse` must be a list"),
        ("claude", "{}".encode("utf-16"), "not UTF-8"),
        ("pi --policy missing", "{}", "no shipped policy"),
    ],
)
def test_bad_input_is_named_and_nothing_is_changed(words, text, cause, place):
    saved(place, words, text)
    before = contents(place)
    assert cause in setup(place, f"{words} --write", status=2)
    assert contents(place) == before


def test_a_settings_path_that_is_no_file_is_named(place):
    path = saved(place, "pi", "")
    path.unlink()
    os.mkfifo(path)
    assert "not a regular file" in setup(place, "pi --write", status=2)


def test_a_failed_write_takes_the_others_back(place):
    place.write(place.home / ".local", "a file, where a folder is needed")
    before = contents(place)
    assert ".local" in setup(place, "gemini --shell --write", status=2)
    assert contents(place) == before


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o750])
def test_a_link_to_the_settings_and_their_mode_stay(mode, place):
    real = place.write(place.home / "dotfiles/pi.json", SAVED[0])
    real.chmod(mode)
    link = saved(place, "pi", "")
    link.unlink()
    link.symlink_to(real)
    for action, present in (("--write", True), ("--undo", False)):
        setup(place, f"pi {action}")
        assert link.is_symlink() and stat.S_IMODE(real.stat().st_mode) == mode
        assert ("shellPath" in value(real)) == present


def test_the_copy_of_the_settings_is_private(place):
    saved(place, "claude", '{"env": {"ANTHROPIC_API_KEY": "not-a-real-key"}}')
    setup(place, "claude --write")
    (record,) = (place.top / "state_home").rglob("*.json")
    assert stat.S_IMODE(record.stat().st_mode) == 0o600
    record.write_text("[]")
    assert "damaged" in setup(place, "claude --undo", status=2)
    assert "damaged" in status(place, "claude")[1]


@pytest.mark.parametrize(
    ("client", "variable"), [("pi", "PI_CODING_AGENT_DIR"), ("claude", "CLAUDE_CONFIG_DIR")]
)
def test_the_clients_own_variable_moves_its_settings(client, variable, place):
    setup(place, f"{client} --write", env={variable: str(place.top / "moved")})
    assert (place.top / "moved/settings.json").exists()
    setup(place, f"{client} --undo")
    assert not (place.top / "moved").exists()


def test_the_hook_and_the_shell_replace_each_other(place):
    path = saved(place, "claude", "{}")
    for words, key in (("", "env"), ("--hook", "hooks"), ("--hook --policy dev", "hooks")):
        setup(place, f"claude {words} --write")
        assert list(value(path)) == [key]
    (entry,) = value(path)["hooks"]["PreToolUse"]
    assert entry["hooks"][0]["command"].endswith("hook claude --policy dev || exit 2")
    setup(place, "claude --undo")
    assert path.read_text() == "{}"


def test_the_shell_keeps_its_policy_whatever_the_folders_are_called(place):
    place.env["XDG_CONFIG_HOME"] = str(place.top / "it's é $x")
    place.write("my'$x.toml", 'extends = "readonly"\n[rules]\n"echo *" = "deny"\n')
    setup(place, "pi --write --policy my'$x.toml")
    shell = value(place.top / FILES["pi"])["shellPath"]
    assert place.run(shell, "-c", "pwd", cwd=place.home).returncode == 0
    assert place.run(shell, "-c", "echo hi", cwd=place.home).returncode == 126
    assert "refuses `echo *`" in " ".join(setup(place, "pi --instructions").split())


def test_the_check_that_setup_suggests_fits_the_policy(place):
    assert "`touch x`: rosh should refuse" in setup(place, "claude --write --policy dev")
    assert "only in `roshctl draft diff`" in setup(place, "claude --write --policy draft")


@pytest.mark.parametrize(
    ("words", "how"),
    [
        ("claude --plan-only", "in plan mode"),
        ("pi --plan-only", "with the tool bash_readonly"),
        ("zed", "with rosh's tool `run`"),
    ],
)
def test_the_suggested_check_avoids_a_shell_that_rosh_does_not_guard(place, words, how):
    assert f"`touch x` {how}: " in setup(place, f"{words} --write")


def test_a_shell_that_cannot_run_is_noticed_and_repaired(place):
    setup(place, "claude --write")
    shell = value(place.top / FILES["claude"])["env"]["CLAUDE_CODE_SHELL"]
    os.chmod(shell, 0o644)
    assert status(place, "claude") == (False, f"{shell} is missing or not executable")
    setup(place, "claude --write")
    assert status(place, "claude")[0]


def test_gemini_gets_rosh_for_its_lines_and_bash_for_scripts(place):
    place.env["XDG_CONFIG_HOME"] = str(place.top / "it's [é] $x")
    # This stands where a version manager's shim would.
    shim = '#!/usr/bin/env bash\n: > started\nPATH=/first:$PATH\nexec bash -c "$1"\n'
    place.write(place.top / "tools/gemini", shim).chmod(0o755)
    place.env["PATH"] += f":{place.top}/tools"
    setup(place, "gemini --shell --write")
    starter = place.home / ".local/bin/gemini-rosh"
    assert place.run(starter, "rm started").returncode == 126
    assert (place.project / "started").exists()
    assert place.run(starter, "bash -c 'echo $PATH'").stdout == f"/first:{place.env['PATH']}\n"
    shutil.rmtree(place.env["XDG_CONFIG_HOME"])
    assert place.run(starter, "rm started").returncode == 1


def test_a_script_of_the_users_own_is_not_overwritten(place):
    own = place.write(place.home / ".local/bin/gemini-rosh", "mine")
    assert "not roshctl's own" in setup(place, "gemini --shell --write", status=2)
    assert own.read_text() == "mine"


@pytest.mark.parametrize(
    ("client", "step"),
    [
        ("codex --login-shell", "useradd"),
        ("mcp", '"mcpServers"'),
        ("aider", " SHELL="),
        ("goose", "GOOSE_SHELL="),
        ("mini-swe-agent", "--environment-class"),
    ],
)
def test_the_other_clients_get_steps(client, step, place):
    before = contents(place)
    shown = setup(place, f"{client} --policy strict")
    assert step in shown and "strict" in shown and "The boundary:" in shown
    setup(place, f"{client} --write", status=2)
    assert contents(place) == before


def test_the_instructions_follow_the_policy(place):
    def sentence(policy, start):
        text = " ".join(setup(place, f"codex --instructions --policy {policy}").split())
        return text.partition(start)[2].partition("`. ")[0] + "`"

    assert "`sort`" in sentence("readonly", "commands such as")
    assert "`sort`" in sentence("strict", "also refuses")
    assert "`rm`" in sentence("readonly", "also refuses")
    rules = '"mytool *" = "allow"\n"git fetch" = { verdict = "allow", confine = false }\n'
    place.write(place.config / "policy.toml", f"[rules]\n{rules}")
    assert "`mytool *`" in sentence("readonly", "commands such as")
    assert sentence("readonly", "may make changes: ") == "`git fetch`"


def test_plain_setup_lists_the_agents_that_are_here(place):
    place.env["PATH"] = str(place.top / "tools")
    assert "No agent" in setup(place, "")
    place.write(place.top / "tools/codex").chmod(0o755)
    (place.top / "config_home/zed").mkdir()
    setup(place, "claude --plan-only --write")
    rows = dict(row.split(None, 1) for row in setup(place, "").split("\n\n")[0].splitlines())
    assert list(rows) == ["claude", "codex", "zed"]
    assert "for plan mode only" in rows["claude"] and "not set up" in rows["codex"]


def test_codex_is_not_called_set_up_until_it_trusts_the_hook(place):
    setup(place, "codex --write")
    assert not status(place, "codex")[0]
    key = f"{place.home}/.codex/hooks.json:pre_tool_use:0:0"
    place.write(place.home / ".codex/config.toml", f'[hooks.state."{key}"]\ntrusted_hash = "x"\n')
    assert status(place, "codex")[0]


def test_a_server_entry_joins_the_others_and_keeps_the_policy(place):
    path = place.write(place.home / ".kiro/settings/mcp.json", '{"mcpServers": {"other": {}}}')
    setup(place, "kiro --policy dev --write")
    servers = value(path)["mcpServers"]
    assert list(servers) == ["other", "rosh"]
    assert servers["rosh"]["args"] == ["mcp", "--policy", "dev"]


@pytest.mark.parametrize(
    ("client", "file", "key"),
    [
        ("amp", "config_home/amp/settings.json", "amp.mcpServers"),
        ("amp", "config_home/amp/settings.jsonc", "amp.mcpServers"),
        ("cline", "home/.cline/data/settings/cline_mcp_settings.json", "mcpServers"),
        ("openhands", "home/.openhands/mcp.json", "mcpServers"),
        ("qwen", "home/.qwen/settings.json", "mcpServers"),
        ("windsurf", "home/.codeium/windsurf/mcp_config.json", "mcpServers"),
        ("zed", "config_home/zed/settings.json", "context_servers"),
    ],
)
def test_a_server_entry_goes_where_the_client_looks(client, file, key, place):
    path = place.write(place.top / file, "{}")
    setup(place, f"{client} --write")
    assert value(path)[key]["rosh"]["args"] == ["mcp"]


def test_a_server_is_not_called_set_up_without_the_sdk(place, monkeypatch):
    setup(place, "zed --write")
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "pip install '.[mcp]'" in status(place, "zed")[1]


KIRO, CLAUDE, GEMINI = ".kiro/settings/mcp.json", ".claude/settings.json", ".gemini/settings.json"


def add_before(path, key, member):
    path.write_text(path.read_text().replace(f'"{key}":', f'{member}, "{key}":', 1))


@pytest.mark.parametrize(
    ("words", "file", "member"),
    [("kiro", KIRO, '"autoApprove": ["run"]'), ("claude --hook", CLAUDE, '"timeout": 60')],
)
def test_an_entry_that_has_gained_a_key_is_still_roshs(words, file, member, place):
    client, path = words.split()[0], place.write(place.home / file, '{"theme": "dark"}')
    setup(place, f"{words} --write")
    add_before(path, "command", member)
    assert status(place, client)[0]
    assert "already set up" in setup(place, f"{words} --write")
    setup(place, f"{client} --undo")
    assert value(path) == {"theme": "dark"}


def test_undo_says_so_if_it_leaves_an_entry_that_was_rewritten(place):
    setup(place, "kiro --write")
    path = place.home / KIRO
    path.write_text(path.read_text().replace('"mcp"', '"mcp", "--ask"'))
    said = setup(place, "kiro --undo")
    assert "still names" in said and "no longer uses" not in said
    assert value(path)["mcpServers"]["rosh"]["args"] == ["mcp", "--ask"]


@pytest.mark.parametrize(
    ("words", "file", "key", "member"),
    [
        ("kiro", KIRO, "command", '"disabled": true'),
        ("claude --hook", CLAUDE, "command", '"async": true'),
        ("claude --hook", CLAUDE, "hooks", '"disableAllHooks": true'),
        ("gemini", GEMINI, "hooks", '"hooksConfig": {"enabled": false}'),
        ("gemini", GEMINI, "hooks", '"hooksConfig": {"disabled": ["rosh"]}'),
    ],
)
def test_an_entry_that_is_switched_off_is_not_called_set_up(words, file, key, member, place):
    setup(place, f"{words} --write")
    add_before(place.home / file, key, member)
    holds, why = status(place, words.split()[0])
    assert not holds and member.split('"')[1] in why
    assert "does not hold yet" in setup(place, f"{words} --write")


def test_gemini_keeps_its_starter_when_it_is_set_up_again(place):
    setup(place, "gemini --shell --write")
    assert "already set up" in setup(place, "gemini --write")


@pytest.mark.parametrize(
    ("policy", "lasts"),
    [
        ("readonly", 'only in "$TMPDIR"'),
        ("dev", "lasts to the end of that line"),
        ("draft", "only when a person applies them"),
    ],
)
def test_the_instructions_say_what_lasts_and_what_rosh_says(policy, lasts, place):
    text = " ".join(setup(place, f"claude --instructions --policy {policy}").split())
    assert lasts in text and "`rosh: refused`" in text and "`rosh: note:`" in text
