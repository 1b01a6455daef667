"""A line's whole path: decide, ask a person, log, grant, run, and keep what it leaves."""

from __future__ import annotations

import sys

from rosh import audit
from rosh.base.call import Call, State
from rosh.base.errors import REFUSED, USAGE, RunError, UsageError
from rosh.base.records import Record
from rosh.base.text import escape
from rosh.core import grant
from rosh.core.context import load_context
from rosh.core.decide import Decision, decide, preview
from rosh.core.environment import vetted
from rosh.core.messages import note_rows, refusal
from rosh.judge.context import Context
from rosh.judge.judgement import Judgement
from rosh.judge.reasons import Reason
from rosh.policy.model import Policy
from rosh.run import run
from rosh.run.permit import Permit, Result, Streams

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rosh.review.answer import Answer


class Clearance(Record):
    """Whether a line may run, once any person has answered and the log is written."""

    judgement: Judgement
    permit: Permit | None  # None if the line is refused
    warning: str | None = None  # about the log or the policy
    logged: audit.Logged | None = None


class Outcome(Record):
    """What became of a line: it ran, or it was refused."""

    judgement: Judgement
    ran: bool
    result: Result


class Session:
    """One shell: its policy, its folder, and what its earlier lines have left.

    Making a session and `reload` both raise PolicyError.
    """

    def __init__(
        self,
        environment: Mapping[str, str],
        folder: str,
        policy: str | None = None,
        call: Call = Call(),  # noqa: B008 (immutable)
        ask: bool = False,
    ) -> None:
        self.ask = ask  # put an `ask` to the person at this terminal, not to a console
        self._start, self._choice = folder, policy
        self._tightening: str | None = None
        self.context = load_context(environment, folder, policy)._replace(call=call)

    @property
    def policy(self) -> Policy:
        return self.context.policy

    @property
    def folder(self) -> str:
        return self.context.folder

    @property
    def state(self) -> State | None:
        """What earlier lines have left, once `track` has been called."""
        return self.context.call.state

    def reload(self) -> None:
        """Read the policy again, so that an edit applies to the next line.

        After an error, the session keeps all of the policy that it had.
        """
        fresh = load_context(self.context.inherited, self._start, self._choice)
        if self._tightening:
            fresh = _tightened(fresh, self._tightening)
        self.context = fresh._replace(folder=self.folder, call=self.context.call)

    def tighten(self, path: str) -> None:
        """From now on, also obey the refusals in a file. A session can have one such file."""
        if self._tightening not in (None, path):  # the new one would take the old one's place
            raise UsageError(f"{self._tightening} already tightens the policy, so {path} cannot")
        self._tightening = path
        self.context = _tightened(self.context, path)

    def track(self) -> None:
        """From now on, keep the folder, the variables and the status from line to line."""
        self.move_to(State(self.folder, (), {}, frozenset(), {}, 0))

    def move_to(self, state: State) -> None:
        call = self.context.call._replace(state=state)
        self.context = self.context._replace(folder=state.folder, call=call)

    def decide(self, text: str) -> Decision:
        return decide(text, self.context)

    def preview(self, text: str) -> Judgement:
        return preview(text, self.context)

    def carry(self, text: str, streams: Streams = Streams()) -> Outcome:  # noqa: B008 (immutable)
        """Run a line if it may be run. Refusals and notes go to standard error."""
        decision = self.decide(text)
        return self.follow(decision, self.clear(decision), streams)

    def follow(
        self, decision: Decision, clearance: Clearance, streams: Streams, advice: str = ""
    ) -> Outcome:
        """Run a cleared line, or print its refusal. This is the second half of `carry`.

        `advice` replaces the usual last words of a refusal, which say what a person could do about
        it.
        """
        judgement = clearance.judgement
        if clearance.warning:
            _say(f"rosh: warning: {escape(clearance.warning)}\n")
        if not clearance.permit:
            _say(refusal_of(decision._replace(judgement=judgement), advice))
            return Outcome(judgement, False, self.keep(Result(status_of(judgement))))
        result = self.run(clearance, streams)
        if self.policy.notes:
            _say(note_rows(result.notes))
        return Outcome(judgement, True, result)

    def clear(self, decision: Decision) -> Clearance:
        """Put an `ask` to a person, log the decision, and grant a permit if one is due."""
        judgement, approver, end = decision.judgement, None, len(decision.text)
        if judgement.verdict == "ask":
            answer = self.put_to_person(decision)
            approver = answer.approver
            if answer.remark:
                judgement = judgement.refused_for(Reason("ask", "answer", answer.remark, 0, end))
        try:
            logged = audit.record(decision.text, decision.context, judgement, approver)
        except audit.AuditError as error:
            return Clearance(
                judgement.refused_for(Reason("ask", "audit", str(error), 0, end)), None
            )
        warning = logged.warning
        if approver:
            return Clearance(judgement, grant.approved(decision), warning, logged)
        if self.policy.gaps or self.policy.opens_outside:
            from rosh.core import gaps

            warning = "; ".join(filter(None, [warning, *gaps.bearing_on(decision)])) or None
        if judgement.verdict != "allow":
            return Clearance(judgement, None, warning, logged)
        permit, judgement = _permit_for(decision)
        return Clearance(judgement, permit, warning, logged)

    def run(self, clearance: Clearance, streams: Streams) -> Result:
        """Run a cleared line, and log its end.

        The result has the runner's notes first, and then those that the judge knew beforehand.
        """
        if not clearance.permit:
            raise ValueError("the line is refused")
        try:
            result = run(clearance.permit, streams)
        except SystemExit as ending:  # the prompt's terminal has hung up
            log_end(clearance.logged, Result(int(ending.code or 0)))
            raise
        except (RunError, OSError):
            log_end(clearance.logged, Result(REFUSED))
            raise
        log_end(clearance.logged, result)
        self.keep(result)
        return result._replace(
            notes=tuple(dict.fromkeys((*result.notes, *clearance.judgement.notes)))
        )

    def put_to_person(self, decision: Decision) -> Answer:
        from rosh.review.asking import put

        return put(decision, own_terminal=self.ask)

    def keep(self, result: Result) -> Result:
        """Remember the folder, variables and status that a line left, if `track` was called."""
        if state := self.state:
            left = (result.state or state)._replace(status=result.status)
            self.move_to(vetted(left, self.policy))
        return result


def _tightened(context: Context, path: str) -> Context:
    from rosh.policy.tightening import tightened

    return context._replace(policy=tightened(context.policy, path, context.inherited))


def _permit_for(decision: Decision) -> tuple[Permit, Judgement]:
    """The permit of an allowed line, and its judgement with any notes that the broker adds."""
    if not decision.judgement.needs.brokered:
        return grant.allowed(decision), decision.judgement
    from rosh.broker import permits

    return permits.permit_for(decision)


def refusal_of(decision: Decision, advice: str = "") -> str:
    """The whole message for a refused line, which ends with what a person could do about it."""
    judgement = decision.judgement
    if not advice and not judgement.syntax:
        from rosh.advice import wording

        advice = wording.closing(decision)
    return refusal(decision.text, judgement, decision.context.policy.name, advice)


def log_end(logged: audit.Logged | None, result: Result) -> None:
    if logged and (warning := audit.record_end(logged, result.status, result.sent)):
        _say(f"rosh: warning: {escape(warning)}\n")


def status_of(refused: Judgement) -> int:
    return USAGE if refused.syntax else REFUSED


def _say(rows: str) -> None:
    if rows and sys.stderr:  # the caller may have closed it
        sys.stderr.write(rows)
        sys.stderr.flush()
