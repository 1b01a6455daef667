"""The real probes under `ops`, against an nginx and a dnsmasq of the test's own."""

import shutil
import subprocess

import pytest

from tests.ops.conftest import PATH

REFUSED = 126
PROGRAMS = ("nginx", "dnsmasq", "dig", "host", "ping", "traceroute", "nc", "openssl", "curl")
CLOSED = "127.0.0.9"  # nginx answers there too, but the policy denies it
POLICY = f'extends = "ops"\n[hosts]\n"{CLOSED}" = "deny"\n"*.banned.test" = "deny"\n'
NGINX = """
daemon off; master_process off; pid /run/nginx.pid; error_log stderr; events {}
http {
  log_format plain '$server_addr $host $request'; access_log /dev/stdout plain;
  client_body_temp_path /run; proxy_temp_path /run; fastcgi_temp_path /run;
  uwsgi_temp_path /run; scgi_temp_path /run;
  server {
    listen 80; listen 443 ssl; ssl_certificate default.crt; ssl_certificate_key default.key;
    location / { return 200 "$host\\n"; }
    location /to { return 302 $arg_url; }
  }
  server {
    listen 443 ssl; server_name shop.test; ssl_certificate shop.test.crt;
    ssl_certificate_key shop.test.key; return 200 "secure\\n";
  }
}
"""
DNSMASQ = (
    *("dnsmasq", "--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts"),
    *("--log-queries", "--local=/test/", "--host-record=shop.test,127.0.0.1"),
    *("--mx-host=shop.test,mail.test", f"--host-record=closed.test,{CLOSED}"),
)


@pytest.fixture(scope="module")
def logs(module_network):
    folder = module_network.folder
    for name in ("default", "shop.test"):
        key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key"
        request = f"openssl req -x509 {key} -subj /CN={name} -out {name}.crt"
        subprocess.run(request.split(), cwd=folder, capture_output=True, check=True)
    (folder / "nginx.conf").write_text(NGINX)
    (folder / "resolv.conf").write_text("nameserver 127.0.0.1\n")
    # ping has lost its capability in a sandbox, so an account other than root needs this setting.
    setup = (
        "mount --bind resolv.conf /etc/resolv.conf; echo 0 0 >/proc/sys/net/ipv4/ping_group_range"
    )
    return {
        "dns": module_network.serve(53, "sh", "-ec", f'{setup}; exec "$@"', "sh", *DNSMASQ),
        "web": module_network.serve(443, "nginx", "-e", "stderr", "-c", folder / "nginx.conf"),
    }


class Prober:
    def __init__(self, network, place, logs):
        self.network, self.place, self._logs = network, place, logs
        self.policy = place.write("own.toml", POLICY)
        self.heard = {}

    def rosh(self, line, **options):
        earlier = {name: len(log.read_text()) for name, log in self._logs.items()}
        done = self.network.rosh(self.place, line, self.policy, **options)
        self.heard = {name: log.read_text()[earlier[name] :] for name, log in self._logs.items()}
        return done

    def bash(self, line):
        return self.network.run(self.place, "bash", "-c", line)


@pytest.fixture
def prober(need, network, place, request):
    need(all(shutil.which(name, path=PATH) for name in PROGRAMS), ", ".join(PROGRAMS))
    return Prober(network, place, request.getfixturevalue("logs"))


