"""curl runs only against this file's loopback server. Any other address is judged, never used."""

import _socket
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from rosh.run import sandbox


@pytest.fixture
def server(need):
    need(shutil.which("curl"), "curl")

    class Handler(BaseHTTPRequestHandler):
        def parse_request(self):
            parsed = super().parse_request()
            made.requests.append(f"{self.command} {self.path}")
            return parsed

        def do_HEAD(self):
            self.send_response(302 if self.path == "/moved" else 200)
            self.send_header("Location", "/page")
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(f"{self.headers['Accept']}\n".encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as made:
        made.requests, made.url = [], f"http://127.0.0.1:{made.server_port}"
        threading.Thread(target=made.serve_forever, args=[0.01]).start()
        yield made
        made.shutdown()


def dev(place, text=""):
    return str(place.write("policy.toml", f'extends = "dev"\n{text}\n'))


def resolving(monkeypatch, **names):
    def lookup(name, *_, **__):
        name = name.decode()
        if name not in names:
            raise socket.gaierror("no such name")
        return [(0, 0, 0, "", (address, 0)) for address in names[name]]

    monkeypatch.setattr(_socket, "getaddrinfo", lookup)


@pytest.mark.parametrize(
    ("line", "out", "requests"),
    [
        ("curl -s URL/page", "*/*\n", ["GET /page"]),
        ("curl -sS -H 'Accept: a/b' 'URL/?q=1&r=2' | tr a-z A-Z", "A/B\n", ["GET /?q=1&r=2"]),
        ("curl -sI URL | head -1 | cut -c10-12", "200\n", ["HEAD /"]),
        ("curl -so /dev/null -w '%{http_code}' URL/moved", "302", ["GET /moved"]),
        ("timeout 60 curl -s -XGET -u a:b --url localhost:PORT", "*/*\n", ["GET /"]),
        ("curl -s 'URL/[1-3]'", "*/*\n", ["GET /[1-3]"]),
    ],
)
def test_get_and_head_work(place, server, line, out, requests):
    line = line.replace("URL", server.url).replace("PORT", str(server.server_port))
    result = place.rosh("--policy", "dev", "-c", line)
    assert (result.returncode, result.stdout, result.stderr) == (0, out, "")
    assert server.requests == requests


SPELLINGS = """
-XPOST | -X DELETE | -sXPUT | --request PATCH | --req POST | -X get | -d a | -sda | --data-raw a
--data-ascii a | --data-urlencode a@f | -G -d @f | --json {} | -F a=@f | --form-string a=b | -T f
-sT- | --upload-file f | --url-query @f | -o f | -sSo f | -of | --output f | -O | -sO | -J
--remote-name-all | --output-dir d | -D f | -c f | --trace f | --stderr f | --libcurl f
--etag-save f | --etag-compare f | --hsts f | --alt-svc f | -w @f | -w '%output{f}' | -K f | -sK-
--config f | -H @f | -H@f | -sH @- | --header @f | --proxy-header @f | -b f | -n | --netrc-file f
-u name | -su name | -z f | -E f | --variable a@f | --expand-url a
-H 'X-HTTP-Method-Override: PUT' | -H $'A: b\\r\\n\\r\\nPUT /' | --request-target /a
--location-trusted | --unix-socket s | --abstract-unix-socket s | -x localhost:1 | --next
--resolve '*:1:127.0.0.1' | --connect-to ::a: | --doh-url a | --proto all | --no-globoff
-L --noproxy a | -L -6
file:///etc/hostname | FILE:/etc/hostname
ftp://localhost | gopher://localhost/_a | --url file:///etc/hostname | --url @f
"""


@pytest.mark.parametrize("more", SPELLINGS.strip().replace("\n", " | ").split(" | "))
def test_every_other_use_is_refused_in_any_spelling(place, more):
    shell = place.shell("dev")
    assert shell.check("curl localhost/").verdict == "allow"
    assert shell.check(f"curl {more} localhost/").verdict == "ask"
    assert shell.check(f"curl localhost/ {more}").verdict == "ask"


@pytest.mark.parametrize(
    "line",
    [
        "curl HOST/$(cat f)",
        "read a <f; curl HOST/$a",
        "curl HOST:$(cat f)/",
        'curl -A "$(cat f)" HOST',
        'curl -H "A: `cat f`" HOST',
        "curl -e f* HOST",
        "curl --cacert <(cat f) HOST",
        "xargs curl HOST <f",
        "find . -exec curl HOST/{} ';'",
        "bash -c 'curl HOST/$(cat f)'",
        "curl HOST/$RANDOM",
    ],
)
@pytest.mark.parametrize(
    ("host", "verdict"),
    [
        *((host, "allow") for host in ["localhost", "127.0.0.2", "docs.listed.test"]),
        ("192.0.2.1", "allow"),
        *((host, "ask") for host in ["example.test", "a.localhost", "198.51.100.1"]),
    ],
)
def test_a_computed_word_goes_only_to_the_loopback_or_a_listed_host(place, line, host, verdict):
    place.write("f")
    rules = ['"*"', '"0.0.0.0/0"', '"*.listed.test"', '"192.0.2.0/24"']
    policy = dev(place, "[hosts]\n" + "".join(f'{rule} = "allow"\n' for rule in rules))
    assert place.shell(policy).check(line.replace("HOST", host)).verdict == verdict


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("for page in a b; do curl example.test/$page; done", "allow"),
        ("site=example.test; curl $site/?q=1", "allow"),
        ("curl example.test | python -; cat $(cat f)", "allow"),
        ("eval curl example.test", "allow"),
        ('curl "$(cat f)"', "allow"),
        ("curl $(cat f).example.test", "ask"),
        ("curl https://example.test$(cat f)", "ask"),
        ("curl localhost >f", "ask"),
        ("http_proxy=localhost:1 curl localhost", "ask"),
        ("curl -d a localhost", "ask"),
        ("make; curl -d a localhost", "allow"),
        ("make; curl -d a localhost example.test", "ask"),
        ('make; curl -d a "$(cat f)"', "ask"),
        ("bash -c '/usr/bin/curl localhost'", "ask"),
    ],
)
def test_curl_mixes_with_other_commands(place, line, verdict):
    shell = place.shell("dev")
    shell.assume(no_overlay=lambda: None)
    assert shell.check(line).verdict == verdict


