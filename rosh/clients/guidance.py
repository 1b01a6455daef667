"""What `roshctl setup` tells a person: the steps for some clients, and each one's boundary."""

from shlex import quote

from rosh.clients.plans import program, rosh

TITLES = {
    "pi": "pi",
    "opencode": "opencode",
    "gemini": "Gemini CLI",
    "claude": "Claude Code",
    "codex": "Codex",
    "aider": "aider",
    "goose": "goose",
    "mini-swe-agent": "mini-swe-agent",
}

BOUNDARIES = {
    "pi": """\
rosh guards pi's bash tool and nothing else. Its edit and write tools change files
without a shell, and its read tool can read secrets. To leave only the shell, start it as:
    pi --tools bash
A project's .pi/settings.json can name another shell, and extensions run inside pi itself.""",
    "opencode": """\
rosh guards opencode's bash tool and nothing else. Its edit, write and patch tools change
files without a shell, and its read and grep tools can read secrets. To switch the writers off, add
this to the same file:
    "permission": {"edit": "deny"}
A project's opencode.json can override both settings; OPENCODE_DISABLE_PROJECT_CONFIG=1 stops that.
Plugins, formatters and MCP servers run outside rosh.""",
    "gemini": """\
Gemini CLI has no setting for its shell, so plain `gemini` still runs plain bash.
rosh guards run_shell_command and nothing else. write_file and replace change files without a
shell, and read_file can read secrets. To switch the writers off, add to ~/.gemini/settings.json:
    "tools": {"exclude": ["write_file", "replace"]}
MCP servers run outside rosh. Gemini CLI's hooks run through it, and are refused if they write.""",
    "claude": """\
rosh guards Claude Code's Bash tool and nothing else. Edit, Write and NotebookEdit change
files without a shell, and Read can read secrets. To switch the writers off, add to the same file:
    "permissions": {"deny": ["Edit", "Write", "NotebookEdit"]}
A project's .claude/settings.json can name another shell or switch hooks off; to ignore it, start
`claude --setting-sources user`. Other hooks and MCP servers run outside rosh.
One invalid value makes Claude Code ignore the whole settings file, and so run plain bash.""",
    "codex": """\
rosh is no boundary for Codex. Its model can name another shell in any call, and
apply_patch changes files without one. Codex's own `--sandbox read-only` is what stops writes;
rosh adds a clear refusal before a line starts. Inside that sandbox rosh cannot write its log.""",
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

_STEPS = {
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


def steps(client: str, policy: str | None) -> str:
    return _STEPS[client].format(
        rosh=quote(program("rosh")),
        policy=f"env ROSH_POLICY={quote(policy)} " if policy else "",
        start=f"exec {rosh(policy)} -c -- ",
    )
