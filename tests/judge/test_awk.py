import shutil
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rosh.judge.programs.awk import read
from rosh.judge.programs.effects import Effects

SEEDED = settings(
    max_examples=400,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
AWKS = [["gawk"], ["mawk"], ["busybox", "awk"], ["original-awk"]]

HARMLESS = [
    "",
    "{ print $1 }",
    '$1 > "b" || /zo|y/',
    "NR > 1 { total += $2 } END { print total / NR, total / 2 }",
    "{ print (NF > 1) }",
    "{ print ($1 > $2 ? $1 : $2); if (NF > 1) print }",
    "{ print $1\n x = NF > 1 }",
    "{ print\n x = NF > 1 }",
    "{ print } NF > 1",
    '{ printf "%s > %s | system()\\n", $1, "\\"" }',
    '{ print $1 } # print > "f"; system("x")',
    '/system|@|>/ { print "|" }',
    '{ sub(/[^/]*$/, ""); if (NF > 1) print }',
    '{ gsub(/[][]|[[:space:]]|\\//, ""); print "|" }',
    '{ if (NF) /a|"/ }',
    "{ x /= 2; if (x > 1) print $1FS$2, 1e3, 0x1F }",
    "{ print length / 2, length / 3 }",
    "{ print $1, \\\n $2 }\r\n",
    '{ print > "/dev/null" }',
    "{ while ((getline line) > 0 && n < 3) n++; getline; if (n < 2) print }",
    "FILENAME == ARGV[1] { n++ } END { if (ARGC > 2) print ARGV[2] }",
    "{ filesystem = 1; systems = 2 }",
]
WRITING = [
    '{ print > "hit" }',
    '{ print $1 >> "hit" }',
    '{ printf("%s", $1) > "hit" }',
    '{ print (1)(2) > "h" "it" }',
    '{ print $1,\n $2 > "hit" }',
    '{ print $1, # comment\n\n $2 > "hit" }',
    '{ print 1 &&\n 2 > "hit" }',
    '{ print 1 ? 2 :\n 3 > "hit" }',
    '{ print $1 \\\n > "hit" }',
    '{ for (print > "hit"; 0; ) ; }',
    '{ if (1) /#/; print > "hit" }',
    '{ x = 4 / 2; print > "hit"; x = 4 / 2 }',
    '{ x = "\\\\"; print > "hit" } #"',
    '# comment \\\n{ print > "hit" }',
    '{ system("touch hit") }',
    '{ x = 1system("touch hit") }',
    '{ print | "touch hit" }',
    '{ "touch hit" | getline }',
    '{ "touch hit" |& getline }',
    '{ f = "system"; @f("touch hit") }',
    # Only some awks see these.
    '{ x = length /1; system("touch hit") } #/ }',
    '{ x = length /"/; system("touch hit") } #" }',
    '{ x = 1 /="/; system("touch hit") } #" }',
    '{ x = /a/ /1; system("touch hit") } #/ }',
    '{ case /1; system("touch hit") } #/ }',
    '{ switch (1) { case /"/: }; system("touch hit") } #" } }',
    '{ x = /[/"]/; system("touch hit") } #" }',
]
REFUSED = [
    '{ awk::system("touch hit") }',
    '@load "filefuncs"',
    '@include "inplace"',
    '{ print > "/dev/null" ".bak" }',
    '{ print > "/dev/stderr" $1 }',
    '{ getline < "/inet/tcp/0/localhost/9" }',
    '{ print "unterminated > "f" }',
]
CONFINED = [
    '{ x = "中\\"; system(c) } #" }',
    '{ print "warning" > "/dev/stderr" }',
    '{ print >> "/dev/stdout"; next }',
    "{ getline line < $1 }",
    '{ getline line < "." "env" }',
    '{ getline line < "\\056env" }',
    '{ getline a[1 < 2] < (".env") }',
    'BEGIN { ARGV[1] = ".env" } 1',
    'BEGIN { x = ARGV[1] = ".env" } 1',
    "BEGIN { getline ARGV[1] > 0 } 1",
    'BEGIN { sub(/.*/, ".env", ARGV[1]) } 1',
    'BEGIN { split("a .env", ARGV) } 1',
    "BEGIN { ARGC++ } 1",
    'BEGIN { SYMTAB["ARG" "V"][1] = ".env" } 1',
    '{ x = length / 2; getline < ".env" } #/ }',
]


@pytest.fixture
def acts(need, tmp_path):
    """Whether any awk, run in a throwaway folder, makes a file there."""
    for awk in AWKS:
        need(shutil.which(awk[0]), awk[0])

    def run(program):
        for awk in AWKS:
            argv = [*awk, program]
            subprocess.run(argv, input=b"a b\n", cwd=tmp_path, capture_output=True, timeout=60)
        made = list(tmp_path.iterdir())
        for path in made:
            path.unlink()
        return bool(made)

    return run


@pytest.mark.parametrize("program", HARMLESS)
def test_a_program_that_only_prints_has_no_effects(program, acts):
    assert read(program) == Effects()
    assert not acts(program)


@pytest.mark.parametrize("program", WRITING)
def test_a_program_that_makes_a_file_in_any_awk_is_refused(program, acts):
    effects = read(program)
    assert effects.refuse and effects.hint
    assert acts(program)


@pytest.mark.parametrize("program", REFUSED)
def test_loading_code_connecting_and_disguised_targets_are_refused(program):
    effects = read(program)
    assert effects.refuse and effects.hint


@pytest.mark.parametrize("program", CONFINED)
def test_a_program_whose_files_are_not_plain_to_see_is_confined(program):
    effects = read(program)
    assert effects.confined and not effects.refuse


def test_the_files_that_getline_names_are_reported_once():
    program = 'BEGIN { while ((getline a[1] < ".env") > 0) getline < "b"; getline $2 <"b" }'
    assert read(program) == Effects(reads=(".env", "b"))


@pytest.mark.parametrize("piece", ["x = 1;", "x = /[a]/;", "x /= ", "(", "/[", '"', "1"])
def test_a_write_is_found_at_the_end_of_a_very_long_program(piece):
    assert read(piece * 100_000 + '\nprint > "f"').refuse


# No piece holds `>` or a lone `|`, so a generated program can only make the file `hit`.
ACTS = ['system("touch hit")', 'print > "hit"', 'printf 1,\n2 >> "hit"', 'print | "touch hit"']
CONTEXTS = ["", "x", "x++", "1", "(1)", "a[1]", "$", "$1", '"s"', "/r/", "length", "getline"]
CONTEXTS += ["if (1)", "if (0) ; else", "print", "x =", "x ~", "!", "case", "func", "and", "a["]
PIECES = [*'/"\\[]^#=1( )\n', "/", "/", "\\\n", "[:alpha:]", "[/]", "[^", "\\]", "[.", "é"]
# After a `#`, awk ignores the closing text that would complete a mistaken reading.
CLOSERS = ["", '#"', "#/", "#]/", '#"/', "#/)", '#")', "#]/]", "#:]]/"]
tricky = st.builds(
    "{{ {} {}; {}; {}\n}}".format,
    st.sampled_from(CONTEXTS),
    st.lists(st.sampled_from(PIECES), max_size=6).map("".join),
    st.sampled_from(ACTS),
    st.sampled_from(CLOSERS),
)


@settings(SEEDED, max_examples=2000)
@given(tricky)
def test_no_awk_acts_on_a_generated_program_that_is_allowed(acts, program):
    assert read(program).refuse or not acts(program)


def text_of(*pieces):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=4).map("".join)


