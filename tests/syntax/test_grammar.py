import pytest

from rosh.syntax import ParseError, open_here_document, parse
from rosh.syntax.nodes import (
    Arithmetic,
    Assignment,
    Case,
    Chain,
    Conditional,
    For,
    Function,
    If,
    Parameter,
    Pipeline,
    Redirect,
    Redirected,
    Sequence,
    Simple,
    Subshell,
    Substitution,
    While,
    Word,
)
from tests.syntax.oracle import accepts, commands, find, is_modern, literal

MODERN = is_modern()

VALID = [
    *["", " \n\n", "# only a comment", "a # b )", "a#b", "a;", "a &", "a & b; c", "a &&\n\n b"],
    *["a |\n b", "a |& b", "! a", "! ! a", "!", "time", "time -p a | b", "! time a", "a | time b"],
    *["(a)", "( (a) )", "((a) )", "((a); b)", "((a + (b)))", "(())", "{ a; }", "{ { a; } }"],
    *["{ (a) }", "{(a)}", "{ a\n}", "a }", "a { b", "a=1 if", "'if' a", "coproc a b"],
    *["coproc { a; }", "if a; then b; elif c; then d; else e; fi", "if (a) then (b) fi"],
    *["while a; do b; done <f", "until a\ndo b & done", "for x in a do; do b; done"],
    *["for x do a; done", "for x; do a; done", "for x\nin a\ndo b; done", "for x in; do a; done"],
    *["for x in a; { b; }", "for in in in; do a; done", "for ((;;)) do a; done"],
    *["for ((a; b; c)); { d; }", "select x in a; do b; done", "case a in esac"],
    *[
        "case a in b) esac",
        "case a\nin\n(b|c) d;; e) f;& g) ;;& esac",
        "case in in if|esac) ;; esac",
    ],
    *["f() { a; }", "f ( )\n(a) >g", "f() if a; then b; fi", "function f { a; }"],
    *["function f() ((1))", "function a-b.c (d)", "a=(b\n# c\n[1]=d [a-z]*)", "a+=()", "a[ i ]=x"],
    *["declare -a a=(b) c[1]+=d", "[[ a ]]", "[[ ! ( a < b ||\n -f c ) && d != @(e|f g)* ]]"],
    *["[[ a =~ ^(b c|[;&])+$ ]]", "[[ a =~ b|c ]]", "[[ -z -z ]]", "[[ a ]] >f", "a 2>&1>f"],
    *["a <b >c >>d >|e <>f &>g &>>h <<<i 3<&0 4>&- {x}>j", ">f", "a <(b) c>(d)", "a $()"],
    *["a $(case b in c) d;; esac)", "a $(b # )\n)", "a $((b) )", "a $( (b))", "a $[1]", "a \\"],
    *["a <<E", "a <<E\nb", "a <<A <<-'B'\nA\n\tB\nb", "a $(b <<E\n)'\nE\n)", "a <<E |\nE\nb"],
    *["i\\\nf a; th\\\nen b; fi", "a &\\\n& b", "a\\\n=(b)", "a $\\\n(b)", "a 2\\\n>\\\n&1"],
]
INVALID = [
    *[";", "a;;", "a & ;", "&& a", "| a", "a | ! b", "a && ;", ")", "a )", "()", "a (b)", "{ }"],
    *["{a;}", "}", "fi", "in", "]]", "(a) b", "{ a; } b", "{ { a; } >f }", "if; then a; fi"],
    *["if a; then fi", "if a; fi", "while a; do done", "for x { a; }", "for; do a; done"],
    *["for x in a & do b; done", "for ((a; b)); do c; done", "case a in b c) ;; esac", "f() a"],
    *["case a in ) ;; esac", "a=1 f() { b; }", "function", "a >", "a > ;", "a > 2>f", "a <<"],
    *["a >#b", "a b=(c)", "a=(b; c)", "a @(b)", "[[ a b ]]", "[[ -f ]]", "[[ a == ]]"],
    *["[[ a == (b) ]]", "[[ a\n== b ]]", "a $(;)", "a $(fi)", "! && a", "a # \\\n)"],
]
INCOMPLETE = [
    *["'a", '"a', "`a", "$'a\\'", "$(a", "${a", "${a:-'}", "$((1", "$[1", "<(a", "(a", "((a"],
    *["{ a }", "a |", "a &&\n", "if a", "if a; then b fi", "while a; do", "for x", "for x in a"],
    *["case a in", "case a in b) c", "f()", "a=(b", "a[1", "[[ a", "[[ a &&", "$(a # )"],
    *["$(a <<E\nb)", "[[ a =~ (b ]]"],
]


