import pickle

import pytest

from rosh.base.records import Record


class Point(Record):
    x: int
    y: int = 2


def test_a_record_behaves_as_a_named_tuple():
    point = Point(1)
    assert (point, point.y, point._asdict()) == ((1, 2), 2, {"x": 1, "y": 2})
    assert Point(y=5, x=4) == point._replace(x=4, y=5) == (4, 5)
    assert pickle.loads(pickle.dumps(point)).x == 1
    with pytest.raises(AttributeError):
        point.x = 3


@pytest.mark.parametrize(
    "make",
    [Point, lambda: Point(1, 2, 3), lambda: Point(1, x=1), lambda: Point(1)._replace(z=1)],
)
def test_a_missing_or_unknown_field_is_an_error(make):
    with pytest.raises(TypeError):
        make()
