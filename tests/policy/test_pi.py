import json
import tomllib

import pytest

from rosh.base.errors import PolicyError
from rosh.policy.editing import as_toml
from rosh.policy.importers import convert
from tests.policy.matching import path_rule

ANY_ARGUMENTS = (
    "cat,head,tail,less,more,ls,tree,stat,file,wc,du,df,grep,egrep,fgrep,rg,find,fd,diff,cmp,comm,"
    "md5sum,sha1sum,sha256sum,cksum,uname,ps,printenv,which,type,"
    "git diff,git log,git show,git blame,git ls-files"
)
EXACT = "pwd,whoami,id,hostname,date,uptime,git status,git branch,git remote -v"
ALLOWED = [f"{name} *" for name in ANY_ARGUMENTS.split(",")] + EXACT.split(",")
RECIPE = {
    "*": "ask",
    "write": "deny",
    "path": {"*": "allow", "*.env": "deny", "*.env.*": "deny", "~/.ssh/*": "deny"},
    "bash": {"*": "ask"} | dict.fromkeys(ALLOWED, "allow"),
}


def converted(permission, **more):
    return convert("c.json", json.dumps({"permission": permission} | more).encode())


def test_strict_is_the_recipe(files):
    strict = files.load("strict")
    recipe = files.load(files.other("c.json", json.dumps({"permission": RECIPE})))
    assert len(ALLOWED) == 44
    assert sorted(rule[:4] for rule in strict.rules) == sorted(rule[:4] for rule in recipe.rules)
    assert [rule[:4] for rule in strict.paths] == [rule[:4] for rule in recipe.paths]
    apart = dict.fromkeys(
        ("choice", "opens_outside", "name", "files", "commands", "rules", "paths")
    )
    assert strict._replace(**apart) == recipe._replace(**apart)
    assert list(strict.commands) == list(recipe.commands)


@pytest.mark.parametrize("line", ["cat .en*", "cat link", "cat a.env.d/b"])
@pytest.mark.parametrize("choice", ["strict", "c.json"])
def test_the_recipes_denials_hold_through_globs_links_and_folders(files, choice, line):
    (files.place.project / "link").symlink_to(files.place.write(".env"))
    path = files.other("c.json", json.dumps({"permission": RECIPE}))
    shell = files.place.shell(choice if choice == "strict" else str(path))
    assert shell.check(line).verdict == "deny"


@pytest.mark.parametrize(
    ("permission", "key", "expected"),
    [
        ({}, "rules", {"*": "ask"}),
        ({"*": "deny", "bash": {"ls": "allow"}}, "rules", {"*": "deny", "ls": "allow"}),
        ({"bash": {"ls": "allow", "*": "deny"}}, "rules", {"ls": "allow", "*": "deny"}),
        ({"bash": "allow", "*": "deny"}, "rules", {"*": "allow"}),
        (
            {"bash": {"*": {"action": "deny", "reason": "no 😀"}, "a": {"action": "deny"}}},
            "rules",
            {"*": {"verdict": "deny", "reason": "no 😀"}, "a": "deny"},
        ),
        ({"path": {"a": "deny", "*": "allow", "~/*": "allow"}}, "paths", {}),
        (
            {"path": {"a*": "deny", "ab": "allow"}},
            "paths",
            {"a*": "deny", "*/a*": "deny", "$WORKSPACE/ab": "allow"},
        ),
        (
            {"path_read": {"a": "deny"}, "path": {"a": "ask", "b": "ask"}},
            "paths",
            {"b": "ask", "b/*": "ask", "a": "deny", "a/*": "deny"},
        ),
        ({"external_directory": "deny"}, "outside_workspace", {"*": "deny"}),
        ({"external_directory_read": "ask"}, "outside_workspace", {"*": "ask"}),
        (
            {"external_directory": {"~/src/*": "allow"}},
            "outside_workspace",
            {"*": "ask", "~/src/*": "allow"},
        ),
    ],
)
def test_each_form_carries_over_in_order(permission, key, expected):
    table = tomllib.loads(as_toml(converted(permission).table))
    assert list(table.get(key, {}).items()) == list(expected.items())


