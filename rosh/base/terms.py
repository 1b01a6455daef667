"""The words that decide what may run, as types, so that mypy catches a misspelt one.

Modules import this only under TYPE_CHECKING, which keeps `typing` off the start-up path.
"""

from typing import Literal, Protocol

# "ask" is refused unless a person approves the line. Nobody can approve a "deny".
Verdict = Literal["allow", "ask", "deny"]
# A rule over paths can also hide a file's content, and leave its name visible.
RuleVerdict = Literal["allow", "secret", "ask", "deny"]
# Why an allowed line is safe: the judge has seen all that it does, or the kernel stands behind it.
Basis = Literal["proved", "confined"]
# What a sandbox opens. For a line: writes that are thrown away. For one command: IP sockets, Unix
# sockets, the sight of other processes, or sockets that can only ask about network interfaces.
Opening = Literal["overlay", "network", "unix", "processes", "interfaces"]
LimitName = Literal["memory", "processes", "scratch", "seconds"]
Risk = Literal["safe-ro", "safe-rw", "unknown", "unsafe"]

# Why a text has no tree. nodes.ParseError describes each.
ParseFault = Literal["invalid", "incomplete", "unsupported", "limit"]

# The values of an entry's keys. docs/catalogue.md describes each.
Syntax = Literal["gnu", "posix", "words", "tar", "find", "dd", "none"]
Role = Literal[
    "TEXT", "NAME", "FILE", "TREE", "LIST", "OUTPUT", "DIR", "REVPATH", "GITCONFIG", "GITDIR",
    "SED", "AWK", "FILTER", "INPUT", "COMMAND", "PLACEHOLDER", "ASSIGNMENT", "VARIABLE", "BASH",
    "SH", "SUBCOMMAND", "URL", "HOST", "PORT", "DOMAIN", "PROGRAM", "ENVIRONMENT",
]  # fmt: skip
Reader = Literal[
    "psql", "mysql", "redis", "sqlite", "curl", "dig", "s_client", "graphql", "ls-remote", "npm",
    "ps",
]  # fmt: skip
Completion = Literal["process", "pid", "user", "unit"]
Effect = Literal[
    "", "cd", "pushd", "popd", "export", "declare", "unset", "read", "printf", "test", "let",
    "eval", "watch", "shell", "set", "shift", "jump", "trap", "git",
]  # fmt: skip


class Spanned(Protocol):
    """Anything that has a place in a text."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