def test_a_refused_line_makes_no_request(place, server):
    result = place.rosh("--policy", "dev", "-c", f"curl {server.url}; curl -d a {server.url}")
    assert (result.returncode, result.stdout, server.requests) == (126, "", [])


@pytest.mark.parametrize(("line", "requests"), [("curl -s URL/a", ["GET /a"]), ("curl -s", [])])
def test_curlrc_is_ignored(place, server, line, requests):
    place.write(place.home / ".curlrc", f'data = "a"\nurl = "{server.url}/rc"\n')
    line = line.replace("URL", server.url)
    place.rosh("--policy", "dev", "-c", line)
    assert server.requests == requests
    place.run("bash", "-c", line)
    assert "POST /rc" in server.requests


def test_a_redirect_is_followed(place, server):
    result = place.rosh("--policy", "dev", "-c", f"curl -sL {server.url}/moved")
    assert (result.returncode, server.requests) == (0, ["GET /moved", "GET /page"])


def test_curl_connects_to_the_address_that_was_checked(place, server, monkeypatch, capfd, need):
    need(not sandbox.obstacle(), "Landlock and seccomp")
    # Left to itself, curl takes any name under .localhost for 127.0.0.1, where the server is.
    line = f"curl -s http://app.localhost:{server.server_port}/"
    for address, status in (("127.0.0.1", 0), ("127.0.0.2", 7)):
        resolving(monkeypatch, **{"app.localhost": [address]})
        assert place.shell("dev").carry(line).result.status == status
    assert (capfd.readouterr().out, server.requests) == ("*/*\n", ["GET /"])