def test_a_leading_allow_leaves_readonlys_secrets_hidden(files):
    policy = files.load(files.other("c.json", '{"permission": {"path": "allow"}}'))
    assert path_rule(policy.paths, "/h/.aws/credentials", "/h").verdict != "allow"


def test_each_key_without_a_meaning_is_named():
    notes = converted({"*": "allow", "patch": "deny", "path_write": "ask"}, yoloMode=True).notes
    named = [note.split("`")[1] for note in notes]
    assert named == ["yoloMode", "permission.patch", "permission.path_write"]


def test_comments_a_trailing_comma_a_mark_and_crlf_are_read(files):
    text = '\ufeff// a\r\n{"permission": {/* b */ "bash": {"a //b": "deny",}}}\r\n'
    assert files.load(files.other("c.JSONC", text)).rules[-1][:2] == ("a //b", "deny")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"permission": {\n"bash": {\n"a": "alow"}}}', ":3: .*did you mean `allow`"),
        ('{"permission": {\n"bash": {"a": {"action": "allow"}}}}', ":2: .*choices are: deny"),
        ('{"permission": {\n"paths": {}}}', ":2: .*did you mean `path`"),
        ('{"permission": {},\n"bash": {}}', ":2: .*belongs inside `permission`"),
        ('{"permission": {\n"bash": "ask"\n"path": "ask"}}', ":3: not valid JSONC"),
        ('{"permision": {}}', ":1: .*needs the key `permission`"),
        ("[]", ":1: .*must be a table"),
        ("", ":1: not valid JSONC"),
    ],
)
def test_a_fault_names_its_line(text, message):
    with pytest.raises(PolicyError, match=rf"^c\.json{message}"):
        convert("c.json", text.encode())


def shell_under(files, permission):
    return files.place.shell(str(files.other("c.json", json.dumps({"permission": permission}))))


@pytest.mark.parametrize(
    ("rules", "line"),
    [
        ({"path": {"secrets*": "deny"}}, "cat secrets/db.txt"),
        ({"path": {"*secret*.json": "deny"}}, "cat config/secrets/db.json"),
        ({"path": {"a?b": "deny"}}, "cat a/b"),
        ({"path": {"vault": "deny"}}, "grep -r x vault"),
        ({"path": {"../other/*": "deny"}}, "cat ../other/a"),
        ({"path": {"*": "deny", "src/*": "allow"}}, "cat /usr/src/a"),
        ({"path": {"*": "deny", "b": "ask"}}, "cat a/b"),
        ({"pa*": {"*.db": "deny"}}, "cat a.db"),
        ({"b*": {"tac *": "deny"}}, "tac a"),
        ({"bash": {"~/bin/tool *": "deny"}}, "$HOME/bin/tool x"),
        ({"bash": {"$HOME/bin/tool *": "deny"}}, "~/bin/tool x"),
        ({"bash": {'echo "a b"': "deny"}}, 'echo "a b"'),
        ({"bash": {"*$TOKEN*": "deny"}}, "echo $TOKEN"),
        ({"*": "deny", "bash": "allow"}, "cat /etc/hosts"),
    ],
)
def test_what_pi_denies_is_denied(files, rules, line):
    (files.place.project / "vault").mkdir()
    assert shell_under(files, {"*": "allow"} | rules).check(line).verdict == "deny"


def test_a_relative_allow_holds_in_the_workspace(files):
    shell = shell_under(files, {"*": "allow", "path": {"*.md": "deny", "docs/*": "allow"}})
    assert shell.check("cat docs/a.md").verdict == "allow"


def test_a_read_that_pi_would_ask_about_comes_with_a_warning(files):
    path, place = files.other("c.json", json.dumps({"permission": RECIPE})), files.place
    assert place.rosh("--policy", path, "-c", "ls").stderr == ""
    assert "outside the workspace" in place.rosh("--policy", path, "-c", "ls /usr").stderr
    assert "outside the workspace" in place.roshctl("policy", "import", path).stderr
