"""What the modules on the path of `rosh -c` take from typing, without importing it.

An agent pays start-up on every command, and typing with its NamedTuple costs half as much as
starting Python. A type checker sees the real names; at run time annotations are never read.
"""

TYPE_CHECKING = False

if TYPE_CHECKING:
    from typing import Any, NamedTuple, NoReturn, Protocol, Self, TypeAlias, TypeVar, assert_never
else:
    from collections import namedtuple

    Any = NoReturn = Protocol = Self = TypeAlias = object

    def TypeVar(name):
        return object

    def assert_never(value):
        raise AssertionError(f"unexpected {value!r}")

    class _NamedTupleMaker(type):
        def __new__(cls, name, bases, body):
            fields = super().__new__(cls, name, (), body).__annotations__
            defaults = [body.pop(field) for field in fields if field in body]
            made = namedtuple(name, fields, defaults=defaults)
            for key, value in body.items():
                setattr(made, key, value)
            return made

    NamedTuple = type.__new__(_NamedTupleMaker, "NamedTuple", (), {})

__all__ = [
    "TYPE_CHECKING",
    "Any",
    "NamedTuple",
    "NoReturn",
    "Protocol",
    "Self",
    "TypeAlias",
    "TypeVar",
    "assert_never",
]
