import pytest

from rosh.base.errors import PolicyError

CLEAN = 'format = 1\n[rules]\n"git push *" = { verdict = "deny", reason = "先审查 é" }\n'


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ('format = 1\n\nwrapers = "ask"', 3, "unknown key `wrapers`; did you mean `wrappers`?"),
        ('# c\n[rule]\n"a" = "ask"', 2, "did you mean `rules`?"),
        ('[rules]\n"a.b" = "ask"\n"a.b *" = "alow"\n"c" = "ask"', 3, "did you mean `allow`?"),
        ('[rules]\n"a" = "secret"', 2, "the choices are: allow, ask, deny"),
        ('[rules]\n"a" = "Deny"', 2, "did you mean `deny`?"),
        ('[rules]\n"a" = true', 2, "must be text in quotes or a table, not true"),
        ('[rules]\n"a" = { reason = "r" }', 2, "needs the key `verdict`"),
        ('[rules]\n"a" = { verdict = "deny", reson = "r" }', 2, "did you mean `reason`?"),
        ('[paths]\nnotes.txt = "deny"', 2, "a pattern with a dot needs quotes"),
        ('[paths]\n"$XDG_DATA_HOME/a" = "deny"', 1, "only ~, $HOME and $WORKSPACE expand"),
        ('[paths]\n"a" = "deny"\nwrappers = "ask"', 3, "move it above the first [table]"),
        ("[rules]\nlocked = true", 2, "move it above the first [table]"),
        ('syslog = "yes"', 1, 'must be true or false, not "yes"'),
        ('summary = "s"\nallows = [\n  "a",\n  2,\n]\npty = "auto"', 2, "text in quotes, not 2"),
        ('[variables]\nsecret = "A"', 2, "must be a list"),
        ('[environment]\n"A=B" = "c"', 1, "letters, digits and underscores"),
        ('[commands.x.subcommands.y]\n\nsumary = "s"', 3, "did you mean `summary`?"),
        ("format = 2\nnovelty = 1", 1, "upgrade rosh"),
        ('format = "1"', 1, "must be a whole number"),
        ('format = 1\r\rwrapers = "ask"', 3, "unknown key `wrapers`"),
        (f"```toml\n{CLEAN}```", 1, "remove the ``` lines"),
        ("format = 0", 1, "the choices are: 1"),
        ('[rules]\ngit push * = "deny"', 2, "with a pattern in quotes"),
        ('[rules]\n"a" = "ask"\n"a" = "deny"', 3, "only once"),
        ('[rules]\n"a" = “deny”', 2, "curly quotes"),
        ('[rules]\n"find \\;" = "deny"', 2, "single quotes"),
        (b'format = 1\nsummary = "caf\xe9"', 2, "save it again as UTF-8"),
        (CLEAN.encode("utf-16"), 1, "save it again as UTF-8"),
        ('\nextends = "strct"', 2, "did you mean `strict`?"),
        ('extends = "polcy.toml"', 1, "no such file; did you mean `policy.toml`?"),
        ('extends = "policy.toml"', 1, "`extends` goes round"),
        ('extends = "a\\u0000.toml"', 1, "NUL"),
        ('catalogue = "gone"', 1, "no such folder"),
    ],
)
def test_an_error_names_the_file_the_line_and_a_fix(files, text, line, message):
    path = files.user(text)
    with pytest.raises(PolicyError) as raised:
        files.load()
    assert str(raised.value).startswith(f"{path}:{line}: ")
    assert message in str(raised.value)


def test_a_longer_circle_of_extends_is_spelled_out(files):
    files.other("b.toml", 'extends = "a.toml"')
    with pytest.raises(PolicyError, match=r"a\.toml -> \S*b\.toml -> \S*a\.toml"):
        files.load(files.other("a.toml", 'extends = "b.toml"'))


@pytest.mark.parametrize(
    ("choice", "message"),
    [("read-only", "did you mean `readonly`"), ("/no/p.toml", "no such file")],
)
def test_a_missing_choice_is_an_error(files, choice, message):
    with pytest.raises(PolicyError, match=message):
        files.load(choice)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.strip(),
        CLEAN[11:],
    ],
)
def test_a_file_as_editors_save_it_reads_like_a_clean_one(files, text):
    files.user(text)
    assert files.load().rules[-1][:3] == ("git push *", "deny", "先审查 é")


@pytest.mark.parametrize("pattern", ["tac\xa0a", "tac\u3000a", "tac  a", " tac a", "tac a "])
def test_a_refusal_with_a_stray_space_gets_a_warning(files, pattern):
    files.user(f'[rules]\n"{pattern}" = "deny"')
    assert "does not match `tac a`" in files.place.rosh("-c", "ls").stderr


@pytest.mark.parametrize(
    "rules", ['"a  b" = "allow"', '"*\\n*" = "deny"', '"a  b" = "deny"\n"a b" = "deny"']
)
def test_a_space_that_lets_nothing_through_gets_no_warning(files, rules):
    files.user(f"[rules]\n{rules}")
    assert files.load().gaps == ()