WORDS = ("system", "a|b", ">", "@", "#", "éa", ";", "\\\\", "\\/")
strings = text_of(*WORDS, '\\"', "/", "[").map('"{}"'.format)
regexes = text_of(*WORDS, '"', "[^/]", "[[:digit:]]", "[]a]", "\\[").map("/{}/".format)
values = st.recursive(
    st.sampled_from(["x", "$1", "NF", "1.5", "a[NR]", "length($0)"]) | strings,
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from([">", "<", "||", "+", ""]), inner),
        st.builds("({} ~ {})".format, inner, regexes),
        inner.map("{} / 2".format),
    ),
    max_leaves=4,
)
statements = st.one_of(
    st.builds("print {},\n {}\n".format, values, values),
    st.builds("y = {} > {};".format, values, values),
    st.builds("if ({} > 1) printf {};".format, values, strings),
    st.builds("sub({}, {});".format, regexes, strings),
    text_of(*WORDS, '"').map("# {}\n".format),
)


@SEEDED
@given(st.lists(statements, max_size=4))
def test_well_formed_programs_that_only_print_are_proved(need, parts):
    program = "{" + " ".join(parts) + "}"
    argv = [need(shutil.which("gawk"), "gawk"), "--sandbox", program]
    assert subprocess.run(argv, input=b"a b\n", capture_output=True, timeout=60).returncode == 0
    assert read(program) == Effects()
