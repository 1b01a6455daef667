"""Which refusals an overlay takes back, under dev and under draft."""

import pytest

RULES = """
extends = "%s"
[rules]
"frobnicate purge *" = "deny"
"touch *" = "ask"
[paths]
"private/*" = "ask"
"""


@pytest.fixture
def judged(place):
    for name in (".env", "private/plan"):
        place.write(name)

    def judge(line, policy="dev"):
        shell = place.shell(str(place.write("policy.toml", RULES % policy)))
        shell.assume(no_sandbox=None, no_overlay=lambda: None)
        return shell.check(line)

    return judge


RUNS_CODE = [
    "./test.sh",
    "frobnicate --all",
    "gcc main.c && ./a.out",
    "pytest > /tmp/log",
    "sed -i s/a/b/ app.py && python3 app.py",
    "git stash && pytest; git stash pop",
    "git bisect start && git bisect run ./test.sh",
    'export PATH="$PWD:$PATH"; test.sh',
    "python3 -m http.server & kill %1",
    "source env.sh && $RUNNER",
    "trap 'rm -f a' EXIT; make",
    "awk 'BEGIN { system(\"id\") }'",
    "cargo xtask codegen",
]
ONLY_EDITS = [
    "sed -i s/a/b/ app.py",
    "echo a > b && cat b",
    "mkdir a && mv b a",
    "git commit -am done",
    "perl -pi -e s/a/b/ app.py",
    "npx prettier --write .",
    "find . -name '*.pyc' -delete",
    "sed 'w copy' app.py",
    "bash -c 'rm a'",
]
STILL_REFUSED = [
    ("sudo ./test.sh", "entry"),
    ("frobnicate purge all", "command-rule"),
    ("./runner frobnicate purge", "command-rule"),
    ("touch a; pytest", "command-rule"),
    ("setsid touch a", "command-rule"),
    ("touch a; declare b={1,2}", "command-rule"),
    ("./test.sh .env", "secret"),
    ("cp .env copy; pytest", "secret"),
    ("echo A=1 >> .env; pytest", "secret"),
    ("rm private/plan; pytest", "path-rule"),
    ("ROSH_POLICY=dev ./test.sh", "protected-variable"),
    ("pytest; : </dev/tcp/example.test/80", "network"),
    ("pytest; systemctl restart web", "entry"),
]


@pytest.mark.parametrize("line", RUNS_CODE)
def test_a_line_that_runs_code_gets_an_overlay_with_its_edits(judged, line):
    judgement = judged(line)
    assert (judgement.basis, "overlay" in judgement.needs.openings) == ("confined", True)
    assert {step.verdict for step in judgement.steps} == {"allow"}
    assert judged(line, "readonly").verdict == "ask"


@pytest.mark.parametrize("line", ONLY_EDITS)
def test_a_line_that_only_edits_needs_a_draft_and_is_told_so(judged, line):
    assert "draft" in judged(line).refusals[0].hint
    assert judged(line, "draft").verdict == "allow"


def test_under_draft_even_a_read_runs_in_the_overlay(judged):
    assert "overlay" in judged("cat a", "draft").needs.openings


@pytest.mark.parametrize("policy", ["dev", "draft"])
@pytest.mark.parametrize(("line", "code"), STILL_REFUSED)
def test_rules_secrets_and_the_machine_hold(judged, line, code, policy):
    assert [reason.code for reason in judged(line, policy).refusals][:1] == [code]


@pytest.mark.parametrize("policy", ["dev", "draft"])
@pytest.mark.parametrize(
    "line", ["pip install a && pytest", "python3 -m pip install a", "make && git push", "npm ci"]
)
def test_what_needs_the_outside_network_is_refused_for_that(judged, line, policy):
    [reason] = judged(line, policy).refusals
    assert "outside network" in reason.message


def test_a_person_who_is_asked_also_sees_what_the_overlay_would_have_taken_back(place):
    explained = place.roshctl("explain", "--policy", "dev", "rm -r src; pytest; git push").stdout
    assert explained.startswith("unsafe   rm")