def only(text):
    (line,) = parse(text).lines
    (command,) = line.commands
    return command


@pytest.mark.parametrize("text", VALID)
def test_what_bash_accepts_is_parsed(text, need):
    need(MODERN, "bash 5.2")
    assert accepts(text)
    parse(text)


@pytest.mark.parametrize("text", INVALID + INCOMPLETE)
def test_what_bash_rejects_is_invalid_or_incomplete(text, need):
    need(MODERN, "bash 5.2")
    assert not accepts(text)
    with pytest.raises(ParseError) as caught:
        parse(text)
    assert caught.value.kind == ("invalid" if text in INVALID else "incomplete")


@pytest.mark.parametrize(
    ("text", "message", "place"),
    [
        ("echo 'a", "the quote opened here is never closed", "'"),
        ("echo \\\n $(a", "the `$(` opened here is never closed", "$("),
        ("x; if a; then b", "the `if` here has no `fi`", "if"),
        ("a && || b", "`||` stands where a command should be", "||"),
        ("a >", "the text ends where the target of `>` should be", ">"),
        ("a `b \\$c 'd`", "between these backquotes, the quote opened here is never closed", "'"),
        ("a <<-E\n\t\t$(b\nE", "in this here-document, the `$(` opened here is never closed", "$("),
    ],
)
def test_an_error_names_its_cause_and_points_at_it(text, message, place):
    with pytest.raises(ParseError) as caught:
        parse(text)
    error = caught.value
    assert (error.message, text[error.start : error.end]) == (message, place)


def test_lines_end_at_newlines_outside_any_command():
    lines = parse("a; b\n\n# c\nd &&\ne\n{ f\ng; }").lines
    assert [len(commands(line)) for line in lines] == [2, 2, 2]


def test_pipes_bind_tighter_than_chains_and_chains_than_the_ampersand():
    match only("! a | b && c || time d &"):
        case Subshell("&", Chain((first, Simple(), last), ("&&", "||"))):
            assert (len(first.commands), first.negated, first.timed) == (2, True, False)
            assert (len(last.commands), last.negated, last.timed) == (1, False, True)
        case other:
            pytest.fail(repr(other))


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("a", Simple),
        ("a | b", Pipeline),
        ("{ a; }", Sequence),
        ("((a))", Arithmetic),
        ("((a) )", Subshell),
        ("((a)|(b))", Subshell),
        ("coproc a", Subshell),
        ("if a; then b; fi", If),
        ("until a; do b; done", While),
        ("select a; do b; done", For),
        ("case a in esac", Case),
        ("f() { a; } >g", Function),
        ("(a) >g", Redirected),
    ],
)
def test_each_command_has_its_own_node(text, kind):
    assert type(only(text)) is kind


def test_an_arithmetic_loop_is_its_first_expression_and_a_while():
    before, loop = only("for ((a;b;c)); do d; done").commands
    expressions = before, *loop.condition.commands, loop.step
    assert [literal(node.expression) for node in expressions] == ["a", "b", "c"]
    assert commands(loop.body) == [("d",)]


def test_a_loop_without_in_differs_from_one_over_nothing():
    assert only("for x; do a; done").words is None
    assert only("for x in; do a; done").words == ()


def test_case_arms_keep_their_patterns_and_terminators():
    arms = only("case x in a|b) ;& (c) ;;& d) esac").arms
    found = [([*map(literal, patterns)], terminator) for patterns, _, terminator in arms]
    assert found == [(["a", "b"], ";&"), (["c"], ";;&"), (["d"], ";;")]


def test_a_conditional_lists_its_tests():
    (node,) = find(parse("[[ a && ! (-v b || 1 -eq 2) && c =~ (d e)|f ]]"), Conditional)
    found = [(operator, *map(literal, words)) for operator, words in node.tests]
    assert found == [("-n", "a"), ("-v", "b"), ("-eq", "1", "2"), ("=~", "c", "(d e)|f")]


