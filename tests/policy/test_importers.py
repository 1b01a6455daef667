"""Other tools' rules, both imported and given to --policy as they are. pi's are in test_pi.py."""

import json

import pytest

from rosh.base.errors import PolicyError
from rosh.policy.editing import as_toml
from rosh.policy.importers import convert


def gemini(*rules):
    start = {"toolName": "run_shell_command", "decision": "deny", "priority": 1}
    rows = ([f"{k} = {json.dumps(v)}" for k, v in (start | rule).items()] for rule in rules)
    return "".join("[[rule]]\n" + "\n".join(row) + "\n" for row in rows)


def claude(**lists):
    return json.dumps({"permissions": lists})


def opencode(permission, **more):
    return json.dumps(
        {"$schema": "https://opencode.ai/config.json", "permission": permission} | more
    )


CODEX = """\
# mine
READERS = ["tac", "nl"]
prefix_rule(pattern=["git", ["log", "show"]], decision="forbidden", match=["git log"])
prefix_rule(pattern=["git"])
prefix_rule(["mytool", "list"])
for reader in READERS:
    prefix_rule(pattern=[reader] + ["-s"], decision="prompt")
"""
NESTED_LOOPS = (
    'prefix_rule(["a"])\n'
    + "".join(f"{' ' * depth}for a in [1, 2, 3, 4, 5, 6, 7, 8]:\n" for depth in range(12))
    + f"{' ' * 12}b = a\n"
)
LSHELL = """\
[global]
loglevel : 2
[default]
allowed : ['ls', 'cat', 'tac', 'echo a'] - ['tac']
forbidden : ['shadow']
path : ['/usr'] - ['/usr/local']
"""
SOURCES = [
    (
        claude(
            allow=["Bash(mytool list:*)", "Bash(git *)", "Bash(what?)", "Bash(open"],
            ask=["Bash(git log *)", "Bash(git show *)"],
            deny=["Bash(git log -p*)", "Read(./usr/**)"],
        ),
        {
            "allow": ["mytool list", "mytool list -a", "cat /usr/a"],
            "ask": ["mytool listen", "git show", "whatx", "open"],
            "deny": ["git log -p", "cat usr/a", "cat deep/usr/a"],
        },
    ),
    (claude(deny=["Bash(git show :*)", "Bash(cat  a)"]), {"deny": ["git show HEAD", "cat a"]}),
    (gemini({"commandprefix": "mytool", "decision": "allow"}), {"ask": ["mytool", "othertool"]}),
    (claude(blockReadsOutsideWorkingDirectories=True), {"deny": ["ls /usr"], "allow": ["ls"]}),
    (
        opencode({"bash": {"tac *": "deny", "nl *": "ask"}, "read": {"priv*": "deny"}}),
        {"allow": ["sort a"], "ask": ["nl a"], "deny": ["tac", "cat private/a"]},
    ),
    (opencode({"bash": {"ls *": "allow"}, "*": "deny"}), {"deny": ["ls"]}),
    (opencode("ask"), {"ask": ["ls"]}),
    (opencode({}, tools={"bash": False}), {"deny": ["ls"]}),
    ('{"permission": {"bash": "allow", "read": {"*.vars": "deny"}}}', {"deny": ["cat a.vars"]}),
    (
        CODEX,
        {
            "allow": ["mytool list -a", "git status", "nl a"],
            "ask": ["nl -s , a", "tac -s , a", "mytool listen"],
            "deny": ["git log", "git show HEAD"],
        },
    ),
    (
        gemini(
            {"commandPrefix": "git status", "decision": "allow", "priority": 9},
            {"commandPrefix": ["git", "tac"]},
            {"commandRegex": r"(nl|od)\s+-[ab]\b", "decision": "ask_user"},
            {"commandRegex": "mytool (get|list)( |$)", "decision": "allow"},
            {"commandRegex": "other [a-z]+$", "decision": "allow"},
            {"commandRegex": "^third", "decision": "allow"},
            {"commandPrefix": "third", "decision": "allow", "modes": ["yolo"]},
            {"argsPattern": '"command":"sort .*-r'},
            {"toolName": "read_file", "argsPattern": r'\.vars"'},
        ),
        {
            "allow": ["git status -s", "mytool get", "mytool list a", "nl a", "sort a"],
            "ask": ["nl -b a a", "mytool getaway", "other 1", "third"],
            "deny": ["git log", "tac", "sort a -r", "cat deep/a.vars"],
        },
    ),
    (
        gemini(
            {"commandPrefix": "ls A"},
            {"commandRegex": "ls [a-z]", "decision": "ask_user", "priority": 2},
        ),
        {"deny": ["ls A"]},
    ),
    (
        LSHELL,
        {
            "allow": ["ls", "cd /usr", "echo a", "cat /usr/a"],
            "deny": ["tac a", "echo b", "ls shadow", "ls /etc", "ls /usr/local"],
        },
    ),
    ("[default]\nallowed : 'all' - ['tac']\n", {"allow": ["sort a"], "deny": ["tac a"]}),
]


