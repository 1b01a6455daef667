"""roshctl mcp: serve the tools `run` and `check` on standard input and output."""

import argparse
import asyncio
import importlib.util
import os
import shutil
from typing import Literal

from rosh.base import process
from rosh.base.errors import UsageError
from rosh.library.shell import Shell


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--policy", metavar="NAME|FILE", help="in place of the default")
    parser.add_argument("--folder", help="start the shell there, and not in the current folder")
    parser.add_argument(
        "--ssh",
        nargs="+",
        action="extend",
        default=[],
        metavar="HOST",
        help="also run lines on these hosts, whose shell must be a locked rosh",
    )
    parser.add_argument(
        "--ask",
        action="store_true",
        help="put lines that need approval to `roshctl approve`; `run` is then not read-only",
    )


def run(arguments: argparse.Namespace) -> int:
    if not importlib.util.find_spec("mcp"):
        from rosh.clients.records import NO_MCP

        raise UsageError(NO_MCP)
    for host in arguments.ssh:
        if host.startswith("-") or not host.isprintable() or host.split() != [host]:
            raise UsageError(f"`{host}` is not a host; give each as ssh takes it, like user@web1")
    if arguments.ssh and not shutil.which("ssh"):
        raise UsageError("--ssh needs OpenSSH's `ssh` on PATH")
    # A client starts the server without a shell, so nothing else would expand a `~`.
    folder = os.path.expanduser(arguments.folder or process.folder())
    policy = arguments.policy and os.path.expanduser(arguments.policy)
    if not os.path.isdir(folder):
        raise UsageError(f"the shell cannot start in {folder}, which is not a folder")
    from rosh.ctl.mcp.server import Tools, serve

    ask: Literal["console", "nobody"] = "console" if arguments.ask else "nobody"
    with Shell(folder, policy, process.environment(), ask) as shell:
        asyncio.run(serve(Tools(shell, list(dict.fromkeys(arguments.ssh)), arguments.ask)))
    return 0
