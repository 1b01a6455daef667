"""A web server on the loopback, and a program of the tests' own that has an opening."""

import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from rosh.run import overlay, sandbox

# `remote run SCRIPT` stands for a client, so that a test can see what a brokered program sees.
ENTRY = """
[variables]
exportable = ["FLAVOUR"]

[paths]
"~/.remote" = "secret"

[commands.remote]
credentials = ["~/.remote"]
variables = ["REMOTE_TOKEN"]
consults = ["*.conf"]
flags = "--file=FILE"
subcommands.local = { operands = ["TEXT..."] }
subcommands.run = { opens = ["network"], operands = ["TEXT..."], flags = "--file=FILE --host=HOST" }
subcommands.order = { opens = ["network"], operands = ["TEXT..."], obeys_input = true }
"""
PROGRAM = '#!/bin/bash\nscript=$2; shift 2; eval "$script"\n'


@pytest.fixture(autouse=True)
def confined(need):
    need(not sandbox.obstacle(), "Landlock and seccomp")


@pytest.fixture
def overlaid(need):
    need(not overlay.obstacle(os.environ["PATH"]), "an overlay")


@pytest.fixture
def remote(place):
    """Runs a line under dev, with `remote` and its two credentials."""
    place.write(place.top / "bin/remote", PROGRAM).chmod(0o755)
    place.write(place.home / ".remote", "FILE-CANARY\n")
    policy = place.write(place.top / "policy.toml", f'extends = "dev"\n{ENTRY}')
    place.env |= {"PATH": f"{place.top}/bin:{place.env['PATH']}", "ROSH_POLICY": str(policy)}
    place.env["REMOTE_TOKEN"] = "VARIABLE-CANARY"

    def run(line, **options):
        result = place.rosh("-c", line, **options)
        return result.returncode, result.stdout, result.stderr

    return run


@pytest.fixture
def server(need):
    need(shutil.which("curl"), "curl")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            made.requests.append(f"{self.command} {self.path}")
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f"host {self.path}\n".encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as made:
        made.requests, made.url = [], f"127.0.0.1:{made.server_port}"
        threading.Thread(target=made.serve_forever, args=[0.01]).start()
        yield made
        made.shutdown()
