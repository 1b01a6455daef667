"""`roshctl hook CLIENT`: answer a coding agent's hook. See docs/agents.md.

Most clients run the command after any failure of a hook other than status 2. So whatever goes
wrong here ends in that status: an error, a signal, or taking too long.
"""

import argparse
import json
import os
import signal
import sys

from rosh.base import process
from rosh.base.errors import UsageError
from rosh.clients import hooks
from rosh.clients.hooks import events
from rosh.clients.hooks.events import PASS, Event, Ruling
from rosh.clients.hooks.ruling import rule
from rosh.core.context import load_context
from rosh.core.decide import decide
from rosh.policy.layers import is_file

BLOCK = 2
PATIENCE = 25.0  # seconds; less than any client waits before it gives up on a hook

_SIGNALS = (signal.SIGALRM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "client", choices=hooks.CLIENTS, metavar="CLIENT", help=", ".join(hooks.CLIENTS)
    )
    parser.add_argument("--policy", metavar="NAME|FILE", help="use this policy")
    parser.add_argument("--plan-only", action="store_true", help="answer only in plan mode")
    # This abbreviation of --policy must keep working, though --plan-only starts the same way.
    parser.add_argument("--p", dest="policy", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    try:
        for number in _SIGNALS:
            signal.signal(number, _stop)
        signal.setitimer(signal.ITIMER_REAL, PATIENCE)
        if (answer := _answer(_event(sys.stdin.buffer.read()), arguments)) is not None:
            sys.stdout.write(json.dumps(answer) + "\n")
            sys.stdout.flush()
    except BaseException as error:
        cause = str(error) or type(error).__name__
        raise UsageError(f"the hook failed, so nothing was run: {cause}") from None
    return 0


def _stop(number: int, _: object) -> None:
    """Exit at once: an exception could be caught, or be raised halfway through the answer."""
    cause = "took too long" if number == signal.SIGALRM else f"got signal {number}"
    try:
        os.write(2, f"roshctl: the hook {cause}, so nothing was run\n".encode())
    finally:
        os._exit(BLOCK)


def _event(data: bytes) -> Event:
    try:
        event = json.loads(data)
    except ValueError as error:
        raise UsageError(f"its input is not JSON ({error})") from None
    if not isinstance(event, dict):
        raise UsageError("its input is not a JSON object with a `tool_name`")
    return event


def _answer(event: Event, arguments: argparse.Namespace) -> Event | None:
    policy, environment = arguments.policy, process.environment()
    if policy and is_file(policy):
        policy = os.path.abspath(policy)
    if arguments.client == "pi":
        from rosh.clients.hooks import pi

        asked = events.shell_call(event.get("tool_input"), event.get("cwd"))
        return pi.answer(event, decide(asked.line, load_context(environment, asked.folder, policy)))

    client = hooks.sender(event, arguments.client)
    dialect = hooks.dialect(client)
    if arguments.plan_only and client != arguments.client:
        # Cursor or VS Code has loaded another client's hook, and is not in that client's plan mode.
        return dialect.write(PASS)
    call = dialect.read(event)
    if isinstance(call, Ruling):
        return dialect.write(call)
    if arguments.plan_only and call.mode == "other":
        return dialect.write(PASS)
    own = dialect.own_rules(event, call, environment)
    return dialect.write(rule(call, own, load_context(environment, call.folder, policy), policy))
