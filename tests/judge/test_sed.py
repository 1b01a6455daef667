import shutil
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rosh.judge.programs.effects import Effects
from rosh.judge.programs.sed import read

SEEDED = settings(
    max_examples=400,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)

HARMLESS = [
    "",
    "1,80p",
    "$!N; 2~3 { p }; 0,/we/I d; /a/,+2 ! l 5; 3q 1",
    "/class App/,/return/p",
    "\\,w e,p",
    "s/w out/e/",
    "s|a\\|w f|b|2gI",
    "swawew",
    "s/[/]/w f/",
    "s/[]/]/w f/;s/[^]/[:alpha:]/]/e/",
    "s/[\\]/e/",
    "s/a/b\\\nw f/",
    "s/a/b/\r\np",
    "y/we[/ew]/",
    "1a new; w f",
    "1i\\\nwelcome\\\nevery one",
    "$c\\  w f",
    "p # w f; e",
    ":we;N;$!bwe;s/\\n/ /g",
    "/x/{n;bend};p;:end",
    "s/é/中/",
    "w /dev/null",
    "s/a/b/w /dev/null\np",
]
WRITING = [
    "w f",
    "1W f",
    "$!wf",
    "p;w f",
    "/a/I,/b/M{w f\n}",
    "s/a/b/w f",
    "s/a/b/ g 2 w f",
    "s/a/[/;w f]/",
    "s/[\\]/x/;w f",
    "s/a/b\\\\/w f",
    "s[a[b[w f",
    "y/[/x/;w f",
    "\\%a%w f",
    ":a w f",
    "ba;w f\n:a",
    "{ba};w f\n:a",
    "v 4.2 w f",
    "a text\\\\\nw f",
    "a\\\\\nw f",
    "i\\\n\nw f",
    "# comment\\\nw f",
    "r in\\\nw f",
    "w /dev/null;p",
    "w /dev/null ",
    "w f\ns/unterminated",
]
EXECUTING = ["e", "1e touch f", "s/a/b/e", "s/a/b/gpe", "q;e"]
UNCERTAIN = [":a#;w f", "ba}#;w f", ":a\ra;w f", "s\\a\\b\\w f", "s/[[:a::]]/x/w f", "k;w f"]
MALFORMED = ["s/hello/world", "1,5", "10,20 p x", "/[/p", "s/a/b/x", "y/a", "r", "séaébé"]


@pytest.fixture
def complaint(need):
    """What GNU sed says of a program. With --sandbox it opens nothing and runs nothing."""
    sed = need(shutil.which("sed"), "GNU sed")

    def ask(*programs):
        argv = [sed, "--sandbox", "-n", *(f"--expression={program}" for program in programs)]
        env = {"LC_ALL": "C.UTF-8"}
        done = subprocess.run(argv, input=b"", capture_output=True, env=env, timeout=60)
        return done.stderr.decode(errors="replace")

    return ask


@pytest.mark.parametrize("program", HARMLESS)
def test_a_program_that_only_prints_has_no_effects(program, complaint):
    assert read(program) == Effects()
    assert "/dev/null" in program or complaint(program) == ""


@pytest.mark.parametrize("program", WRITING + EXECUTING)
def test_a_program_that_writes_or_executes_is_refused_with_a_hint(program, complaint):
    effects = read(program)
    assert effects.refuse.startswith("writes a file" if program in WRITING else "runs a command")
    assert effects.hint
    assert "sandbox" in complaint(program)


@pytest.mark.parametrize("program", UNCERTAIN)
def test_a_program_that_might_hide_a_write_is_refused(program):
    assert read(program).refuse.startswith("cannot be read with certainty")


@pytest.mark.parametrize("program", MALFORMED)
def test_a_malformed_program_that_hides_nothing_is_left_for_sed_to_reject(program, complaint):
    effects = read(program)
    assert effects.confined and not effects.refuse
    assert complaint(program)


@pytest.mark.parametrize("program", ["w /dev/stdout", "s/a/b/w /dev/stderr"])
def test_writing_to_a_standard_stream_is_confined(program):
    effects = read(program)
    assert effects.confined and not effects.refuse


@pytest.mark.parametrize("program", ["s/中\\/x/w f/", "s|中|x|", "s/中[/x/w f]/x/"])
def test_a_sign_that_could_be_half_of_a_character_is_confined(program):
    assert read(program).confined


@pytest.mark.parametrize(
    ("program", "files"),
    [
        ("1r .env", (".env",)),
        ("R  a b; w f }\n$rc", ("a b; w f }", "c")),
        ("r -", ("./-",)),
        ("r a\nk", ("a",)),
    ],
)
def test_the_files_that_a_program_reads_are_reported(program, files):
    assert read(program).reads == files


@pytest.mark.parametrize("piece", ["p;", "s/[a]/b/;", ":a\n", "a\\\n", "{"])
def test_a_write_is_found_at_the_end_of_a_very_long_program(piece):
    assert read(piece * 100_000 + "\n\nw f").refuse.startswith("writes a file")


PIECES = [
    *"/\\[]^{};#!,$:.=~ \t\n\r1aicbtvsyplqgIé",
    *["s/a/b/", "s/", "y/a/b/", "/a/", "[:alpha:]", "[.", ".]", "[/]", "\\\n", ":a", "a\\"],
]
noise = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
joints = st.sampled_from(["", " ", ";", "\n"])
# After a `#`, sed ignores the closing text that would complete a mistaken reading.
closers = st.sampled_from(["", "#/", "#//", "#/p", "#]//", "#]/p", "#:]]//", "\n}"])


def around(commands):
    part = st.tuples(noise, joints, st.sampled_from(commands), closers).map("".join)
    return st.tuples(st.lists(noise, max_size=1), part).map(lambda both: [*both[0], both[1]])


@SEEDED
@given(around(["w f", "W f", "e", "s/a/b/w f", "s/a/b/e"]))
def test_whatever_sed_takes_for_a_write_or_a_command_is_refused(complaint, programs):
    if "sandbox" in complaint(*programs):
        assert read("\n".join(programs)).refuse


@SEEDED
@given(around(["r f", "R f"]))
def test_whatever_sed_takes_for_a_read_is_reported(complaint, programs):
    if "sandbox" in complaint(*programs):
        assert read("\n".join(programs)) != Effects()


def text_of(*pieces):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=4).map("".join)


WORDS = ("w f", "e", ";", "}", "#", "éa", "\\/", "\\\\", "\\n")
regexes = text_of(*WORDS, "[/]", "[^]/]", "[[:alpha:]/]", "[\\]", "\\[", "[[]", "[[=e=]]")
addresses = st.sampled_from(["", "1", "$", "1~2", "2,+1", "1,$ !"]) | regexes.map("/{}/I".format)
commands = st.one_of(
    st.sampled_from(["p;", "d\n", "l 3;", "{p};", "{bwe};", "y/we/ew/;"]),
    st.builds("s/{}/{}/g;".format, regexes, text_of(*WORDS, "[", "\\\n")),
    st.builds("{} {}\n".format, st.sampled_from("aic"), text_of(*WORDS, "x\\\ny")),
    text_of(*WORDS).map("p #{}\n".format),
)


@SEEDED
@given(st.lists(st.tuples(addresses, commands).map("".join), max_size=4))
def test_well_formed_programs_that_only_print_are_proved(complaint, parts):
    program = "".join(parts) + ":we"
    assert complaint(program) == ""
    assert read(program) == Effects()
