"""The [limits] table: its values as numbers, and what is wrong with one that is not."""

from __future__ import annotations

from rosh.base import sizes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import LimitName

SIZES = ("memory", "scratch")
NONE = "none"
_SIZE = 'a size in quotes with a unit (K, M, G or T), such as "200M"'
_WANTED = {
    "memory": _SIZE,
    "scratch": _SIZE,
    "processes": "a whole number above 0",
    "seconds": "a number above 0, without quotes or a unit",
}


def amount(name: LimitName, value: object) -> float:
    """Bytes, processes or seconds; infinite for "none". Raises ValueError with the fix."""
    number = float("inf") if value == NONE else _number(name, value)
    if not number > 0:  # unlike `number <= 0`, this also catches nan
        raise ValueError(f'`limits.{name}` must be "{NONE}" or {_WANTED[name]}')
    return number


def _number(name: LimitName, value: object) -> float:
    """0 if the value is of the wrong kind."""
    if name in SIZES:
        try:
            return sizes.from_text(value) if isinstance(value, str) else 0
        except ValueError:
            return 0
    if type(value) is int:
        return min(value, 1 << 62)  # a larger one would not fit in a float
    return value if type(value) is float and name == "seconds" else 0


def as_toml(name: LimitName, number: float) -> str:
    if number == float("inf"):
        return f'"{NONE}"'
    return f'"{sizes.as_text(number)}"' if name in SIZES else str(number)
