"""`Record`, a named tuple that is cheap to define.

An agent pays for rosh's imports on every command. `typing.NamedTuple` needs typing, re and
collections, and compiles code for each class, which together would double that time. mypy sees the
real NamedTuple, so records are checked in full.
"""

from __future__ import annotations

__all__ = ["Record"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NamedTuple as Record
else:
    from _operator import itemgetter

    class Record(tuple):
        def __init_subclass__(cls):
            cls._fields = cls.__match_args__ = tuple(cls.__annotations__)
            cls._field_defaults = {f: vars(cls)[f] for f in cls._fields if f in vars(cls)}
            for place, field in enumerate(cls._fields):
                setattr(cls, field, property(itemgetter(place)))

        def __new__(cls, *values, **named):
            if named or len(values) != len(cls._fields):
                rest, known = cls._fields[len(values) :], cls._field_defaults | named
                values += tuple([known[field] for field in rest if field in known])
                if len(values) != len(cls._fields) or named.keys() - rest:
                    raise TypeError(f"{cls.__name__} takes {', '.join(cls._fields)}")
            return tuple.__new__(cls, values)

        def _replace(self, **changes):
            changed = tuple.__new__(type(self), map(changes.pop, self._fields, self))
            if changes:
                raise TypeError(f"{type(self).__name__} has no {', '.join(changes)}")
            return changed

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def __getnewargs__(self):
            return tuple(self)