@pytest.mark.parametrize(("text", "expected"), SOURCES)
@pytest.mark.parametrize("way", ["imported", "as it is", "saved on Windows"])
def test_the_rules_decide_as_they_did(files, way, text, expected):
    if way == "imported":
        text = as_toml(convert("rules", text.encode()).table)
    elif way == "saved on Windows":
        text = "\ufeff" + text.replace("\n", "\r\n")
    shell = files.place.shell(str(files.other("rules", text)))
    wanted = {line: verdict for verdict, lines in expected.items() for line in lines}
    assert {line: shell.check(line).verdict for line in wanted} == wanted


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (claude(deny=["Bash(curl * | sh)"]), "curl * | sh"),
        (claude(deny=["Shell(git)"]), "Shell(git)"),
        (claude(deny=["bash(tac:*)"]), "bash(tac:*)"),
        (claude(denied=["Bash(tac:*)"]), "permissions.denied"),
        ('{"permissions": {}, "deny": ["Read(private)"]}', "`deny`"),
        (opencode({"bash": {"* > *": "deny"}}), "* > *"),
        (opencode({}, permissions=[{"action": "shell", "effect": "deny"}]), "`permissions`"),
        (opencode({}, agent={"plan": {"permission": {"bash": "deny"}}}), "agent.plan"),
        (opencode({"bash": {"{env:TOOL} *": "deny"}}), "{env:TOOL}"),
        ('prefix_rule(pattern="a b".split(), decision="forbidden")', "line 1"),
        (gemini({"commandRegex": "(?i)tac"}), "(?i)tac"),
        (gemini({"modes": ["plan"]}), "only in some modes"),
        ("[default]\nallowed : ['ls']\nforbidden : [';']\n", "forbidden: ;"),
        ("[default]\nallowed : ['ls']\n[guest]\nallowed : - ['ls']\n", "[guest]"),
    ],
)
def test_a_refusal_that_cannot_be_kept_is_named_every_time(files, text, named):
    path, place = files.other("rules", text), files.place
    assert named in place.roshctl("policy", "import", path).stderr
    for _ in ("parsed", "cached"):
        assert named in place.rosh("--policy", path, "-c", "ls").stderr


@pytest.mark.parametrize("text", [LSHELL, CODEX, "# mine\n" + gemini({"commandPrefix": "tac"})])
def test_lines_that_end_in_a_lone_cr_read_like_any_others(text):
    assert (
        convert("a", text.replace("\n", "\r").encode()).table == convert("a", text.encode()).table
    )


def test_what_has_no_meaning_in_a_shell_is_named():
    conversion = convert("a", claude(deny=["WebFetch"], defaultMode="plan").encode())
    assert [note.split("`")[1] for note in conversion.notes] == [
        "WebFetch",
        "permissions.defaultMode",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hello", "holds no rules"),
        ('{"model": "opus", "env": {}}', "holds no rules"),
        (claude(deny="Bash"), "must be a list"),
        (opencode({"bash": {"ls": "no"}}), 'allow, ask or deny, not "no"'),
        (opencode({"bash": ["ls"]}), "must hold verdicts"),
        ('\nprefix_rule(pattern=["a"], decision="deny")', "a:2: `decision` must be"),
        ('prefix_rule(pattern=["a"], decison="forbidden")', "did you mean `decision`"),
        ('prefix_rule(pattern=["a"', "a:1: not a valid rules file"),
        (gemini({"decision": "dney"}), "did you mean `deny`"),
        ("[default]\nallowed : [ls]\n", "`allowed` must be a list"),
        ("[default]\nallowed : [" + "'ls', " * 60, "`allowed` must be a list"),
        ('prefix_rule(["a"], justification=["b"])', "`justification` must be text"),
        (NESTED_LOOPS, "too many rules"),
    ],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(PolicyError, match=message):
        convert("a", text.encode())
