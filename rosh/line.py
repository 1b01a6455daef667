"""The path of a line: text, tree, verdict, review, permit, bash."""

import sys

from rosh import audit, permits
from rosh.hints import Callable, Mapping, NamedTuple
from rosh.judge import Context, judge
from rosh.judge.disk import Disk
from rosh.judge.environment import cleaned, find_workspace
from rosh.judge.verdict import Reason, Verdict
from rosh.messages import ADVICE, REFUSED, USAGE, refusal
from rosh.policy import load
from rosh.policy.model import Policy
from rosh.run import pipes, sandbox
from rosh.run.permit import Call, Permit, Result, State

Runner = Callable[[Permit, Call], Result]


class Outcome(NamedTuple):
    verdict: Verdict
    ran: bool
    status: int
    exited: bool = False  # through `exit`; known only after `Shell.track`


class Shell:
    """A policy, a folder and an environment, in which lines are judged and run.

    Making one, and `reload`, raise PolicyError.
    """

    def __init__(
        self,
        environment: Mapping[str, str],
        folder: str,
        policy: str | None = None,
        call: Call = Call(),  # noqa: B008 (immutable)
        ask: bool = False,
    ) -> None:
        self.inherited = environment
        self.call = call
        self.ask = ask  # put an `ask` to the person at this terminal, not to a console
        self.advice = ADVICE  # ends a refusal
        self._start = folder
        self._choice = policy
        self.workspace = find_workspace(folder, environment.get("HOME"))
        self.reload()

    def reload(self) -> None:
        """Read the policy again, so that an edit applies to the next line."""
        self.policy: Policy = load(self._choice, self.inherited, self.workspace or self._start)
        self.environment = cleaned(self.inherited, self.policy, self.workspace)
        off = self.policy.sandbox == "off"
        self.no_sandbox = "it is switched off" if off else sandbox.obstacle()

    @property
    def folder(self) -> str:
        return self.call.state.folder if self.call.state else self._start

    def track(self) -> None:
        """From now on, keep the folder, the variables and the status from line to line."""
        self.call = self.call._replace(state=State(self._start, (), {}, frozenset(), {}, 0))

    def check(self, text: str, disk: Disk | None = None) -> Verdict:
        """Judge a line. `Disk(walk=False)` answers without searching any tree."""
        return judge(text, self.policy, self._context(), disk or Disk())

    def carry(self, text: str, runner: Runner = pipes.run) -> Outcome:
        """Run a line if it may be run, and otherwise say on standard error why not."""
        context, disk = self._context(), Disk()
        verdict = judge(text, self.policy, context, disk)
        if verdict.needs and verdict.needs.hosts:
            from rosh.hosts import pinned

            verdict = pinned(verdict, verdict.needs, self.policy)
        approver = None
        if verdict.verdict == "ask":
            from rosh.review import Question, put

            question = Question(text, self.folder, verdict, self.policy, self.call)
            answer = put(question, self.inherited, own_terminal=self.ask)
            approver = answer.approver
            if answer.note:
                verdict = _refused(verdict, answer.note, text)
        try:
            audit.record(text, self.folder, verdict, approver, self.policy, self.inherited)
        except audit.AuditError as error:
            verdict, approver = _refused(verdict, str(error), text), None

        if approver:
            permit = permits.approved(text, context, self.inherited)
        elif verdict.verdict == "allow":
            permit = permits.allowed(verdict, self.policy, context, disk)
        else:
            sys.stderr.write(refusal(text, verdict, self.policy.name, self.advice))
            return Outcome(verdict, False, self._keep(Result(USAGE if verdict.syntax else REFUSED)))
        result = runner(permit, self.call)
        return Outcome(verdict, True, self._keep(result), result.exited)

    def _keep(self, result: Result) -> int:
        if self.call.state:
            state = (result.state or self.call.state)._replace(status=result.status)
            self.call = self.call._replace(state=permits.vetted(state, self.policy))
        return result.status

    def _context(self) -> Context:
        state = self.call.state
        return Context(
            self.folder,
            self.workspace,
            self.environment,
            self.no_sandbox,
            self._no_overlay,
            self.call.arguments,
            state.variables if state else {},
            state.arrays if state else (),
            state.stack if state else (),
            "" if self.policy.locked else self.inherited.get("PATH", ""),
        )

    def _no_overlay(self) -> str | None:
        from rosh.run import overlay

        return overlay.obstacle(self.environment["PATH"], self.workspace)


def _refused(verdict: Verdict, message: str, text: str) -> Verdict:
    reasons = (Reason("ask", message, 0, len(text)), *verdict.reasons)
    kind = "ask" if verdict.verdict == "allow" else verdict.verdict
    return verdict._replace(verdict=kind, basis=None, reasons=reasons, needs=None)
