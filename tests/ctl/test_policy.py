import json
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rosh.base.errors import UsageError
from rosh.ctl import build_parser
from rosh.policy import layers


def policy(place, *arguments, **options):
    return place.roshctl("policy", *arguments, **options)


def own_catalogue(name):
    """The programs in an opt-in file's folder. A base has none there."""
    return [file.stem for file in Path(layers.shipped(name)).with_suffix("").glob("*.toml")]


@pytest.mark.parametrize("name", [n for n in layers.shipped_names() if not own_catalogue(n)])
def test_every_example_of_a_shipped_policy_holds(place, name):
    done = policy(place, "test", "--policy", name, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(done.stdout.split()[1]) > 100


@pytest.mark.parametrize("name", list(filter(own_catalogue, layers.shipped_names())))
def test_an_opt_in_files_catalogue_works_without_the_other_files(place, name):
    commands = [f"--command={program}" for program in own_catalogue(name)]
    done = policy(place, "test", "--policy", name, *commands)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(done.stdout.split()[1]) > 5


def test_a_wrong_example_fails_and_is_named_with_its_file(place):
    text = 'allows = ["x", "y"]\nrefuses = ["x 1", "y", "y ("]\nrules."x *" = "allow"'
    path = place.write("p.toml", text)
    done = policy(place, "test", "--policy", "p.toml")
    assert done.returncode == 1
    assert f"{path}: should be allowed, but is ask: y\n" in done.stdout
    assert f"{path}: should be refused, but is confined: x 1\n" in done.stdout
    assert "but is a syntax error: y (\n" in done.stdout
    assert done.stdout.endswith("2 examples passed, 3 failed\n")


def test_some_commands_can_be_tested_while_another_is_broken(place):
    place.write("p.toml", 'catalogue = "c"')
    place.write("c/good.toml", 'allows = ["good"]\nsubcommands.a.refuses = ["good b"]')
    place.write("c/half.toml", "summary =")
    some = policy(place, "test", "--policy", "p.toml", "--command", "good")
    assert (some.returncode, some.stdout) == (0, "p.toml: 2 examples passed, 0 failed\n")
    whole = policy(place, "test", "--policy", "p.toml")
    assert (whole.returncode, "half.toml:1" in whole.stderr) == (2, True)
    misspelt = policy(place, "test", "--policy", "p.toml", "--command", "god")
    assert (misspelt.returncode, "did you mean `good`?" in misspelt.stderr) == (2, True)


def test_a_users_rule_does_not_fail_the_shipped_examples(place):
    policy(place, "deny", "sort *")
    assert policy(place, "test", "--command", "sort").returncode == 0


def test_list_names_what_is_shipped_and_what_is_in_force(place):
    path = place.write(".rosh.toml")
    output = policy(place, "list").stdout
    assert all(f"\n  {name} " in output for name in layers.shipped_names())
    assert output.endswith(f"project  {path}\n")


def test_show_gives_each_rule_its_file_and_escapes_its_text(place):
    path = place.write(".rosh.toml", 'rules.a = { verdict = "deny", reason = "\\u001b\\u202e" }')
    rows = policy(place, "show", "--policy", "strict").stdout.splitlines()
    assert 'wrappers = "ask"' in rows
    assert any(row.startswith('"cat *" = "allow"') and row.endswith("strict.toml") for row in rows)
    assert f'"a" = {{ verdict = "deny", reason = "\\u001b\\u202e" }}  # {path}' in rows


def test_init_makes_a_valid_file_and_never_replaces_one(place):
    assert policy(place, "init").returncode == 0
    assert str(place.config / "policy.toml") in policy(place, "list").stdout
    path = place.write(place.config / "policy.toml", "# mine")
    assert (policy(place, "init").returncode, path.read_text()) == (2, "# mine")


def test_an_added_rule_decides_the_next_line(place):
    assert place.shell().check("wc a").verdict == "allow"
    policy(place, "deny", "wc *", "--reason", "count by hand")
    policy(place, "deny", "--path", "*.csv")
    assert "count by hand" in str(place.shell().check("wc a").reasons)
    policy(place, "allow", "wc *")
    assert [place.shell().check(f"wc {name}").verdict for name in ("a", "a.csv")] == [
        "allow",
        "deny",
    ]


def test_edits_at_the_same_time_are_all_kept(place):
    patterns = [f"tool{number} *" for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda pattern: policy(place, "deny", pattern), patterns))
    assert sorted(tomllib.loads((place.config / "policy.toml").read_text())["rules"]) == patterns


@pytest.mark.parametrize("pattern", ["", " ", "a\nb", "\udcff"])
def test_an_unusable_pattern_is_refused(place, pattern):
    assert policy(place, "allow", pattern).returncode == 2
    assert not place.config.exists()


def test_no_edit_is_made_that_a_lock_would_ignore(place, monkeypatch):
    monkeypatch.setattr(layers, "is_locked", lambda: True)
    monkeypatch.setenv("XDG_CONFIG_HOME", place.env["XDG_CONFIG_HOME"])
    arguments = build_parser(["policy"]).parse_args(["policy", "allow", "*"])
    with pytest.raises(UsageError, match="locked"):
        arguments.run(arguments)


def test_an_import_reads_back_as_the_same_rules(place):
    bash = {"npm *": {"action": "deny", "reason": 'use "pnpm"'}, "ls *": "allow"}
    place.write("c.jsonc", json.dumps({"permission": {"bash": bash, "mcp\n[x]": "ask"}}))
    done = policy(place, "import", "c.jsonc")
    assert "`permission.mcp\\n[x]` has no meaning in a shell" in done.stderr
    paths = place.write("c.toml", done.stdout), place.project / "c.jsonc"
    imported, direct = ([rule[:4] for rule in place.shell(str(p)).policy.rules] for p in paths)
    assert imported == direct
    assert ("npm *", "deny", 'use "pnpm"', True) in direct


def test_the_schema_is_where_an_editor_is_told(place):
    assert (
        "rules" in json.loads(Path(policy(place, "schema").stdout[:-1]).read_text())["properties"]
    )


def test_a_bad_policy_stops_a_line_with_status_2(place):
    place.write(place.config / "policy.toml", '[rules]\n"ls" = "dney"')
    done = place.rosh("-c", "echo ran")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"rosh: {place.config}/policy.toml:2: ")
