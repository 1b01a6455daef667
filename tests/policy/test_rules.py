import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rosh.policy.model import Rule
from rosh.policy.rules import PathRules
from tests.policy.matching import command_rule, path_rule


def rules(verdicts):
    return [Rule(pattern, verdict, "", True, "file") for pattern, verdict in verdicts.items()]


@pytest.mark.parametrize(
    ("text", "pattern"),
    [("git", "git *"), ("git push", "git push *"), ("git push -n", "git push -?"), ("gitk", None)],
)
def test_the_last_matching_command_rule_wins(text, pattern):
    rule = command_rule(rules({"git *": "ask", "git push *": "deny", "git push -?": "allow"}), text)
    assert (rule and rule.pattern) == pattern


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        (".env", "/.env /a/b/.env", "/a/x.env /.env/a"),
        ("*.env", "/a/.env /a/x.env", "/a.env/b"),
        ("id_?sa", "/a/id_rsa", "/a/id_rsa.pub"),
        ("~/.ssh/*", "/h/.ssh /h/.ssh/a/b", "/h/.sshd /x/h/.ssh/a"),
        ("$HOME/a", "/h/a", "/h/a/b"),
        ("${HOME}/a", "/h/a", "/a"),
        ("~", "/h", "/h/a /a/h"),
        ("~$*", "/a/~$draft", "/h/a"),
        ("/etc/*_key", "/etc/a_key /etc/ssh/a_key", "/x/etc/a_key"),
        (".git/config", "/.git/config /a/b/.git/config", "/a/x.git/config"),
        ("secrets/*", "/a/secrets /a/secrets/b/c", "/a/my-secrets/b"),
        ("secrets/", "/a/secrets /a/secrets/b", "/a/secrets2"),
        ("./a/b", "/x/a/b", "/x/b"),
        ("./b", "/x/b", "/x/ab"),
        ("**/.env", "/.env /a/b/.env", "/a/b.env"),
        ("/a/**/b", "/a/x/y/b", "/a/x"),
        ("/*", "/ /a", ""),
    ],
)
def test_path_patterns(pattern, matching, others):
    written = rules({pattern: "deny"})
    paths = [*matching.split(), *others.split()]
    assert [path for path in paths if path_rule(written, path, "/h/")] == matching.split()


def test_a_secret_is_known_under_the_real_name_of_its_folder(tmp_path):
    (tmp_path / "dotfiles/ssh").mkdir(parents=True)
    (tmp_path / "real").mkdir()
    (tmp_path / "home").symlink_to("real")
    (tmp_path / "real/.ssh").symlink_to("../dotfiles/ssh")
    written = rules({"~/.ssh/*": "secret", "~/.ssh/*.pub": "allow", "~/.netrc": "secret"})
    ready = PathRules(written, str(tmp_path / "home"))
    for name in ("home/.ssh/id", "real/.ssh/id", "dotfiles/ssh/id", "real/.netrc"):
        assert ready.rule(str(tmp_path / name)).verdict == "secret"
    assert ready.rule(str(tmp_path / "dotfiles/ssh/id.pub")).verdict == "allow"


def test_an_allow_does_not_follow_a_link_and_a_secret_does_not_reach_a_device(tmp_path):
    (tmp_path / "keys").mkdir()
    (tmp_path / "docs").symlink_to("keys")
    (tmp_path / ".history").symlink_to("/dev/null")
    written = rules({"~/keys/*": "deny", "~/docs/*": "allow", "~/.history": "secret"})
    ready = PathRules(written, str(tmp_path))
    assert ready.rule(str(tmp_path / "keys/a")).verdict == "deny"
    assert ready.rule("/dev/null") is None
    assert ready.anchors() == [str(tmp_path / "keys")]


def test_anchors_are_what_exists_less_the_exceptions(tmp_path):
    names = ".aws/a/b .ssh/id .ssh/id.pub .ssh/old/id .netrc etc/a_key etc/a_key.pub x/.env g/c g/k"
    for name in names.split():
        (tmp_path / "real" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "real" / name).touch()
    (tmp_path / "home").symlink_to("real")
    hidden = ("~/.aws/*", "~/.ssh/*", "~/.netrc", "~/etc/*_key", "~/gone/*", ".env", "~/g/*")
    written = rules(dict.fromkeys(hidden, "secret") | {"~/.ssh/*.pub": "allow", "c": "allow"})
    expected = (".aws", ".netrc", ".ssh/id", ".ssh/old", "etc/a_key", "g/k")
    anchors = PathRules(written, str(tmp_path / "home")).anchors()
    assert anchors == [str(tmp_path / "real" / name) for name in expected]


def test_ordinary_names_are_not_suspects():
    ready = PathRules(rules(dict.fromkeys(["*.pem", "id_*", "~/.ssh/*", ".netrc"], "deny")), "/h")
    names = ["app.py", "a.pem", "grid_a", "id_rsa", ".netrc", "a.pem.txt"]
    assert sorted(ready.suspects("/w", names)) == [".netrc", "a.pem", "id_rsa"]
    assert ready.suspects("/h/.ssh", names) == names
    assert ready.suspects("/h/.ssh", []) == []


NAME = st.text("ab", min_size=1, max_size=3)


@settings(max_examples=1500, deadline=None, database=None)
@given(st.text("ab*?/", min_size=1, max_size=7), st.lists(NAME, max_size=3), st.lists(NAME))
def test_suspects_never_misses_a_match(pattern, folders, names):
    ready = PathRules(rules({pattern: "deny"}), None)
    matching = {name for name in names if ready.rule("/".join(["", *folders, name]))}
    assert matching <= set(ready.suspects("/" + "/".join(folders), names)) <= set(names)


@pytest.mark.parametrize(
    ("line", "verdict", "basis"),
    [
        ("/usr/bin/git -C x push", "deny", None),
        ("timeout 5 git push", "deny", None),
        ("touch a", "ask", None),  # nothing shows that it stays inside the workspace
        ("touch a > b", "ask", None),
        ("sort -o out a", "ask", None),
        ("sudo ls", "deny", None),
        ("ls -l a.sqlite", "allow", "proved"),
        ("ls -l ~/private", "deny", None),
        ("cat /etc/hostname", "ask", None),
        ("cat /usr/share/a", "allow", "proved"),
    ],
)
def test_a_persons_rules_decide_lines_as_documented(files, line, verdict, basis):
    files.user("""
        outside_workspace = { "*" = "ask", "/usr/*" = "allow" }
        [rules]
        "touch *" = "allow"
        "sort *" = "allow"
        "sudo *" = "allow"
        "git push *" = "deny"
        [paths]
        "*.sqlite" = "secret"
        "~/private/*" = "deny"
    """)
    shell = files.place.shell()
    shell.assume(no_sandbox=None)
    judgement = shell.check(line)
    assert (judgement.verdict, judgement.basis) == (verdict, basis)


def test_what_only_a_rule_allows_runs_confined(files):
    files.user('[rules]\n"touch *" = "allow"')
    shell = files.place.shell()
    shell.assume(no_sandbox=None)
    assert shell.check("touch a").basis == "confined"
