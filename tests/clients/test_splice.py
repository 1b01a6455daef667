import json

import json5
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rosh.clients import splice

EDITS = [
    ("{}", '{\n  "k": 1\n}'),
    ('{"a": 0}', '{"a": 0, "k": 1}'),
    ('{\n\t"a": 0\n}\n', '{\n\t"a": 0,\n\t"k": 1\n}\n'),
    ('\ufeff{\r\n    "a": 0\r\n}', '\ufeff{\r\n    "a": 0,\r\n    "k": 1\r\n}'),
    ('{\n  "a": 0 // why }\n}', '{\n  "a": 0, // why }\n  "k": 1\n}'),
    ('{\n  "a": "//,]",\n  /* "k": 2 */\n}', '{\n  "a": "//,]",\n  /* "k": 2 */\n  "k": 1\n}'),
    ('{"k": 2, "k": /* é */ 3}', '{"k": 2, "k": /* é */ 1}'),
]


@pytest.mark.parametrize(("before", "after"), EDITS)
def test_an_edit_keeps_the_layout(before, after):
    assert splice.put(before, ["k"], 1) == after


GAPS = st.sampled_from(["", " ", "\n", "\r\n\t", ' /* ,"} */ ', " // ,] '\n"])
SCALARS = st.one_of(st.none(), st.integers(), st.text('/*",]}\\é ', max_size=4)).map(json.dumps)


def collection(values, brackets):
    """Text with a comment or white space wherever one can stand."""
    item = st.tuples(GAPS, GAPS, GAPS, values, GAPS)

    def spell(items, trailing, gap):
        named = brackets == "{}"
        parts = [
            a + (f'"{name}"{b}:{c}' if named else "") + value + d
            for name, (a, b, c, value, d) in zip("abc", items, strict=False)
        ]
        return brackets[0] + ",".join(parts) + "," * (trailing and bool(parts)) + gap + brackets[1]

    return st.builds(spell, st.lists(item, max_size=3), st.booleans(), GAPS)


VALUES = st.recursive(SCALARS, lambda v: collection(v, "[]") | collection(v, "{}"), max_leaves=4)


@given(collection(VALUES, "{}"), st.sampled_from("abcd"))
def test_an_edit_changes_one_value_as_another_parser_reads_it(text, key):
    old = json5.loads(text)
    splice.check(text)
    changed = splice.put(text, [key], {"x": [1]})
    assert json5.loads(changed) == old | {key: {"x": [1]}}
    longer = splice.put(changed, [key, "x", 1], "é")
    assert json5.loads(splice.remove(longer, [key, "x", 0])) == old | {key: {"x": ["é"]}}
    removed = splice.remove(changed, [key])
    assert json5.loads(removed) == {name: value for name, value in old.items() if name != key}
    if key not in old:
        assert [removed.count(c) for c in ("/*", "//")] == [text.count(c) for c in ("/*", "//")]
