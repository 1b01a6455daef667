import json
from dataclasses import fields
from pathlib import Path

import pytest

from rosh.base import resources
from rosh.base.errors import PolicyError
from rosh.review.config import Classifier, Config, Explainer, Viewer, load

LOCAL = '[explainer]\nbase_url = "http://127.0.0.1:8080/v1"\nmodel = "m"\n'


def loaded(place, text, **env):
    place.write(place.config / "config.toml", text)
    return load(place.env | env)


def test_without_a_file_no_model_is_configured_whatever_the_variables(place):
    settings = load(place.env | {"OPENAI_API_KEY": "k", "TYPESAFE_API_KEY": "k"})
    assert (settings.explainer, settings.classifier) == (None, None)
    assert not settings.auto_block_unsafe


def test_a_table_takes_the_documented_defaults(place):
    settings = loaded(place, f"{LOCAL}[classifier]\n")
    assert settings.explainer == Explainer("http://127.0.0.1:8080/v1", "m", "", "", 30, 512)
    hosted = ("https://api.typesafe.ai", "jev-latest", "TYPESAFE_API_KEY")
    assert settings.classifier == Classifier(*hosted, 10, 0.5, 0.3, 0.8)


def test_the_classifiers_address_can_come_from_its_own_variable(place):
    settings = loaded(place, "[classifier]\n", TYPESAFE_BASE_URL="http://127.0.0.1:1")
    assert settings.classifier.base_url == "http://127.0.0.1:1"


def test_a_table_can_be_switched_off(place):
    assert loaded(place, f"{LOCAL}enabled = false\n[classifier]\nenabled = false\n") == Config()


def test_a_file_saved_on_windows_reads_the_same(place):
    text = '\ufefflanguage = "zh"\r\n[viewer]\r\nargs = ["-S"]\r\n'
    assert loaded(place, text) == Config(language="zh", viewer=Viewer(args=("-S",)))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("auto_block_unsave = true", ":1: unknown key `auto_block_unsave`; did you mean"),
        ('auto_block_unsafe = "false"', "must be true or false"),
        ("format = 2", "upgrade rosh"),
        ("timeout = 0", "`timeout` must be bigger than 0"),
        ("timeout = inf", "`timeout` must be smaller"),
        ("[classifier]\nunsafe = nan", ":2: `unsafe` must be a number, not nan"),
        ("[classifier]\nsafe = 50", "`classifier.safe` must be smaller"),
        ('[explainer]\nmodel = "m"', "needs the key `base_url`"),
        (LOCAL.replace("http://", ""), "must start with http://"),
        (LOCAL.replace("127.0.0.1", "[::1"), "must start with http://"),
        (f"{LOCAL}max_tokens = 513", "`explainer.max_tokens` must be smaller"),
        (f'{LOCAL}api_key_env = "sk-abc"', "not the key itself"),
        ('[viewer]\nkey = "y"', "such as Alt+C"),
        ('[viewer]\nmode = "block"', "detach, wait"),
        ('[viewer]\nfile_path = "line.txt"', "start with / or ~/"),
    ],
)
def test_a_mistake_is_named_with_its_place(place, text, words):
    with pytest.raises(PolicyError) as raised:
        loaded(place, text)
    assert str(place.config / "config.toml") in str(raised.value)
    assert words in str(raised.value)


def test_the_schema_the_code_and_the_manual_have_the_same_keys():
    schema = json.loads(Path(resources.SCHEMAS, "config.json").read_text())["properties"]
    manual = (Path(__file__).parents[2] / "man/rosh-config.5").read_text()
    tables = {Config: schema} | {
        kind: schema[kind.__name__.lower()]["properties"]
        for kind in (Explainer, Classifier, Viewer)
    }
    for kind, keys in tables.items():
        assert set(keys) - {"format", "enabled"} == {field.name for field in fields(kind)}
        assert [
            key for key in keys if f".B {key}\n" not in manual and f"[{key}]" not in manual
        ] == []
