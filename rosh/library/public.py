"""The names that `rosh` exports."""

from rosh.base.errors import PolicyError
from rosh.library.results import Check, Note, Question, Reason, Result
from rosh.library.shell import Shell

__all__ = ["Check", "Note", "PolicyError", "Question", "Reason", "Result", "Shell"]
