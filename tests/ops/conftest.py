"""A network of the test's own, for real clients and servers that must meet nothing else."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from rosh.run import sandbox
from tests.conftest import BIN

SERVICES = Path(os.environ.get("ROSH_TEST_SERVICES", "/opt/services"))  # scripts/install-services
PATH = f"{SERVICES}/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

# An empty /run keeps the machine's own daemons out of reach, as the namespace does its network.
_BOOT = """
set -eu
ip link set lo up
mount --bind "$1" /etc/hosts
mount -t tmpfs -o mode=755 none /run
echo ready
read -r _
"""


class Network:
    """Namespaces with a loopback and no other interface. Every port in them is free."""

    def __init__(self, folder):
        self.folder = folder
        self.hosts = folder / "hosts"  # its /etc/hosts; append to give loopback more names
        self.hosts.write_text("127.0.0.1 localhost\n")
        self._servers = []
        self._holder = subprocess.Popen(
            ["unshare", "--net", "--mount", "bash", "-c", _BOOT, "bash", self.hosts],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PATH": PATH},
        )
        assert self._holder.stdout.readline() == b"ready\n"

    def _entering(self, folder):
        return "nsenter", f"--target={self._holder.pid}", "--net", "--mount", f"--wdns={folder}"

    def serve(self, port, *argv, env=None):
        """Start a server, and wait until it listens on its TCP port."""
        log = self.folder / f"server-{port}.log"
        with log.open("w") as output:
            server = subprocess.Popen(
                [*self._entering(self.folder), *argv],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env={"PATH": PATH, "HOME": str(self.folder)} | (env or {}),
            )
        self._servers.append(server)
        deadline = time.monotonic() + 120
        while not self._listens(port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        return log

    def _listens(self, port):
        listed = [*self._entering("/"), "ss", "-Hltn", f"sport = :{port}"]
        return bool(subprocess.check_output(listed, env={"PATH": PATH}))

    def run(self, place, *argv, env=None, **options):
        """Run a program in the place's project, without rosh."""
        # Nothing answers at a metadata address here, but a client would wait for it.
        quiet = {"PATH": PATH, "AWS_EC2_METADATA_DISABLED": "true"}
        return place.run(*self._entering(place.project), *argv, env=quiet | (env or {}), **options)

    def rosh(self, place, line, policy="ops", **options):
        return self.run(place, BIN / "rosh", "--policy", policy, "-c", line, **options)

    def close(self):
        for server in self._servers:
            server.terminate()
            server.wait(30)
        self._holder.communicate()


@pytest.fixture(scope="module")
def module_network(tmp_path_factory):
    """For fixtures that start a module's servers once. Tests ask for `network`."""
    network = Network(tmp_path_factory.mktemp("network"))
    yield network
    network.close()


@pytest.fixture
def network(need, request):
    """The module's network, if this machine can make one."""
    need(not sandbox.obstacle(), "a kernel sandbox")
    need(all(shutil.which(tool, path=PATH) for tool in ("ip", "ss", "nsenter")), "iproute2")
    trial = subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True)
    need(trial.returncode == 0, "the right to make namespaces")
    return request.getfixturevalue("module_network")
