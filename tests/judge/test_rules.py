import pytest

POLICY = """
extends = "readonly"
[rules]
"mytool *" = "allow"
"sort *" = "allow"
"xargs *" = "allow"
"sudo *" = "allow"
"git commit *" = { verdict = "allow", confine = false }
"git log *" = { verdict = "deny", reason = "history is private" }
"git log --oneline" = "allow"
"head notes*" = "ask"
[paths]
"src/deep/*" = "deny"
".env" = "allow"
"""


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("mytool", "confined"),
        ("mytool --any thing", "confined"),
        ("mytool > x", "ask"),
        ("mytool config/prod.env", "ask"),
        ("mytool --config=config/prod.env", "ask"),
        ("mytool $(rm x)", "ask"),
        ("./mytool", "ask"),
        ("sort README.md", "proved"),
        ("sort -o x", "ask"),
        ("xargs rm", "ask"),
        ("sudo ls", "deny"),
        ("git commit -m text", "proved"),
        ("git commit -m $x", "ask"),
        ("git commit -m text; mytool", "ask"),
        ("git log", "deny"),
        ("git log --oneline", "proved"),
        ("git --no-pager -C src log -1", "deny"),
        ("/usr/bin/git 'log'", "deny"),
        ("timeout 5 git log", "deny"),
        ("bash -c 'git log'", "deny"),
        ("head notes.txt", "ask"),
        ("head $x", "ask"),
        ("head README.md", "proved"),
        ("ls src/deep", "deny"),
        ("cat shortcut/x.py", "deny"),
        ("cat .env", "proved"),
    ],
)
def test_a_persons_rules_decide_without_switching_off_the_other_checks(
    project, outcome, line, wanted
):
    assert outcome(line, str(project.write(project.top / "policy.toml", POLICY))) == wanted


def test_an_allow_runs_confined_unless_it_says_otherwise(project):
    rules = '[rules]\n"touch a" = "allow"\n"touch b" = { verdict = "allow", confine = false }'
    project.write(project.config / "policy.toml", rules)
    assert "Permission denied" in project.rosh("-c", "touch a").stderr
    assert project.rosh("-c", "touch b").returncode == 0
    assert [path.name for path in project.project.glob("[ab]")] == ["b"]


def test_a_refusal_gives_the_rules_reason_and_file(project):
    policy = project.write(project.top / "policy.toml", POLICY)
    report = project.roshctl("check", "--policy", policy, "git log -p").stdout
    assert "history is private" in report
    assert f'"git log *" = deny in {policy}' in report


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("cat README.md /dev/null", "proved"),
        ("cat /etc/hostname", "ask"),
        ("cat ../home/x", "ask"),
        ("ls /", "ask"),
        ("cd ..", "ask"),
        ("cat < /etc/hostname", "ask"),
        ("cat $x", "ask"),
        ("ls $x", "ask"),
        ("grep -R x links", "ask"),
    ],
)
def test_reading_outside_the_workspace_gets_the_policys_verdict(project, outcome, line, wanted):
    policy = project.write(
        project.top / "p.toml", 'extends = "readonly"\noutside_workspace = "ask"'
    )
    assert outcome(line, str(policy)) == wanted


@pytest.mark.parametrize(
    "line",
    [
        "cat a > b",
        "find . -delete",
        "git diff --output=f",
        "tree -o f",
        "rg --pre ./x y",
        "PATH=. ls",
        "cat .en*",
        "cat links/innocent",
        "find . -exec ls {} +",
        "time ls",
        "echo hello",
    ],
)
def test_strict_stops_what_its_patterns_alone_would_let_through(outcome, line):
    assert outcome(line, "strict") in ("ask", "deny")
    assert outcome("cat README.md | grep text", "strict") == "proved"
