"""The real git, npm and pip under `ops`, against a server of the test's own."""

import json
import shutil
import sys

import pytest

from tests.ops.conftest import PATH

REFUSED = 126
SERVER = "http://code.test"
PACKAGE = {
    "name": "left-pad",
    "dist-tags": {"latest": "2.0.0"},
    "versions": {v: {"name": "left-pad", "version": v} for v in ("1.0.0", "2.0.0")},
}
# Serves the current folder, and tells `npm audit` that no fault is known.
SERVE = """
import http.server
class Handler(http.server.SimpleHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"{}")
http.server.ThreadingHTTPServer(("127.0.0.1", 80), Handler).serve_forever()
"""


@pytest.fixture(scope="module")
def server(module_network):
    with module_network.hosts.open("a") as hosts:
        hosts.write("127.0.0.1 code.test\n")
    folder = module_network.folder
    (folder / "left-pad").write_text(json.dumps(PACKAGE))
    (folder / "simple/pip").mkdir(parents=True)
    (folder / "simple/pip/index.html").write_text('<a href="pip-999-py3-none-any.whl">pip</a>')
    (folder / "r.git/info").mkdir(parents=True)
    (folder / "r.git/info/refs").write_text(f"{'1' * 40}\trefs/heads/main\n")
    (folder / "r.git/HEAD").write_text("ref: refs/heads/main\n")
    return module_network.serve(80, sys.executable, "-c", SERVE)


@pytest.fixture
def rosh(network, place, request):
    request.getfixturevalue("server")
    place.git("init", "-q")
    place.git("remote", "add", "origin", f"{SERVER}/r.git")

    def run(line, **options):
        before = place.snapshot()
        done = network.rosh(place, line, **options)
        assert place.snapshot() == before
        return done

    return run


@pytest.fixture
def npm(need, place, rosh):
    program = need(shutil.which("npm"), "npm")
    place.write(place.home / ".npmrc", f"registry={SERVER}/\n")
    project = {"name": "app", "version": "1.0.0", "dependencies": {"left-pad": "*"}}
    installed = PACKAGE["versions"]["1.0.0"]
    packages = {"": project, "node_modules/left-pad": installed}
    place.write("package.json", json.dumps(project))
    place.write("package-lock.json", json.dumps({"lockfileVersion": 3, "packages": packages}))
    place.write("node_modules/left-pad/package.json", json.dumps(installed))
    return lambda line: rosh(line, env={"PATH": f"{program.rpartition('/')[0]}:{PATH}"})


@pytest.mark.parametrize("arguments", ["origin", "-q --heads", f"{SERVER}/r.git main"])
def test_ls_remote_lists_a_remotes_branches(rosh, arguments):
    done = rosh(f"git ls-remote {arguments}")
    assert (done.returncode, done.stderr) == (0, "")
    assert f"{'1' * 40}\trefs/heads/main\n" in done.stdout


@pytest.mark.parametrize(
    "setting",
    [
        ("core.sshCommand", "./run.sh"),
        ("core.askPass", "./run.sh"),
        ("core.gitProxy", "./run.sh"),
        ("credential.helper", "!./run.sh"),
        (f"credential.{SERVER}.helper", "!./run.sh"),
        ("remote.origin.uploadpack", "./run.sh"),
        ("remote.origin.vcs", "run"),
        ("remote.origin.url", "ext::./run.sh"),
        ("remote.origin.url", "ssh://-oProxyCommand=./run.sh/r"),
        ("url.ext::./run.sh .insteadOf", SERVER),
        ("http.proxy", "127.0.0.2"),
        ("include.path", "../more"),
    ],
)
def test_ls_remote_is_refused_where_the_repository_has_a_say(rosh, place, setting):
    place.git("config", *setting)
    assert rosh("git ls-remote origin").returncode == REFUSED


def test_the_ssh_that_ls_remote_starts_can_read_the_users_key_and_the_line_cannot(rosh, place):
    place.write(place.home / ".ssh/id_ed25519", "dummy-key")
    ssh = place.write(place.home / "bin/ssh", "#!/bin/sh\nwc -c <~/.ssh/id_ed25519 >&2\n")
    ssh.chmod(0o755)
    line = "git ls-remote git@code.test:r; cat $(echo ~/.ssh/id_ed25519)"
    done = rosh(line, env={"PATH": f"{ssh.parent}:{PATH}"})
    assert (done.stderr.splitlines()[0], done.stdout) == ("9", "")


@pytest.mark.parametrize("rule", ['"code.test"', '"127.0.0.0/8"'])
def test_a_remote_falls_under_the_policys_hosts(rosh, place, rule):
    policy = place.write("own.toml", f'extends = "ops"\nhosts.{rule} = "deny"')
    assert rosh("git ls-remote", policy=policy).returncode == REFUSED


@pytest.mark.parametrize(
    ("line", "part"),
    [
        ("npm view left-pad version", "2.0.0"),
        ("npm outdated --parseable", "left-pad@2.0.0"),
        ("npm audit", "0 vulnerabilities"),
    ],
)
def test_npm_asks_the_users_registry(npm, place, line, part):
    place.write(".npmrc", "\ufeff# the project's own\r\nsave-exact=true\r\n")
    done = npm(line)
    assert part in done.stdout, done.stderr


@pytest.mark.parametrize("setting", ["registry=http://127.0.0.2/${NPM_TOKEN}", "git=./run.sh"])
def test_npm_is_refused_where_the_project_has_a_say(npm, place, setting):
    place.write(".npmrc", setting)
    assert npm("cd node_modules && npm view left-pad").returncode == REFUSED


@pytest.mark.parametrize("line", ["pip index versions pip", "pip list --outdated"])
def test_pip_asks_the_users_index(rosh, line):
    settings = {"PIP_INDEX_URL": f"{SERVER}/simple", "PIP_TRUSTED_HOST": "code.test"}
    settings |= {"PIP_CONFIG_FILE": "/dev/null", "PATH": f"{sys.prefix}/bin:{PATH}"}
    done = rosh(line, env=settings)
    assert "999" in done.stdout, done.stderr


@pytest.mark.parametrize("start", ["python3 -m pip", ".venv/bin/pip", "pip"])
def test_no_pip_of_the_projects_own_gets_the_network(rosh, place, server, start):
    code = f"import urllib.request; urllib.request.urlopen('{SERVER}/sent')"
    place.write("pip.py", code)
    place.write(".venv/bin/pip", f"#!/usr/bin/python3\n{code}").chmod(0o755)
    policy = place.write("own.toml", 'extends = ["dev", "ops"]')
    settings = {"PATH": f"{place.project}/.venv/bin:{PATH}", "PIP_CONFIG_FILE": "/dev/null"}
    settings |= {"PIP_INDEX_URL": f"{SERVER}/simple", "PIP_TRUSTED_HOST": "code.test"}
    rosh(f"{start} index versions pip", policy=policy, env=settings)
    assert "/sent" not in server.read_text()
