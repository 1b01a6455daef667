import os

import pytest

from rosh.syntax import parse
from rosh.syntax.nodes import Arithmetic, Parameter, Redirect, Text
from tests.syntax.oracle import bash, commands, find, literal

WORDS = [
    *["a'b c'\"d e\"\\ f", "'' \"\"", "a#b \\#c", "'\\' \"\\a\\$\\`\\\"\\\\\\'\"", "\"'\" '\"'"],
    *['$ a$ "$" "$\'a\'" $% $/', '$"a b"', "é\u00a0\r\v\udcff", "a\\", "a\\\\\\\nb"],
    *["a\\\nb \"c\\\nd\" 'e\\\nf' $'g\\\nh' '\\\n' \\\n", "$\\\n'\\n'", "a # b \\\n"],
    *[r"$'\a\b\e\E\f\n\r\t\v\\\'\"\?\z'", r"$'\1\18\101\1011\777\8'", r"$'\x4\x41\x414\xg\xff'"],
    *[r"$'\u41\u00e9\U0001F600\u\U'", r"$'\ca\cZ\c[\c?\c\\x\c'", r"$'a\0b'c $'\x00' $'\c@b'"],
    r"$'\xc3\xa9' $'\400a'",
]
DOCUMENTS = [
    *["<<E\na 'b' \"c\" \\\" \\$ \\` \\\\ \\d $ $'e'\nE", "<<E\nE", "<<''\na\n\n", "<<E\na"],
    *["<<'E'\n$a \\$ `b` \\\nE", '<<E""\n$a\nE', "<<\\E\n$a\nE", "<<'a b'\na\na b"],
    *["<<E\n E\nE \nEE\n\tE\nE", "<<-E\n\t\ta\tb\n \tc\n\tE", "<<-'E'\n\ta\\\n\tb\n\tE"],
    *["<<E\na\\\nE\nE", "<<E\na\\\\\nE", "<<EF\na\nE\\\nF", "<<-E\n\ta\\\n\tb\n\\\n\tE"],
    *["<<E\\\nF\n\\$a\nEF", "<<'E' # a \\\n\\\nb\nE", "<<A <<'B'\na\nA\n\\\nb\nB", "<<E\r\na\nE\r"],
]


def parts(word):
    return parse(f"a {word}").lines[0].commands[0].words[1].parts


@pytest.mark.parametrize("words", WORDS)
def test_words_have_the_values_that_bash_gives_them(words):
    text = f"printf '%s\\0' {words}"
    printed = os.fsdecode(bash("-c", text).stdout).split("\0")[:-1]
    assert commands(parse(text)) == [("printf", "%s\\0", *printed)]


@pytest.mark.parametrize("document", DOCUMENTS)
def test_here_documents_have_the_bodies_that_bash_gives_them(document):
    text = f"cat {document}"
    script = parse(text)
    body = list(find(script, Redirect))[-1].target
    assert literal(body) == bash("-c", text).stdout.decode()
    assert all(part.quoted for part in body.parts)
    assert commands(script) == [("cat",)]


def test_neighbouring_texts_merge_when_their_quoting_is_the_same():
    assert parts("a$%'b'\"c\"\\d*") == (Text("a$%", False), Text("bcd", True), Text("*", False))


def test_only_empty_quotes_leave_an_empty_text():
    assert parts('""') == (Text("", True),)
    assert [type(part) for part in parts('"$@"')] == [Parameter]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("$ab_1.c", ("", "ab_1", None, "")),
        ("$12", ("", "1", None, "")),
        ("${12}", ("", "12", None, "")),
        ("${#}", ("", "#", None, "")),
        ("${##}", ("#", "#", None, "")),
        ("${!}", ("", "!", None, "")),
        ("${#a[@]}", ("#", "a", "@", "")),
        ("${!a}", ("!", "a", None, "")),
        ("${!a*}", ("!", "a", None, "*")),
        ("${a[b[1]]@Q}", ("", "a", "b[1]", "@Q")),
        ("${a:-b c;{}", ("", "a", None, ":-", "b c;{")),
        ("${a-'}'}", ("", "a", None, "-", "}")),
        ("\"${a:+'b'\\}}\"", ("", "a", None, ":+", "'b'}")),
        ("\"${a##'b'}\"", ("", "a", None, "##", "b")),
        ("${a: -1:(2)}", ("", "a", None, ":", " -1", "(2)")),
        ("${a/#b\\/c/d/e}", ("", "a", None, "/#", "b/c", "d/e")),
        ("${a////_}", ("", "a", None, "//", "/", "_")),
        ("\"${a//$'\\n'}\"", ("", "a", None, "//", "\n")),
        ("${a^^}", ("", "a", None, "^^", "")),
    ],
)
def test_a_parameter_is_taken_apart(word, expected):
    node = parts(word)[0]
    subscript = node.subscript and literal(node.subscript)
    operands = map(literal, node.operands)
    assert (node.prefix, node.name, subscript, node.operator, *operands) == expected


def test_in_double_quotes_a_default_is_quoted_and_a_pattern_is_not():
    assert parts('"${a:-*}"')[0].operands[0].parts == (Text("*", True),)
    assert parts('"${a#*}"')[0].operands[0].parts == (Text("*", False),)


@pytest.mark.parametrize("word", ["$((2*(3)))", "$[2*(3)]", '$((2*"(3)"))'])
def test_arithmetic_is_quoted_text(word):
    (node,) = parts(word)
    assert (type(node), node.expression.parts) == (Arithmetic, (Text("2*(3)", True),))
