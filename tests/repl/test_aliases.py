import shlex
import subprocess

import pytest

from rosh.base.errors import UsageError
from rosh.repl.aliases import expand

ALIASES = {
    "hi": "echo hello",
    "echo": "echo :",
    "ping": "pong 1",
    "pong": "ping 2",
    "then_": "command ",
    "word": "printf",
    "two": "hi a; hi b",
    "empty": "",
    "open": "if hi",
}
LINES = [
    "hi",
    "hi hi",
    "hi; hi && hi | cat\nhi",
    "x=1 hi",
    "2>/dev/null hi",
    "\\hi; 'hi'; \"hi\"; h''i",
    "printf '%s' \"$(hi) hi\" `hi` 'a; hi' \"; hi\" a\\;hi",
    "cat <(hi)",
    "if hi; then hi; else hi; fi",
    "for hi in hi two; do hi $hi; done",
    "case hi in two|hi) hi;; (word) hi;; esac; hi",
    "case two in\nhi) hi 1\n;;\ntwo) hi 2\nesac",
    "[[ a && hi == h? || ( hi ) ]] && hi",
    "(( hi = 2 )); printf $(( (hi) + hi )); hi",
    "x=(hi\nhi); printf ${x[*]} ${y:-a; hi}",
    "cat <<E; hi\nhi\nE\nhi",
    "cat <<-'E'\n\thi\n\tE\nhi",
    "hi # ; hi",
    "{ hi; }; (hi); ! hi",
    "f() { hi; }; f; function g { hi; }; g",
    "ping",
    "then_ word x",
    "then_ then_ word word",
    "two c",
    "empty hi",
    "open; then hi; fi",
    "hi \\\n hi",
]


def bash(script):
    done = subprocess.run(["bash", "--norc", "-c", script], capture_output=True, text=True)
    return done.stdout, done.returncode


@pytest.mark.parametrize("line", LINES)
def test_aliases_expand_as_they_do_in_bash(line):
    # A function stands in for ping, so that the end of the recursion shows.
    setup = 'function ping { printf "%s " "$@"; }\n'
    definitions = "".join(f"alias {name}={shlex.quote(text)}\n" for name, text in ALIASES.items())
    expected = bash(f"{setup}shopt -s expand_aliases\n{definitions}{line}")
    assert bash(setup + expand(line, ALIASES).text) == expected


def test_aliases_that_multiply_are_refused():
    aliases = {f"a{n}": f"a{n + 1}; a{n + 1}" for n in range(40)}
    with pytest.raises(UsageError, match="more than 200 aliases"):
        expand("a0", aliases)


@pytest.mark.parametrize(("part", "typed"), [("cat", "cat"), ("hello", "hi"), ("> f", "> f")])
def test_a_span_is_traced_back_to_what_was_typed(part, typed):
    line = "cat; hi > f"
    expanded = expand(line, ALIASES)
    start = expanded.text.index(part)
    assert line[slice(*expanded.typed(start, start + len(part)))] == typed
