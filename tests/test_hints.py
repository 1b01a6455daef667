import pickle
import typing

import pytest

from rosh import hints


class Light(hints.NamedTuple):
    """A record."""

    name: str
    size: "int | None" = 3

    @property
    def twice(self):
        return self.size * 2


class Real(typing.NamedTuple):
    """A record."""

    name: str
    size: "int | None" = 3


@pytest.mark.parametrize("fact", ["_fields", "_field_defaults", "__match_args__", "__doc__"])
def test_a_record_is_what_typing_would_make(fact):
    assert getattr(Light, fact) == getattr(Real, fact)


def test_a_record_keeps_its_methods_and_cannot_be_changed():
    record = Light("a")._replace(size=4)
    assert (record, record.twice) == (("a", 4), 8)
    assert pickle.loads(pickle.dumps(record)) == record
    with pytest.raises(AttributeError):
        record.size = 5
