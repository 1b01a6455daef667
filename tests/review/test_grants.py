import pytest

from rosh.base.call import Call, State
from rosh.review.grants import Grants, describe, offered
from rosh.review.request import Request


@pytest.fixture
def request_for(place):
    place.git("init")
    place.write(".env", "A=1")
    shell = place.shell()

    def make(text, call=Call()):  # noqa: B008
        shell.assume(call=call)
        decision = shell.decide(text)
        assert decision.judgement.verdict == "ask"
        return Request.make(decision)

    return make


@pytest.mark.parametrize(
    ("line", "pattern"),
    [
        ("git push origin main", "`git push *`"),
        ("mkdir a && touch a/b", "`mkdir *` and `touch *`"),
        ("frobnicate -q build now", None),
        ("git -C push push", "`git -C push push *`"),
        ("psql -h 127.0.0.1 -c 'select 1'", None),
        ("psql shop -c 'select 1'", None),
        ("docker ps", None),
        ("kubectl get pods", None),
        ("systemctl status nginx", None),
        ("service nginx status", None),
        ("gh pr list", None),
        ("tar xf a.tar", None),
        ("make -C src test", None),
        ("python3 -c 'print(1)'", None),
        ("./build.sh", None),
        ("cat .env", None),
        ("touch $x", None),
        ("echo > x", None),
        ("python3 -c " + "x" * 200, None),
    ],
)
def test_the_pattern_on_offer(request_for, line, pattern):
    patterns = offered(request_for(line))
    assert (describe(patterns) if patterns else None) == (
        pattern and f"{pattern} in any folder, with no new option"
    )


@pytest.mark.parametrize(
    ("granted", "line", "covered"),
    [
        ("git push", "git push origin topic", True),
        ("git push", "cd sub && git push 2>&1 | tail -3", True),
        ("git push", "git push a; git push b >/dev/null", True),
        ("touch a", "touch *.py", True),
        ("git commit -m a", "git commit -m 'b c'", True),
        ("git commit -m a", "git commit --amend -m a", False),
        ("git push", "git push origin +main", False),
        ("cp a b", "cd ~ && cp .ssh/config b", False),
        ("git rebase -x ls main", "git rebase -x ls topic", True),
        ("git rebase -x ls main", "git rebase -x 'rm x' main", False),
        ("git rebase -ix ls main", "git rebase -ix 'rm x' main", False),
        ("git rebase --exec ls main", "git rebase --exec 'rm x' main", False),
        ("git clone -u ls a", "git clone -u 'rm x' a", False),
        ("sort --compress-program cat a", "sort --compress-program cat b", True),
        ("sort --compress-program cat a", "sort --compress-program rm a", False),
        ("git push", "git pull", False),
        ("git push", "git push --force", False),
        ("git push", "git push --receive-pack=./x", False),
        ("git push", "git -c core.sshCommand=./x push", False),
        ("git push", "GIT_SSH=./x git push", False),
        ("git push", "export GIT_SSH=./x; git push", False),
        ("git push", "git push; rm x", False),
        ("git push", "git push\nrm x", False),
        ("git push", "git push > x", False),
        ("git push", "git push >& x", False),
        ("git push", "{ git push; } > x", False),
        ("git push", "git push $(rm x)", False),
        ("git push", "git push `ls`", False),
        ("git push", "git push <(ls)", False),
        ("git push", "git push $((x))", False),
        ("git push", "git push <<< x", False),
        ("git push", "git push; f() { ls; }", False),
        ("git push", "git push & ls", False),
        ("git push", "git push; sort --unlisted x", False),
        ("git push", "git push; grep -r A .", False),
        ("git push", "git push; cat .env", False),
        ("touch a", "ls | xargs touch", False),
        ("touch a", "find . -exec touch {} +", False),
        ("touch a", "bash -c 'touch a'", False),
        ("touch a", "touchy a", False),
        ("sed -i p a", "sed -i 'e rm x' a", False),
        ("cp a b", "cp .env b", False),
    ],
)
def test_a_pattern_stretches_over_nothing_else(request_for, granted, line, covered):
    grants, first = Grants(), request_for(granted)
    assert offered(first)
    grants.add(first, by_pattern=True)
    assert grants.cover(request_for(line)) is covered


def test_an_exact_line_is_covered_only_with_the_same_arguments_and_variables(request_for):
    def call(argument, value):
        return Call((), ("sh", argument), State("/", (), {"name": value}, frozenset(), {}, 0))

    grants, line = Grants(), 'touch "$1" "$name"'
    grants.add(request_for(line, call("a", "b")), by_pattern=False)
    covered = [grants.cover(request_for(line, call(*pair))) for pair in ("ab", "xb", "ax")]
    assert covered == [True, False, False]