@pytest.mark.parametrize(
    ("line", "part"),
    [
        ("dig +short shop.test", "127.0.0.1"),
        ("dig @shop.test shop.test. MX +noall +answer", "mail.test"),
        ("dig +short -x 127.0.0.1", "shop.test"),
        ("dig missing.test | grep -o NXDOMAIN", "NXDOMAIN"),
        ("host -t mx shop.test 127.0.0.1", "mail.test"),
        ("nslookup -type=mx shop.test", "mail.test"),
        ("getent hosts shop.test", "127.0.0.1"),
        ("ping -c1 -W5 shop.test | grep -o '1 received'", "1 received"),
        ("traceroute -n -m1 -q1 shop.test | grep -o '1  127.0.0.1'", "127.0.0.1"),
        ("nc -z shop.test 80 && echo open; nc -z 127.0.0.1 81 || echo shut", "open\nshut"),
        (
            "echo | openssl s_client -connect shop.test:443 2>/dev/null"
            " | openssl x509 -noout -subject",
            "shop.test",
        ),
        ("curl -s -H 'Host: other.test' 127.0.0.1", "other.test"),
        ("curl -s --resolve unknown.test:80:127.0.0.2 unknown.test", "unknown.test"),
        ("curl -skL 'localhost/to?url=http://127.0.0.2/to?url=https://shop.test/'", "secure"),
        ("curl -sL --resolve a.test:80:127.0.0.2 'localhost/to?url=http://a.test/'", "a.test"),
        ("curl -sL -o /dev/null -w '%{url_effective}' 'shop.test/to?url=/end'", "/end"),
        ("curl -sL 'localhost/to?url=http://localhost:81/'; echo $?", "7"),
    ],
)
def test_a_probe_answers_as_in_bash(prober, line, part):
    done = prober.rosh(line)
    assert part in done.stdout, done.stderr
    assert done.stdout == prober.bash(line).stdout


@pytest.mark.parametrize(
    "line",
    [
        "dig @closed.test shop.test",
        "dig a.banned.test.",
        "host shop.test closed.test",
        "nslookup A.BANNED.test",
        "getent hosts a.banned.test",
        "ping -c1 closed.test",
        "traceroute closed.test",
        "nc -z closed.test 80",
        "openssl s_client closed.test:443",
        "openssl s_client -connect 127.0.0.1:443 -servername a.banned.test",
        f"curl --resolve shop.test:80:127.0.0.1,{CLOSED} shop.test",
        "curl --resolve a.banned.test:80:127.0.0.1 a.banned.test",
        "curl --resolve closed.test:81:127.0.0.1 closed.test",
        "curl -H 'host: a.banned.test:80' 127.0.0.1",
        "dig $(echo private).shop.test",
        "dig $(echo private.shop.test)",
    ],
)
def test_a_host_that_the_policy_refuses_hears_nothing(prober, line):
    assert prober.rosh(line).returncode == REFUSED
    assert prober.heard["web"] == ""
    assert "banned" not in prober.heard["dns"].lower()
    assert "private" not in prober.heard["dns"]


@pytest.mark.parametrize("host", [CLOSED, "closed.test", f"[::ffff:{CLOSED}]", "a.banned.test"])
def test_a_redirect_to_a_refused_host_is_not_fetched(prober, host):
    done = prober.rosh(f"curl -sL 'shop.test/to?url=http://{host}/'", env={"no_proxy": "*"})
    assert done.returncode == REFUSED
    assert "a redirect was not followed" in done.stderr
    assert [row.split()[0] for row in prober.heard["web"].splitlines()] == ["127.0.0.1"]


def test_a_computed_word_does_not_follow_a_redirect_to_a_stranger(prober):
    done = prober.rosh('curl -sL "localhost/to?url=http://shop.test/$(echo private)"')
    assert done.returncode == REFUSED
    assert "shop.test GET" not in prober.heard["web"]


def test_redirects_are_not_followed_through_an_inherited_proxy(prober):
    done = prober.rosh("curl -sL shop.test", env={"http_proxy": "http://127.0.0.1:80"})
    assert (done.returncode, prober.heard["web"]) == (REFUSED, "")


def test_nc_finds_a_port_that_the_line_serves_inside_its_overlay(prober, need):
    need(not prober.place.shell("dev").context.no_overlay(), "an overlay")
    prober.policy.write_text('extends = ["dev", "ops"]')
    wait = "for _ in $(seq 300); do nc -z 127.0.0.1 8123 && echo up && break; sleep .1; done"
    assert prober.rosh(f"python3 -m http.server 8123 >/dev/null & {wait}").stdout == "up\n"


def test_s_client_sends_none_of_its_input(prober):
    line = r"printf 'GET /sent HTTP/1.0\r\n\r\n' | timeout 2 openssl s_client -quiet localhost:443"
    assert "CN = default" in prober.rosh(line).stderr.replace("CN=", "CN = ")
    assert prober.heard["web"] == ""
    assert "200 OK" in prober.bash(line).stdout
