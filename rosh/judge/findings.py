"""What the judge has found in a line so far. It is only ever added to."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import Spanned
    from rosh.judge.judgement import Step
    from rosh.judge.reasons import Reason
    from rosh.syntax.nodes import Script


class Findings:
    def __init__(self) -> None:
        self.reasons: list[Reason] = []
        # Refusals of a command that reaches only the loopback, which an overlay makes harmless.
        self.fit_for_overlay: set[Reason] = set()
        self.steps: list[Step] = []
        self.scripts: dict[str, Script] = {}  # the line, and each text in it that a shell runs
        self.assigned: dict[str, Spanned] = {}  # each variable that it sets, and where
        self.temporary: set[str] = set()  # the variables that it sets to a path in its TMPDIR
        self.sources: dict[str, set[str]] = {}  # what each descriptor is pointed at
        # Each descriptor whose file is opened again for writing, and the refusal if that is unsafe.
        self.reopened: list[tuple[str, Reason]] = []
