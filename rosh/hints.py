"""What the modules on the path of `rosh -c` take from typing, collections and re.

An agent pays start-up on every command, and those three cost as much as starting Python. A type
checker sees the real names. At run time annotations are never read, a NamedTuple compiles no code
until it is used a lot, and `re` is imported when a line first needs it.
"""

TYPE_CHECKING = False

if TYPE_CHECKING:
    import re
    from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
    from typing import Any, NamedTuple, NoReturn, Protocol, Self, TypeAlias, TypeVar, assert_never
else:
    from _collections import _tuplegetter
    from _collections_abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

    Any = NoReturn = Protocol = Self = TypeAlias = object

    def TypeVar(name):
        return object

    def assert_never(value):
        raise AssertionError(f"unexpected {value!r}")

    class _LateRe:
        def __getattr__(self, name):
            import re

            setattr(self, name, getattr(re, name))
            return getattr(re, name)

    re = _LateRe()

    _WORTH_COMPILING = 1000  # records of one class, after which namedtuple's constructor is cheaper

    class _Record(tuple):
        __slots__ = ()
        _made = 0

        def __new__(cls, *values, **named):
            cls._made += 1
            if cls._made == _WORTH_COMPILING:
                from collections import namedtuple

                defaults = cls._field_defaults.values()
                cls.__new__ = namedtuple(cls.__name__, cls._fields, defaults=defaults).__new__
            if named or len(values) != len(cls._fields):
                rest, known = cls._fields[len(values) :], cls._field_defaults | named
                values += tuple([known[field] for field in rest if field in known])
                if len(values) != len(cls._fields) or named.keys() - rest:
                    raise TypeError(f"{cls.__name__} takes {', '.join(cls._fields)}")
            return tuple.__new__(cls, values)

        @classmethod
        def _make(cls, values):
            return cls(*values)

        def _replace(self, **changes):
            changed = tuple.__new__(type(self), map(changes.pop, self._fields, self))
            if changes:
                raise TypeError(f"{type(self).__name__} has no {', '.join(changes)}")
            return changed

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def __getnewargs__(self):
            return tuple(self)

        def __repr__(self):
            fields = ", ".join(f"{field}={value!r}" for field, value in self._asdict().items())
            return f"{type(self).__name__}({fields})"

    class _RecordMaker(type):
        def __new__(cls, name, bases, body):
            fields = tuple(super().__new__(cls, name, (), body).__annotations__)
            defaults = {field: body[field] for field in fields if field in body}
            body |= {field: _tuplegetter(place, None) for place, field in enumerate(fields)}
            body.update(__slots__=(), __match_args__=fields, _fields=fields)
            return type(name, (_Record,), body | {"_field_defaults": defaults})

    NamedTuple = type.__new__(_RecordMaker, "NamedTuple", (), {})

__all__ = [
    "TYPE_CHECKING",
    "Any",
    "Callable",
    "Collection",
    "Iterable",
    "Iterator",
    "Mapping",
    "NamedTuple",
    "NoReturn",
    "Protocol",
    "Self",
    "Sequence",
    "TypeAlias",
    "TypeVar",
    "assert_never",
    "re",
]
