"""`roshctl hook claude`: Claude Code's PreToolUse hook. See docs/agents.md.

Claude Code runs the command after any failure of a hook other than status 2. So whatever goes
wrong here ends in that status: an error, a signal, or taking too long.
"""

import argparse
import json
import os
import signal
import sys
from collections.abc import Iterator
from shlex import quote
from typing import TYPE_CHECKING, Any

from rosh import audit
from rosh.base import process
from rosh.base.errors import UsageError
from rosh.base.patterns import matches_command
from rosh.base.text import escape
from rosh.clients import claude_rules, handover, plans
from rosh.core.context import load_context
from rosh.core.decide import decide
from rosh.core.messages import refusal
from rosh.judge.judgement import Judgement
from rosh.judge.reasons import Reason
from rosh.policy.importers import claude
from rosh.policy.importers.claude import Permission
from rosh.policy.importers.conversion import Conversion
from rosh.policy.layers import is_file
from rosh.policy.tightening import tightened

if TYPE_CHECKING:
    from rosh.judge.reasons import Weight

BLOCK = 2
PATIENCE = 30.0  # seconds; less than Claude Code waits before it gives up on a hook

_SIGNALS = (signal.SIGALRM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
# In the other permission modes, it may not be a person who answers.
_ATTENDED = ("default", "acceptEdits", "plan")
_FOLDER_NOTE = "A `cd` lasts only to the end of its line. The next line starts in {} again."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("client", choices=["claude"], metavar="CLIENT", help="claude")
    parser.add_argument("--policy", metavar="NAME|FILE", help="use this policy")


def run(arguments: argparse.Namespace) -> int:
    try:
        for number in _SIGNALS:
            signal.signal(number, _stop)
        signal.setitimer(signal.ITIMER_REAL, PATIENCE)
        if answer := _answer(_event(sys.stdin.buffer.read()), arguments.policy):
            output = {"hookSpecificOutput": {"hookEventName": "PreToolUse", **answer}}
            sys.stdout.write(json.dumps(output) + "\n")
            sys.stdout.flush()
    except BaseException as error:
        cause = str(error) or type(error).__name__
        raise UsageError(f"the hook failed, so nothing was run: {cause}") from None
    return 0


def _stop(number: int, _: object) -> None:
    """An exception could be caught on its way out, or come as the answer is being written."""
    cause = "took too long" if number == signal.SIGALRM else f"got signal {number}"
    try:
        os.write(2, f"roshctl: the hook {cause}, so nothing was run\n".encode())
    finally:
        os._exit(BLOCK)


def _event(data: bytes) -> dict[str, Any]:
    try:
        event = json.loads(data)
    except ValueError as error:
        raise UsageError(f"its input is not JSON ({error})") from None
    if not isinstance(event, dict) or not isinstance(event.get("tool_name"), str):
        raise UsageError("its input has no `tool_name`")
    if event.get("hook_event_name", "PreToolUse") != "PreToolUse":
        raise UsageError("it answers only PreToolUse")
    return event


def _answer(event: dict[str, Any], policy: str | None) -> dict[str, object]:
    """The decision on a call of the Bash tool. Other tools are left to Claude Code's own rules."""
    if event["tool_name"] != "Bash":
        return {}
    call, folder = event.get("tool_input"), event.get("cwd") or process.folder()
    if not isinstance(call, dict) or not isinstance(line := call.get("command"), str):
        raise UsageError("its input has no `tool_input.command`")
    if not (isinstance(folder, str) and os.path.isabs(folder) and os.path.isdir(folder)):
        raise UsageError(f"`cwd` is not the whole path of a folder: {folder}")
    if policy and is_file(policy):
        policy = os.path.abspath(policy)
    environment = process.environment()
    context = load_context(environment, folder, policy)
    own = claude_rules.refusals(environment, folder)
    working = claude_rules.folders(environment, folder)

    def handed(rules: list[Permission]) -> str | None:
        claude.add(conversion := Conversion("Claude Code"), rules, working)
        return handover.write(conversion, environment)

    decision = decide(line, context)
    runs_confined = decision.judgement.verdict == "allow"
    if runs_confined and own and decision.judgement.needs.unconfined:
        return {}  # no sandbox would hold Claude Code's rules, so it must see the line itself
    if file := handed(own):
        context = context._replace(policy=tightened(context.policy, file, environment))
        decision = decide(line, context)
    judgement = decision.judgement.refused_for(*_on_whole_line(line, own))
    # rosh judges the line again, logs it, and confines it. What a person has approved is not
    # asked about a second time.
    if judgement.verdict == "ask":
        file = handed([rule for rule in own if rule.verdict == "deny"])
    options = f" --tighten {quote(file)}" if file else ""
    command = f"{plans.rosh(policy)}{options} -c -- {quote(line)}"
    rewritten = {"updatedInput": call | {"command": command}}
    if judgement.verdict == "allow":
        answer = _permission("allow", f"rosh: allowed by the policy {escape(context.policy.name)}")
        if any(step.entry and step.entry.effect in ("cd", "pushd") for step in judgement.steps):
            answer["additionalContext"] = _FOLDER_NOTE.format(folder)
        return answer | rewritten

    audit.record(line, context, judgement, None)
    attended = event.get("permission_mode", "default") in _ATTENDED
    if judgement.verdict == "ask" and runs_confined:
        return _permission("ask", _question("this needs approval", judgement)) | rewritten
    if judgement.verdict == "ask" and attended and not context.policy.locked:
        lead = "this needs approval, and would then run unconfined"
        return _permission("ask", _question(lead, judgement))
    return _permission("deny", refusal(line, judgement, context.policy.name))


def _on_whole_line(line: str, rules: list[Permission]) -> Iterator[Reason]:
    """Claude Code also matches its rules against text that holds pipes and redirects."""
    for rule in rules:
        if rule.is_for("Bash"):
            pattern = claude._command_pattern(rule)
            if claude._spans_commands(rule):
                pattern = f"*{pattern.removesuffix(' *')}*"
            if matches_command(pattern, line.strip()):
                message = f"the line matches {rule.text} in {rule.file}"
                weight: Weight = "deny" if rule.verdict == "deny" else "ask"
                yield Reason(weight, "command-rule", message, 0, len(line))


def _permission(verdict: str, reason: str) -> dict[str, object]:
    return {"permissionDecision": verdict, "permissionDecisionReason": reason}


def _question(lead: str, judgement: Judgement) -> str:
    causes = dict.fromkeys(reason.message for reason in judgement.refusals)
    return escape(f"rosh: {lead}: {'; '.join(causes)}")
