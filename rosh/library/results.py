"""What a Shell gives back. These are public, so they hold none of rosh's inner types."""

from dataclasses import dataclass

from rosh.base.terms import Basis, Risk, Verdict


@dataclass(frozen=True, slots=True)
class Reason:
    """Why a line is refused, or why it runs only in the sandbox."""

    code: str
    message: str
    start: int  # the part of the line that it is about
    end: int
    hint: str | None
    rule: str | None


@dataclass(frozen=True, slots=True)
class Note:
    """Why a line's answer may differ from the one that plain bash would give."""

    code: str
    message: str


@dataclass(frozen=True, slots=True)
class Check:
    verdict: Verdict
    basis: Basis | None  # of an "allow"
    reasons: tuple[Reason, ...]


@dataclass(frozen=True, slots=True)
class Question:
    """A line that needs approval. If it is approved, it runs outside the sandbox."""

    line: str
    folder: str
    reasons: tuple[Reason, ...]
    explanation: tuple[str, ...]  # a sentence for each part of the line
    risk: Risk
    values: tuple[str, ...]  # `name='value'`, for the variables that earlier lines gave it


@dataclass(frozen=True, slots=True)
class Result:
    stdout: str
    stderr: str  # the line's own, then rosh's refusal or notes
    status: int
    refused: bool = False  # no part of the line has run
    notes: tuple[Note, ...] = ()
    reasons: tuple[Reason, ...] = ()  # of a refusal

    @property
    def text(self) -> str:
        """All of the result as one text, for a model to read."""
        failed = self.status != 0 and not self.refused
        parts = (self.stdout, self.stderr, f"[exit status {self.status}]" if failed else "")
        return "\n".join(part.removesuffix("\n") for part in parts if part) or "[no output]"
