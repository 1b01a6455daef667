"""rosh, a shell that can look at anything and change nothing. docs/library.md describes `Shell`."""

__version__ = "0.1.0"
__all__ = ["Check", "Note", "PolicyError", "Question", "Reason", "Result", "Shell"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.library.public import Check, Note, PolicyError, Question, Reason, Result, Shell
else:

    def __getattr__(name):
        """Every `rosh -c` imports this file, so the library is loaded only when it is used."""
        if name not in __all__:
            raise AttributeError(f"module 'rosh' has no attribute {name!r}")
        from rosh.library import public

        return getattr(public, name)