@pytest.mark.parametrize(
    ("text", "words", "redirects"),
    [
        ("a 2>f", ("a",), [("2", ">", "f")]),
        ("a b2>f '2'>g 2 >h", ("a", "b2", "2", "2"), [("", ">", name) for name in "fgh"]),
        ("a 2&>f", ("a", "2"), [("", "&>", "f")]),
        ("{x}<>f a", ("a",), [("x", "<>", "f")]),
        (">&-a b", ("a", "b"), [("", ">&", "-")]),
        ("a >&2>f", ("a",), [("", ">&", "2"), ("", ">", "f")]),
        ("a >f |& >g", ("a",), [("", ">", "f"), ("2", ">&", "1"), ("", ">", "g")]),
        ("a <<A <<B\n1\nA\n2\nB", ("a",), [("", "<<", "1\n"), ("", "<<", "2\n")]),
    ],
)
def test_redirects_are_told_from_words(text, words, redirects):
    script = parse(text)
    assert commands(script) == [words]
    found = [(r.descriptor, r.operator, literal(r.target)) for r in find(script, Redirect)]
    assert found == redirects


def test_assignments_are_found_before_a_command_and_after_declare_only():
    command = only("a=1 >f b[2]+=3 export c=4 'd'=5 -x")
    found = [(a.name, a.subscript and literal(a.subscript), a.append) for a in command.assignments]
    assert found == [("a", None, False), ("b", "2", True)]
    assert [type(word) for word in command.words] == [Word, Assignment, Word, Word]
    assert not list(find(parse("env a=1; 1a=2; 'b'=3"), Assignment))


def test_an_array_holds_its_elements():
    (array,) = only("a=(b [ 1 ]+=c)").assignments
    found = [
        (e.subscript and literal(e.subscript), e.append, literal(e.value)) for e in array.elements
    ]
    assert (array.value, found) == (None, [(None, False, "b"), (" 1 ", True, "c")])


def test_spans_are_offsets_into_the_original_text():
    text = "é \\\n  `b \\`c  d \\`` <<-E\n\t\t${x} $(e)\n\tE"
    script = parse(text)
    spans = [text[node.start : node.end] for node in find(script, Simple | Parameter)]
    assert spans[2:] == ["c  d", "${x}", "e"]
    assert [text[node.start] for node in find(script, Substitution)] == ["`", "`", "$"]


@pytest.mark.parametrize(
    ("text", "still_open"),
    [
        ("a <<E", True),
        ("a <<E\nb\n", True),
        ("a <<E\n E", True),
        ("a <<A <<B\nA", True),
        ("a $(b <<E\nc", True),
        ("a <<E\nb\nE", False),
        ("a '<<E'", False),
        ("a `b <<E\nc`", False),
        ("a <<E )", False),
        ("a 'b", False),
    ],
)
def test_the_prompt_can_tell_that_a_here_document_is_open(text, still_open):
    assert open_here_document(text) is still_open


@pytest.mark.parametrize(
    "text",
    [
        "a 'b' \"$c\" ${d:-e} ${#f} ${g%%.*} $(h) `i` $((1 + $j)) ~/k 2>&1 >/dev/null | l && m &",
        "for a in b; do case $a in c) ! d;; esac; done; f() { e=1; }",
        "a <<E\n$b\nE",
        "find . -exec a {} \\; \\\n -print",
    ],
)
def test_posix_syntax_is_marked(text):
    assert parse(text).posix


@pytest.mark.parametrize(
    "text",
    [
        *["a &>f", "a $'b'", 'a $"b"', "[[ a ]]", "((a))", "((a) )", "a <<<b", "a=(b)", "a[1]=b"],
        *["function f { a; }", "time a", "a |& b", "a+=b", "a 10>f", "{x}>f a", "a >&f", "a <(b)"],
        *["a ${b/c}", "a ${b:1}", "a ${!b}", "a ${b^}", "a ${b[1]}", "a {b,c}", "a {1..3}"],
        *["a \"${b:-'c'}\"", "a $[1]", "a $((2**3))", "a $(<f)", "a [^b]", "a ~+", "a b=~"],
        *["case a in b) ;& esac", "select a; do b; done", "coproc a", "a-b() { c; }", "! ! a"],
        *["for a in b; { c; }", "a $((b) )", "a <<E\nE\\\n\nb", "a `b \\$c`", "a $(b &>f)"],
        *["a <<E\n$(b &>f)\nE", "a `b &>f`", "a >&-b"],
    ],
)
def test_what_dash_may_read_otherwise_is_not_posix(text):
    assert not parse(text).posix
