"""A line and its context in, a decision out. Every way into rosh comes through here."""

from __future__ import annotations

from rosh.base.records import Record
from rosh.core.context import draft_of
from rosh.judge import judge
from rosh.judge.context import Context
from rosh.judge.files.disk import Disk
from rosh.judge.judgement import Judgement

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.core.hosts import Lookup


class Decision(Record):
    """A judgement, with all that it was made from. Only this can become a permit."""

    text: str
    context: Context
    judgement: Judgement
    disk: Disk  # as the judge saw it
    lookups: tuple[Lookup, ...] = ()  # one for each host of the judgement's needs

    @property
    def approvable(self) -> bool:
        """Whether the person who runs rosh may answer for this line."""
        return self.judgement.verdict == "ask" and not self.context.policy.locked

    def copy(self) -> Decision:
        """The same decision with needs of its own, which the broker can add to."""
        return self._replace(judgement=self.judgement._replace(needs=self.judgement.needs.copy()))


def decide(
    text: str, context: Context, disk: Disk | None = None, offline: bool = False
) -> Decision:
    """Judge a line, and check the addresses of its hosts unless `offline`. Nothing is printed.

    Many decisions made in a moment can share a `disk`.
    """
    disk = _with_draft(context, disk or Disk())
    if not disk.walk:
        raise ValueError("a decision needs a disk whose trees may be searched")
    judgement = judge(text, context, disk)
    # The hosts of an `ask` are checked too: an address may turn it into a `deny`.
    if offline or not judgement.needs.hosts or judgement.verdict == "deny":
        return Decision(text, context, judgement, disk)

    from rosh.core import hosts

    lookups = tuple(map(hosts.look_up, judgement.needs.hosts.values()))
    refusals = hosts.refusals(lookups, context.policy)
    return Decision(text, context, judgement.refused_for(*refusals), disk, lookups)


def preview(text: str, context: Context, disk: Disk | None = None) -> Judgement:
    """A forecast of the verdict, quick enough for each keystroke.

    It searches no folder for secrets, so it cannot become a permit.
    """
    return judge(text, context, _with_draft(context, disk or Disk(walk=False)))


def _with_draft(context: Context, disk: Disk) -> Disk:
    """The disk as the line will see it: through the context's draft, if there is one."""
    if not disk.view and (draft := draft_of(context)):
        from rosh.draft.view import View

        disk.view = View(draft)
    return disk
