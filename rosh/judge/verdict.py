"""What the judge says about a line."""

from rosh.hints import Iterable, Mapping, NamedTuple
from rosh.policy.entry import Entry, Slot


class Reason(NamedTuple):
    """Why a part of the line is refused, or is allowed only when confined."""

    verdict: str  # "ask", "deny", or "allow" for the cause of a confined basis
    message: str
    start: int
    end: int
    hint: str | None = None
    rule: str | None = None  # the rule or entry that decided, and its file


class Step(NamedTuple):
    """One command that the line can run, or one redirect that writes."""

    words: tuple[str, ...]  # a computed word stands as it was written; a redirect is (">", file)
    entry: Entry | None  # the deepest subcommand that the policy describes
    options: tuple[Slot, ...]  # the known options that it was given, and any operand that refuses
    verdict: str
    rule: str | None
    start: int
    end: int


# A name to look up before the line runs, its port, and where the line gives it.
Host = tuple[str, int, int, int]


class Needs(NamedTuple):
    """What running the line takes."""

    text: str  # the line, with the options that make a searcher skip secrets
    searched: frozenset[str]  # folders to search for more secrets before it runs
    secrets: frozenset[str]  # secret files and folders found so far
    exposed: bool  # a program other than git may come upon one
    credentials: frozenset[str]  # secrets that a program of a proved line must read to work
    repositories: frozenset[str]  # folders in which it runs git
    hosts: tuple[Host, ...]
    opens: frozenset[str]  # of "network", "unix", "overlay" and "unconfined"
    environment: Mapping[str, str]


class Verdict(NamedTuple):
    verdict: str  # "allow", "ask" or "deny"
    basis: str | None  # of an allow: "proved" or "confined"
    reasons: tuple[Reason, ...]  # the most restrictive first
    steps: tuple[Step, ...] = ()
    needs: Needs | None = None  # of an allow
    syntax: str | None = None  # "invalid" or "incomplete", where bash would not accept the text


def strictest(reasons: Iterable[Reason]) -> str:
    verdicts = {reason.verdict for reason in reasons}
    return "deny" if "deny" in verdicts else "ask" if "ask" in verdicts else "allow"
