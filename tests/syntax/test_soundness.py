"""Whatever bash runs is in the tree, or there is no tree. `zap` is the command to be found."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rosh.syntax import ParseError, parse
from tests.syntax.oracle import commands, covers, is_modern, observe, written

MODERN = is_modern()

RUNS = [
    *["a 'b'$(zap)'c'", 'a "`zap`"', "a `b \\`zap\\``", 'a "`b \\"\'\\" $(zap) \\"\'\\"`"'],
    *["a ${x:-$(zap)}", "a \"${x:-'$(zap)'}\"", "a \"${set:+${x:-'`zap`'}}\"", "a ${set/b/`zap`}"],
    *['a "${set#$(zap)}"', "a $(('$(zap)'))", "(('`zap`'))", "a ${set['$(zap)']}", 'a $"$(zap)"'],
    *["a ${set:'$(zap)'}", "v['$(zap)']=1", "v=([$(zap)]=1)", "v=(a $(zap))", "export v=$(zap)"],
    *["for (('$(zap)';0;)); do a; done", "a $((zap) )", "a $((a);(zap))", "((zap) )", "a < <(zap)"],
    *["a <<E\n'$(zap)'\nE", "a <<E\n# `zap`\nE", "a <<E\n${x:-'$(zap)'}\nE", "a <<E\n$\\\n(zap)"],
    *["a <<EF\nE\\\nF\nzap\nEF", "a <<'E'\n\\\nE\nzap", "a <<-E\n\tE\nzap", "a <<E; zap\nE"],
    *["a <<A <<'B'\n$(zap)\nA\nB", "a <<E\n$(b <<F\n$(zap)\nF\n)\nE", "a <<<$(zap)", "a >$(zap)"],
    *["a # b \\\nzap", "a b#;zap", "a $(b)#;zap", "a \\ #;zap", "a ${x:- #};zap", "z\\\nap"],
    *[
        "a $'\\'' ;zap #'",
        "a '\\';zap #'",
        "a \r#;zap",
        "a ${x:-{};zap #}",
        ">&-zap",
        "time -p zap",
    ],
    *["[[ a == @(b|`zap`) ]]", "[[ a =~ (#)|$(zap) ]]", "case a in $(zap)) esac", "a $(b #)\nzap)"],
    *['a "$(case b in b) zap;; esac)"', "coproc zap; wait", "a `b #`;zap", "a $((1<<2))\nzap\n2"],
]
INERT = [
    *["a '$(zap)'", 'a "\\$(zap)"', "a ${x:-'$(zap)'}", "a # $(zap)", "a $'\\'$(zap)'"],
    *["a <<'E'\n$(zap)\nE", "a <<E\n\\$(zap) <(zap)\nE", "a <<E\nb\\\nE\nzap\nE", 'a "<(zap)"'],
    *["a \\\nzap", "a '$\\\n(zap)'", "a ${x:-;zap;}", "[[ a =~ (;zap;) ]]"],
]
# Bash runs these through a second reading that the tree cannot show.
HIDDEN = [
    *['a "${x:-"$"(zap)}"', 'a "${x:-"$\\(zap)"}"', "a \"${x:-$'\\x24(zap)'}\"", "a ${x:-<(zap)}"],
    *["a >&'$(zap)'", "x='$(zap)'; a {$,}{x@P}", "a {Y..a..3}'$(zap)'", "v=([\\$(zap)]=1)"],
    'a "$$(b "\'$(zap)\'")"',
]
# What these do depends on the version of bash, or has no place in the tree.
UNSUPPORTED = [
    *["a ${ zap; }", "a ${|zap;}", "a ${x.y}", "a $(b <<E\nE\nc; d)", "a $(b <<E\nE)\nzap\nE\n)"],
    *["a $(b <<E)\nE", "a <<E $(b\nE\n)", "a <<$(b)", "a <<$'E'", "a $(<f ! zap)", "$(coproc a)"],
    *["coproc PATH { a; }", "a $(time case b in c) d;; esac)", "$(v=(\\)))", "v=(a)b", "a[ ; ]=1"],
    *[">f >g[ #];zap", "a {v[1]}>f", "a $x{b,c}", "a $x\\\n{b,c}", "a {$x,b}c", "a \x01", "`(`"],
    *["[[ a == $(!(b #)) ]];zap\n)) ]]", "a $(( $(case b in b) c;; esac) ))", "a $'\\x{41}'"],
    *["a \"${set#'$(zap)'}\"", "a ${v[}]}", "a 'b\nc' \\", "declare v={a,b}", "time -- a"],
    *["a >&\\\\f", "a >&'*'", "a $(time v[ ) ]=1)", "a $(if b <<E; then c; fi\nE\n)"],
]


@pytest.mark.parametrize("text", RUNS + INERT)
def test_a_command_is_in_the_tree_exactly_when_bash_runs_it(text, tmp_path, need):
    need(MODERN, "bash 5.2")
    started, _ = observe(text, tmp_path)
    assert (("zap",) in started) == (("zap",) in commands(parse(text))) == (text in RUNS)


@pytest.mark.parametrize("text", HIDDEN + UNSUPPORTED)
def test_what_the_tree_cannot_account_for_is_unsupported(text):
    with pytest.raises(ParseError) as caught:
        parse(text)
    assert caught.value.kind == "unsupported"


@pytest.mark.parametrize("text", HIDDEN)
def test_bash_really_runs_the_hidden_commands(text, tmp_path):
    assert ("zap",) in observe(text, tmp_path)[0]


def filled(templates, fillers):
    def fill(template, first, second):
        return template.replace("%1", first).replace("%2", second)

    return st.builds(fill, st.sampled_from(templates), fillers, fillers)


ATOMS = ["a", "$x", "'b c'", '"d"', "\\;", "$(zap)", "`zap`", "'$(zap)'", '"\'"', "$'\\''", "e#"]
WORDS = [
    "%1%2",
    '"%1"',
    "'%1'",
    "$(p %1)",
    "`p %1`",
    "${x:-%1}",
    '"${x:-%1}"',
    "${set#%1}",
    "$((%1))",
]
COMMANDS = [
    *["p %1 %2", "v=%1 q", "p %1 >f", "p <<E\n%1\nE\nq %2", "p <<-'E'\n%1\n\tE\nq", "p <<<%1"],
    *["[[ %1 == %2 ]]", "v=(%1 %2)", "case %1 in %2) p;; esac", "for v in %1; do p; done"],
]
LISTS = ["%1; %2", "%1\n%2", "%1 && %2", "%1 | %2", "(%1)", "{ %1\n}", 'p "$(%1\n)"', "%1 # %2"]
NOISE = ["", "", "\\\n", *"'\"\\`$()#; \n"]

words = st.recursive(st.sampled_from(ATOMS), lambda inner: filled(WORDS, inner), max_leaves=4)
lines = st.recursive(filled(COMMANDS, words), lambda inner: filled(LISTS, inner), max_leaves=3)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(lines, st.sampled_from(NOISE), st.integers(0, 200))
def test_bash_starts_and_writes_nothing_that_the_tree_lacks(line, noise, at):
    at %= len(line)
    text = line[:at] + noise + line[at:]
    try:
        script = parse(text)
    except ParseError:
        return
    with tempfile.TemporaryDirectory() as top:
        started, files = observe(text, Path(top))
    for program in started:
        assert any(covers(known, program) for known in commands(script)), program
    assert files <= written(script) or None in written(script)