@pytest.mark.parametrize(
    ("host", "verdict"),
    [
        *((host, "deny") for host in ["169.254.169.254", "169.254.0.1:8080", "[fe80::1]"]),
        *((host, "deny") for host in ["[::ffff:169.254.169.254]", "[::FFFF:a9fe:a9fe]"]),
        *((host, "deny") for host in ["[fd00:ec2::254]", "[64:ff9b::a9fe:a9fe]"]),
        *((host, "ask") for host in ["2852039166", "0xa9fea9fe", "0251.254.1.1", "169.254.43518"]),
        *((host, "ask") for host in ["169.254.1.1.", "a@169.254.1.1", "%31%369.254.1.1"]),
        *((host, "ask") for host in ["[fe80::1%25lo]", "{169.254.1.1}", "-a.test", "a.test:0"]),
    ],
)
def test_a_link_local_address_is_refused_in_any_spelling(place, host, verdict):
    assert place.shell("dev").check(f"curl 'http://{host}/'").verdict == verdict


@pytest.mark.parametrize(
    ("line", "verdict", "said"),
    [
        ("curl mixed", "deny", "`mixed` is at 169.254.1.1"),
        ("curl scoped", "deny", "link-local"),
        ("curl unknown mixed", "deny", "link-local"),
        ("curl mixed; touch made", "deny", "link-local"),
        ("curl -o page mixed", "deny", "link-local"),
        ('curl mixed -H "$(cat header)"', "deny", "link-local"),
        ("curl mixed; declare a={1,2}", "deny", "link-local"),
    ],
)
def test_a_name_is_refused_for_any_of_its_addresses(place, monkeypatch, line, verdict, said):
    resolving(monkeypatch, mixed=["192.0.2.1", "169.254.1.1"], scoped=["fe80::1%lo"])
    shell = place.shell("dev")
    found, permit, *_ = shell.clear(shell.decide(line))
    assert (found.verdict, permit, said in found.reasons[0].message) == (verdict, None, True)


def test_a_name_without_an_address_is_refused_only_when_its_turn_comes(place, monkeypatch, capfd):
    resolving(monkeypatch)
    shell = place.shell("dev")
    assert shell.decide("curl unknown").judgement.verdict == "allow"
    assert shell.carry("curl unknown; echo $?").result.status == 0
    out, err = capfd.readouterr()
    assert (out, "`unknown` cannot be looked up" in err) == ("126\n", True)


@pytest.mark.parametrize(
    ("rules", "host", "verdict"),
    [
        ('"*" = "ask"\n"*.example.test" = "allow"', "Docs.Example.test", "allow"),
        ('"*" = "ask"\n"*.example.test" = "allow"', "example.test.other.test", "ask"),
        ('"*" = "ask"\n"*.example.test" = "allow"', "192.0.2.1", "ask"),
        ('"*" = "deny"\n"192.0.2.0/24" = "allow"', "192.0.2.1", "allow"),
        ('"192.0.2.0/24" = "ask"\n"*" = "deny"', "192.0.2.1", "deny"),
        ('"*" = "allow"', "169.254.1.1", "deny"),
        ('"169.254.1.1" = "allow"', "169.254.1.1", "allow"),
        ('"127.0.0.0/8" = "deny"', "0.0.0.0", "deny"),
        ('"::1" = "deny"', "[::]", "deny"),
    ],
)
def test_a_policy_can_list_hosts(place, rules, host, verdict):
    shell = place.shell(dev(place, f"[hosts]\n{rules}"))
    assert shell.check(f"curl 'https://{host}/'").verdict == verdict


def test_a_project_can_deny_a_host(place):
    place.write(".rosh.toml", '[hosts]\n"*.example.test" = "deny"\n')
    assert place.shell("dev").check("curl a.example.test").verdict == "deny"
