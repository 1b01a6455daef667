import asyncio
import os
import socket

import pytest

from rosh.review.analysis import Analysis, Rating, label_for
from rosh.review.config import Classifier, Config, Explainer
from rosh.review.models import CallError
from tests.review.standins import StandIn, completion, rating

KEY = {"TYPESAFE_API_KEY": "key-of-the-test"}


def analyse(line="rm x", label="unknown", env=KEY, **settings):
    analysis = Analysis(line, label, Config(**settings), env)
    asyncio.run(analysis.run())
    return analysis


def explained(url, env=KEY, timeout=60, **settings):
    settings = Explainer(f"{url}/v1", "small", timeout=timeout, **settings)
    return analyse(env=env, explainer=settings).prose


def rated(url, env=KEY, timeout=60, **settings):
    return analyse(env=env, classifier=Classifier(url, timeout=timeout, **settings)).rating


both = pytest.mark.parametrize("call", [explained, rated])


@pytest.mark.parametrize(
    ("shares", "confidence", "label"),
    [
        ((0.7, 0.0, 0.3), 0.9, "unsafe"),
        ((0.7, 0.0, 0.3), 0.1, "unsafe"),
        ((0.71, 0.0, 0.29), 0.79, "unknown"),
        ((0.71, 0.0, 0.29), 0.8, "safe-ro"),
        ((0.1, 0.9, 0.0), 0.9, "safe-rw"),
        ((0.5, 0.5, 0.0), 0.9, "safe-rw"),
        ((0.5, 0.3, 0.2), 0.9, "safe-ro"),
        ((0.49, 0.31, 0.2), 0.9, "unknown"),
    ],
)
def test_the_thresholds_turn_probabilities_into_a_label(shares, confidence, label):
    probabilities = dict(zip(("safe-ro", "safe-rw", "unsafe"), shares, strict=True))
    assert label_for(probabilities, confidence, Classifier("")) == label


@pytest.mark.parametrize(
    ("offline", "classifier", "label"),
    [
        ("unknown", "safe-rw", "safe-rw"),
        ("safe-rw", "unsafe", "unsafe"),
        ("unsafe", "safe-ro", "unsafe"),
        ("safe-rw", "safe-ro", "safe-rw"),
        ("safe-rw", "unknown", "safe-rw"),
        ("unknown", "unknown", "unknown"),
    ],
)
def test_the_classifier_never_lowers_the_catalogues_label(offline, classifier, label):
    analysis = Analysis("x", offline, Config(), {})
    analysis.rating = Rating(classifier, 1, {})
    assert analysis.label == label


def test_the_explainer_sends_a_chat_completion_request():
    with StandIn(completion(" It deletes x.\n")) as server:
        prose = explained(server.url, {"MY_KEY": "k1"}, api_key_env="MY_KEY", language="zh")
    assert prose == "It deletes x."
    [request] = server.requests
    assert request["path"] == "/v1/chat/completions"
    assert request["headers"]["Authorization"] == "Bearer k1"
    system, user = request["body"].pop("messages")
    assert request["body"] == {"model": "small", "max_tokens": 512}
    assert system["role"] == "system" and "Simplified Chinese" in system["content"]
    assert user == {"role": "user", "content": "rm x"}


def test_the_classifier_sends_one_choice_question():
    with StandIn(rating(0.1, 0.8, 0.1)) as server:
        result = rated(server.url)
    assert result == Rating("safe-rw", 0.9, {"safe-ro": 0.1, "safe-rw": 0.8, "unsafe": 0.1})
    [request] = server.requests
    assert request["path"] == "/v1/systemone"
    assert request["headers"]["Authorization"] == "Bearer key-of-the-test"
    question = request["body"].pop("questions")["risk"]
    assert request["body"] == {"model": "jev-latest", "state": {"command": "rm x"}}
    assert question["type"] == "choice" and question["instructions"]
    assert list(question["criteria"]) == ["safe-ro", "safe-rw", "unsafe"]


def test_the_stand_in_replies_fit_the_schemas_that_the_official_clients_publish():
    from openai.types.chat import ChatCompletion
    from typesafe_sdk import SystemOneResponse

    assert ChatCompletion.model_validate(completion("x")).choices[0].message.content == "x"
    assert (
        SystemOneResponse.model_validate(rating(0.0, 0.0, 1.0)).choices["risk"].choice == "unsafe"
    )


