import json

from tests.review.standins import StandIn, completion, rating

KEY = {"TYPESAFE_API_KEY": "key-of-the-test"}


def test_explain_describes_each_command_and_runs_nothing(place):
    place.write("build/file")
    before = place.snapshot()
    result = place.roshctl("explain", "ls | sort; rm -rf build")
    rows = result.stdout.splitlines()
    heads = ["safe-ro  ls", "safe-ro  sort", "unsafe   rm"]
    assert [row.partition(":")[0] for row in rows[:3]] == heads
    assert rows[3:] == ["risk: unsafe", "verdict: ask"]
    assert (result.returncode, result.stderr, place.snapshot()) == (0, "", before)


def test_the_language_comes_from_the_option_or_else_the_settings(place):
    assert "排序" in place.roshctl("explain", "--lang", "zh", "sort").stdout
    place.write(place.config / "config.toml", 'language = "zh"')
    assert "排序" in place.roshctl("explain", "sort").stdout
    assert "sorts" in place.roshctl("explain", "--lang", "en", "sort").stdout


def test_a_chinese_explanation_has_no_english_row(place):
    rows = place.roshctl("explain", "--lang", "zh", "PATH=x ls; git zap").stdout.splitlines()
    assert rows[-2:] == ["风险：unknown", "判定：ask"]
    assert not any(row.isascii() for row in rows)


def test_nothing_from_the_line_reaches_the_terminal_raw(place):
    output = place.roshctl("explain", "'\x1b[2J\u202e\udcff' > '\u200b'").stdout
    assert r"\x1b[2J\u202e\xff" in output and output.replace("\n", "").isprintable()


def test_json_holds_what_both_models_said_of_the_masked_line(place):
    with StandIn(completion("说明\x1b")) as model, StandIn(rating(0, 1, 0)) as rater:
        config = model.explainer('language = "French"') + rater.classifier("timeout = 99")
        place.write(place.config / "config.toml", config)
        line = "frobnicate --token hunter2"
        found = json.loads(place.roshctl("explain", "--json", "--lang=zh", line, env=KEY).stdout)
        offline = json.loads(place.roshctl("explain", "--json", "--offline", line, env=KEY).stdout)
    assert (found["verdict"], found["label"], offline["label"]) == ("ask", "safe-rw", "unknown")
    assert found["model"] == {"text": "说明\\x1b"} and found["classifier"]["confidence"] == 0.9
    assert [(part["name"], part["label"]) for part in found["parts"]] == [("frobnicate", "unknown")]
    [explained], [rated] = model.requests, rater.requests
    assert "Simplified Chinese" in explained["body"]["messages"][0]["content"]
    assert "hunter2" not in str([explained["body"], rated["body"]])


def test_a_failing_model_leaves_the_offline_explanation(place):
    with StandIn((429, {})) as model:
        place.write(place.config / "config.toml", model.explainer())
        result = place.roshctl("explain", "rm x")
    assert result.returncode == 0
    assert "model failed: HTTP 429: too many requests\nrisk: unsafe" in result.stdout


def test_a_project_cannot_configure_a_model(place):
    with StandIn(completion("x")) as model:
        for name in ("config.toml", "rosh/config.toml"):
            place.write(name, model.explainer())
        assert place.roshctl("explain", "ls", env={"XDG_CONFIG_HOME": "."}).returncode == 0
        place.write(".rosh.toml", model.explainer())
        result = place.roshctl("explain", "ls")
    assert result.returncode == 2 and "explainer" in result.stderr
    assert model.requests == []
