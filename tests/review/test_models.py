"""The explainer against servers that speak OpenAI's API in their own ways."""

import pytest

from rosh.review.models import CallError, explain
from tests.review.standins import StandIn, completion


def explained(server):
    call = {"base_url": server.url, "key": "", "model": "m", "language": "en", "line": "rm x"}
    return explain(call | {"timeout": 60, "max_tokens": 9})


@pytest.mark.parametrize(
    "content",
    [
        "<think>\nhm\n</think>\n\nIt deletes x.",
        "hm</think>It deletes x.",
        [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "It deletes x."}],
    ],
)
def test_only_the_answer_is_shown(content):
    with StandIn(completion(content)) as server:
        assert explained(server) == "It deletes x."


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (completion("<think>hm", "length"), "used up max_tokens"),
        ({"error": {"message": "no credit left"}}, "no credit left"),
    ],
)
def test_a_reply_without_an_answer_says_why(reply, words):
    with StandIn(reply) as server, pytest.raises(CallError, match=words):
        explained(server)


def test_the_newer_limit_is_tried_when_only_the_message_names_it():
    error = {"error": {"message": "Use 'max_completion_tokens' instead.", "param": None}}
    with StandIn((400, error), completion("It")) as server:
        assert explained(server) == "It"


def test_without_a_key_none_is_sent():
    with StandIn(completion("It")) as server:
        explained(server)
    assert "Authorization" not in server.requests[0]["headers"]