def test_a_model_that_rejects_max_tokens_is_asked_with_the_newer_name():
    error = {"error": {"message": "no", "param": "max_tokens", "code": "unsupported_parameter"}}
    with StandIn((400, error), completion("It", "length")) as server:
        assert explained(server.url) == "It [cut at max_tokens]"
    assert server.requests[1]["body"]["max_completion_tokens"] == 512


@both
@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (
            (401, {"error": {"message": "bad key-of-the-test"}}),
            "HTTP 401: the key was not accepted",
        ),
        ((429, {"detail": "slow down"}), "HTTP 429: too many requests"),
        ((500, b"<html>"), "HTTP 500"),
        ((404, {"error": "no such model"}), "HTTP 404: no such model"),
        ((400, {"error": {"message": "too long"}}), "HTTP 400: too long"),
        ((422, {"detail": [{"loc": ["body"], "msg": "no model"}]}), "HTTP 422: no model"),
        (b"\xff<html>", "its answer was not in the expected form"),
        ({"choices": [], "answers": {}}, "its answer was not in the expected form"),
    ],
)
def test_a_failure_is_named_and_not_retried(call, reply, words):
    with StandIn(reply) as server:
        result = call(server.url)
    assert isinstance(result, CallError) and str(result) == words
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("call", "reply"),
    [
        (explained, completion(None)),
        (explained, completion(["x"])),
        (rated, rating(7, 0, 0)),
        (rated, rating(1, 0, float("nan"))),
        (rated, rating(1, 0, 0, confidence="high")),
    ],
)
def test_a_well_formed_reply_with_senseless_values_is_a_failure(call, reply):
    with StandIn(reply) as server:
        result = call(server.url)
    assert isinstance(result, CallError) and str(result).startswith("its answer was")


def test_a_model_that_declines_or_only_reasons_says_so():
    declined = completion(None)
    declined["choices"][0]["message"]["refusal"] = "I will not."
    with StandIn(declined, completion("", "length")) as server:
        assert explained(server.url) == "I will not."
        assert str(explained(server.url)) == "it used up max_tokens before answering"


@both
def test_no_failure_shows_the_key(call):
    with StandIn((400, {"error": "what is key-of-the-test?"})) as server:
        assert str(call(server.url, api_key_env="TYPESAFE_API_KEY")) == "HTTP 400: what is ***?"
        pasted = call(server.url, {"K": "“key”"}, api_key_env="K")
    assert str(pasted) == "the key in K holds a space or is not ASCII"


@both
def test_a_late_answer_is_given_up(call):
    with StandIn(completion("late"), late=True) as server:
        assert str(call(server.url, timeout=3)) == "no answer within 3 s"


@both
def test_a_server_that_is_down_is_named(call):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        assert str(call(url)).startswith(f"cannot reach {url}")


@both
def test_no_variable_or_redirect_takes_a_line_or_another_key_elsewhere(call):
    with StandIn({}) as other, StandIn((307, b""), headers={"Location": other.url}) as server:
        names = ("OPENAI_BASE_URL", "TYPESAFE_BASE_URL", "http_proxy", "ALL_PROXY")
        keys = {"OPENAI_API_KEY": "ambient", "OPENAI_CUSTOM_HEADERS": "X-Key: ambient"}
        assert str(call(server.url, dict.fromkeys(names, other.url) | keys | KEY)) == "HTTP 307"
    assert other.requests == []
    assert "ambient" not in str(server.requests[0]["headers"])


def test_a_missing_key_is_named_and_nothing_is_sent():
    with StandIn({}) as server:
        assert str(rated(server.url, {})) == "the variable TYPESAFE_API_KEY is not set"
    assert server.requests == []


@pytest.mark.skipif(
    "ROSH_TEST_MODEL_URL" not in os.environ, reason="set ROSH_TEST_MODEL_URL to a local /v1 address"
)
def test_a_real_model_explains_a_line(place):
    url = os.environ["ROSH_TEST_MODEL_URL"]
    model = os.environ.get("ROSH_TEST_MODEL", "HuggingFaceTB/SmolLM2-135M-Instruct")
    settings = f'base_url = "{url}"\nmodel = "{model}"\ntimeout = 300\nmax_tokens = 128\n'
    place.write(place.config / "config.toml", f"[explainer]\n{settings}")
    output = place.roshctl("explain", "rm -rf build", timeout=360).stdout
    print(output)
    prose = output.partition("model (may be wrong): ")[2].partition("\nrisk: ")[0]
    assert len(prose.split()) >= 3, output
    assert any(word in prose.lower() for word in ("rm", "remov", "delet", "build")), output
