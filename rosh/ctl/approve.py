"""roshctl approve: the console at which a person answers waiting lines."""

import argparse
import asyncio
import os

from rosh.base import process
from rosh.base.errors import UsageError
from rosh.policy import load
from rosh.review import config
from rosh.review.answer import LOCKED, console_folder
from rosh.review.console import Console
from rosh.review.desk import Desk
from rosh.review.grants import Grants


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "While it is open, a line that needs approval waits for an answer here: y runs it once, "
        "a runs it always (Tab switches from the exact line to a pattern), n refuses it, and r "
        "refuses it with a reason. t tries it in a throwaway overlay, and shows what it would "
        "change. An approved line runs unconfined. Ctrl-C closes the console "
        "and refuses the lines that still wait. If you are in the group that a locked account's "
        "policy names as its approvers, that account's lines wait here too. "
        "Settings: rosh-config(5)."
    )


def run(arguments: argparse.Namespace) -> int:
    environment = process.environment()
    if load(None, environment, "/").locked:
        raise UsageError(LOCKED)
    settings = config.load(environment)
    if not os.isatty(0):
        raise UsageError("approve needs a terminal, with a person at it")
    folder = console_folder(environment)
    with open(0, "w", errors="backslashreplace", closefd=False) as terminal:
        console = Console(Desk(settings, terminal, environment, Grants()), folder)
        asyncio.run(console.serve())
    return 0
