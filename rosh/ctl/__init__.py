"""roshctl. Each subcommand is a module with `configure(parser)` and `run(arguments)`."""

import argparse
import importlib
import sys
from collections.abc import Collection
from typing import NoReturn

from rosh import __version__
from rosh.base.errors import USAGE
from rosh.base.process import finish

SUBCOMMANDS = {
    "check": "give the verdict on a line, without running it",
    "explain": "say what a line does and how risky it is",
    "policy": "list, show, edit, import and test policies",
    "approve": "answer the lines that need a person's approval",
    "draft": "review, apply or discard the changes that a draft holds",
    "log": "read the audit log",
    "setup": "point a coding agent or a login account at rosh",
    "hook": "answer a coding agent's hook",
    "mcp": "serve the tools `run` and `check` to an MCP client",
    "doctor": "show what is enforced here, and how to fix what is not",
}


def build_parser(wanted: Collection[str] = SUBCOMMANDS) -> argparse.ArgumentParser:
    """The parser, with the arguments of the wanted subcommands: only those are imported."""
    parser = argparse.ArgumentParser(prog="roshctl", description="Inspect and set up rosh.")
    parser.add_argument("--version", action="version", version=f"roshctl {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in SUBCOMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if name in wanted:
            module = importlib.import_module(f"rosh.ctl.{name}")
            module.configure(subparser)
            subparser.set_defaults(run=module.run)
    return parser


def main() -> NoReturn:
    finish("roshctl", _dispatch, failure=USAGE)


def _dispatch() -> int:
    arguments = build_parser(sys.argv[1:2]).parse_args()
    status: int = arguments.run(arguments)
    return status
