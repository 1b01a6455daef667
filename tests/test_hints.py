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


@pytest.mark.parametrize(
    ("values", "named"),
    [(["a"], {}), (["a", 1], {}), (["a"], {"size": 1}), ([], {"size": 1, "name": "a"})],
)
def test_a_record_is_filled_and_shown_as_typings_is(values, named):
    light, real = Light(*values, **named), Real(*values, **named)
    assert (light, light._asdict(), Light._make(light)) == (real, real._asdict(), real)
    assert repr(light) == repr(real).replace("Real", "Light")


@pytest.mark.parametrize(
    ("values", "named"),
    [([], {}), ([], {"size": 1}), (["a", 1, 2], {}), (["a"], {"name": "b"}), (["a"], {"x": 1})],
)
def test_a_missing_spare_or_repeated_field_is_an_error(values, named):
    for record in (Light, Real):
        with pytest.raises(TypeError):
            record(*values, **named)


def test_a_record_is_the_same_once_its_constructor_is_compiled():
    class Busy(hints.NamedTuple):
        name: str
        size: int = 3

    first = Busy.__new__
    made = [(Busy("a"), Busy("a", 1), Busy(size=2, name="b")) for _ in range(1000)]
    assert Busy.__new__ is not first
    assert set(made) == {(("a", 3), ("a", 1), ("b", 2))}
    assert {type(record) for records in made for record in records} == {Busy}


def test_replacing_an_unknown_field_is_an_error():
    with pytest.raises(TypeError):
        Light("a")._replace(weight=1)
