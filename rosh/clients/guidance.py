"""What `roshctl setup` tells a person: the steps for some clients, and each one's boundary."""

import json
from shlex import quote

from rosh.clients.agents import AGENTS
from rosh.clients.plans import Wish, server
from rosh.clients.programs import program, rosh

_BOUNDARIES = {
    "pi": """\
rosh guards pi's bash tool and nothing else. Its edit and write tools change files
without a shell, and its read tool can read secrets. To leave only the shell, start it as:
    pi --tools bash --no-mcp
A project's .pi/settings.json can name another shell, and extensions run inside pi itself.""",
    "pi extension": """\
rosh guards the tool bash_readonly, and pi's own bash stays as it is. Give a mode or a
subagent only that tool, or start pi as:
    pi --tools bash_readonly --no-mcp
A line that you approve in pi's dialog runs unconfined.""",
    "opencode extension": """\
rosh guards the bash tool of the plan agent, and of the subagents that it starts. The other
agents run plain bash, and so does `opencode --pure`, which loads no plugin.""",
    "opencode": """\
rosh guards opencode's bash tool and nothing else. Its edit, write and patch tools change
files without a shell, and its read and grep tools can read secrets. To switch the writers off, add
this to the same file:
    "permission": {"edit": "deny"}
A project's opencode.json can override both settings; OPENCODE_DISABLE_PROJECT_CONFIG=1 stops that.
Plugins, formatters and MCP servers run outside rosh.""",
    "gemini": """\
rosh guards run_shell_command and nothing else. write_file and replace change files without a
shell, and read_file can read secrets. To switch the writers off, save this in ~/.gemini/policies/:
    [[rule]]
    toolName = ["write_file", "replace"]
    decision = "deny"
    priority = 999
MCP servers run outside rosh. A project's settings can switch hooks off.""",
    "claude": """\
rosh guards Claude Code's Bash tool and nothing else. Other tools write without a shell, such
as Edit, EnterWorktree and CronCreate, and Read can read secrets. So name those that it may use:
    claude --tools {tools} --strict-mcp-config
A project's .claude/settings.json can name another shell or switch hooks off; to ignore it, start
`claude --setting-sources user`. Other hooks run outside rosh.
One invalid value makes Claude Code ignore the whole settings file, and so run plain bash.""",
    "codex": """\
rosh is no boundary for Codex. Its model can name another shell in any call, and
apply_patch changes files without one. Codex's own `--sandbox read-only` is what stops writes;
rosh adds a clear refusal before a line starts. Inside that sandbox rosh cannot write its log.""",
    "codex hook": """\
Codex passes over a new or changed hook until you trust it: start codex, and enter /hooks.
rosh then guards its command lines. But its model can name another shell for a line, and
apply_patch changes files without one, so keep `--sandbox read-only` too.
To give Codex an account whose shell is rosh instead, see: roshctl setup codex --login-shell""",
    "copilot": """\
rosh guards Copilot CLI's bash tool and nothing else. create and edit change files without a
shell, and view can read secrets. To name the tools that it may use, start it as:
    copilot --available-tools bash,view,grep,glob
A repository's settings can switch hooks off.""",
    "vscode": """\
rosh guards the agent's terminal tool and nothing else. Its tools that edit files and run
tasks need no terminal: switch them off in the chat's list of tools. Hooks must be switched on.""",
    "cursor": """\
rosh guards the agent's Shell tool and nothing else. Its tools that write and delete files
need no shell, and it can read secrets. Use Ask mode to go without the writers.""",
    "mcp": """\
This adds rosh's tools `run` and `check`, and needs rosh's extra `mcp`. It takes nothing
away: switch off {title}'s own shell and its tools that write, or the agent can use those.""",
    "aider": """\
aider edits files and commits by itself, which --dry-run stops. rosh guards only /run, /test
and the commands that the model suggests, and only while aider's standard input is a terminal:
otherwise aider uses /bin/sh. /git and the linters never use $SHELL.""",
    "goose": """\
rosh guards the developer extension's shell tool and nothing else. Its tools that write
and edit change files without a shell: under `goose configure`, choose an approval mode and set
those tools to "Never Allow". Other extensions run outside rosh.""",
    "mini-swe-agent": """\
The shell is mini-swe-agent's only tool, so rosh guards all that its model does.""",
}

_BOTH = """\
Plain `gemini` reaches rosh through a hook. `gemini-rosh`, in ~/.local/bin, starts it with rosh
as its shell, which holds even where hooks are switched off."""

_DRAFT = """\
Only the shell is in the draft. Any other tool sees the real files, without the draft's changes."""

_STEPS = {
    "mcp": """\
Add this to the client's list of MCP servers:
{entry}""",
    "codex": """\
Codex runs the account's login shell, and only one that is named bash, zsh or sh. So give it an
account of its own, whose shell is rosh under the name bash. That account must be able to read
rosh's installation.
    sudo install -d /usr/local/lib/rosh
    sudo ln -s {rosh} /usr/local/lib/rosh/bash
    sudo useradd --create-home --shell /usr/local/lib/rosh/bash codex
Then start it as:
    sudo -H -u codex {policy}codex --sandbox read-only""",
    "aider": """\
Start aider, at a terminal, as:
    {policy}SHELL={rosh} aider --dry-run""",
    "goose": """\
Start goose as:
    {policy}GOOSE_SHELL={rosh} goose""",
    "mini-swe-agent": """\
Save this as rosh_environment.py, in a folder of its own:
    import shlex
    from minisweagent.environments.local import LocalEnvironment

    class Rosh(LocalEnvironment):
        def execute(self, action, *arguments, **options):
            line = {start!r} + shlex.quote(action.get("command", ""))
            return super().execute({{**action, "command": line}}, *arguments, **options)
Then start it as:
    PYTHONPATH=FOLDER mini --environment-class rosh_environment.Rosh""",
}


def boundary(wish: Wish, drafts: bool) -> str:
    text = _limits(wish).replace("{tools}", "Bash" if drafts else "Bash,Read,Grep,Glob")
    return f"{text}\n{_DRAFT}" if drafts else text


def _limits(wish: Wish) -> str:
    if wish.way == "mcp" or wish.client == "mcp":
        title = AGENTS[wish.client].title if wish.way == "mcp" else "the client"
        return _BOUNDARIES["mcp"].format(title=title)
    text = _BOUNDARIES.get(f"{wish.client} {wish.way}", _BOUNDARIES[wish.client])
    if (wish.client, wish.way) == ("gemini", "shell"):
        return f"Plain `gemini` still runs plain bash. Its hooks run through rosh too.\n{text}"
    if wish.way == "both":
        return f"{_BOTH}\n{text}"
    if wish.plan_only and wish.way == "hook":
        return f"This holds in plan mode only. In any other mode, lines run in plain bash.\n{text}"
    return text


def steps(client: str, policy: str | None) -> str:
    return _STEPS[client].format(
        rosh=quote(program("rosh")),
        policy=f"env ROSH_POLICY={quote(policy)} " if policy else "",
        entry=json.dumps({"mcpServers": {"rosh": server(policy)}}, indent=2),
        start=f"exec {rosh(policy)} -c -- ",
    )
