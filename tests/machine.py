"""A throwaway machine, for tests that add accounts, edit /etc and run sshd.

It is a set of namespaces with an /etc, /dev, loopback and processes of its own. Nothing outside
can see it, and the kernel takes it down when the test's process ends, however that happens.
"""

import functools
import importlib.util
import os
import shutil
import subprocess
import time
from pathlib import Path

from rosh.base import resources
from rosh.run import sandbox

CHECKOUT = Path(__file__).parent.parent
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
PYTHON = "/usr/bin/python3"  # the tests' own may lie in a home that other accounts cannot enter
PREFIX = "/srv/rosh"
SHELL = "/etc/rosh/login/rosh"
SSHD_CONFIG = "/etc/ssh/sshd_config"

_TOOLS = "unshare nsenter ip useradd runuser sshd ssh ssh-agent scp sftp rsync git less more"
_PACKAGES = """
rosh bashlex fastjsonschema json5 pexpect platformdirs prompt_toolkit ptyprocess tomlkit wcwidth
graphql sqlglot
"""
_BOOT = """
set -eu
umask 022
cd "$1"
mount -t tmpfs -o mode=755 none /srv
mkdir /srv/{rosh,upper,work,dev,admin}
mount --no-canonicalize --bind . /srv/rosh
mount -t overlay -o lowerdir=/etc,upperdir=/srv/upper,workdir=/srv/work none /etc
mount -t tmpfs -o mode=755 none /srv/dev
for name in null zero full random urandom tty; do
    touch /srv/dev/$name && mount --bind /dev/$name /srv/dev/$name
done
mkdir /srv/dev/pts && mount -t devpts -o newinstance,ptmxmode=666 none /srv/dev/pts
ln -s pts/ptmx /proc/self/fd /srv/dev && ln -s fd/0 /srv/dev/stdin
mount --rbind /srv/dev /dev
for folder in /run /home /var/log /etc/ssh; do mount -t tmpfs -o mode=755 none $folder; done
for folder in /tmp /var/tmp; do mount -t tmpfs none $folder; done
rm -rf --one-file-system /etc/rosh
mkdir /run/sshd
ip link set lo up
ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key
ssh-keygen -q -t ed25519 -N '' -f /srv/admin/key
echo ready
read -r _
"""
# As open as an sshd can be, so that whatever is closed was closed by roshctl.
_SSHD = """\
ListenAddress 127.0.0.1
HostKey /etc/ssh/ssh_host_ed25519_key
PidFile /run/sshd.pid
PasswordAuthentication no
KbdInteractiveAuthentication no
UsePAM yes
PermitUserEnvironment yes
AcceptEnv *
Subsystem sftp internal-sftp
"""
_PAM = """\
auth required pam_permit.so
account required pam_permit.so
session required pam_env.so user_readenv=1
"""
_SSH = """\
HostName 127.0.0.1
IdentityFile /srv/admin/key
IdentitiesOnly yes
UserKnownHostsFile /srv/admin/known_hosts
StrictHostKeyChecking accept-new
BatchMode yes
LogLevel ERROR
"""
SSH = ("ssh", "-F", "/srv/admin/ssh_config")


class Machine:
    def __init__(self, installation):
        self.env = {"PATH": PATH, "HOME": "/srv/admin", "LANG": "C.UTF-8"}
        namespaces = ["--mount", "--net", "--pid", "--mount-proc", "--kill-child"]
        self._init = subprocess.Popen(
            ["unshare", *namespaces, "bash", "-c", _BOOT, "bash", installation],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self.env,
            cwd="/",
        )
        # Until this line has come, a command would run on the real machine.
        assert self._init.stdout.readline() == b"ready\n"
        own = f"/proc/{self._init.pid}/ns"
        self.enter = (shutil.which("nsenter", path=PATH), f"--mount={own}/mnt", f"--net={own}/net")
        self.enter += (f"--pid={own}/pid_for_children", "env", "--chdir=/srv/admin")
        self.write(SSHD_CONFIG, _SSHD)
        self.write("/etc/pam.d/sshd", _PAM)
        self.write(SSH[-1], _SSH)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._init.communicate()

    def path(self, name):
        """A path inside, as seen from outside."""
        return Path(f"/proc/{self._init.pid}/root{name}")

    def read(self, name):
        return self.path(name).read_bytes().decode()

    def write(self, name, text, owner="root", mode="644"):
        folder = os.path.dirname(name)
        self.run("runuser", "-u", owner, "--", "mkdir", "-p", folder, check=True)
        self.run("install", "-o", owner, "-m", mode, "/dev/stdin", name, input=text, check=True)

    def run(self, *argv, env=None, **options):
        defaults = {"capture_output": True, "text": True, "timeout": 120, "umask": 0o022}
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        return subprocess.run(
            [*self.enter, *argv], env=self.env | (env or {}), **defaults | options
        )

    def run_as(self, user, *argv, **options):
        return self.run("runuser", "-u", user, "--", "env", "--chdir=/", *argv, **options)

    def roshctl(self, *arguments, **options):
        return self.run(f"{PREFIX}/bin/roshctl", *arguments, **options)

    def add_account(self, name):
        self.run("useradd", "-m", "-d", f"/home/{name}", "-s", "/bin/bash", name, check=True)
        self.write(f"/home/{name}/.ssh/authorized_keys", self.read("/srv/admin/key.pub"), name)

    def set_up(self, name, *options):
        done = self.roshctl("setup", "login", name, "--write", *options)
        assert done.returncode == 0, done.stderr
        return done

    def shell_of(self, name):
        return self.run("getent", "passwd", name).stdout.strip().split(":")[-1]

    def start_sshd(self):
        self.run(shutil.which("sshd", path=PATH), "-E", "/run/sshd.log", check=True)
        deadline = time.monotonic() + 60
        while not self.path("/run/sshd.pid").exists():  # which it writes once it listens
            assert time.monotonic() < deadline, self.read("/run/sshd.log")
            time.sleep(0.01)

    def ssh(self, user, *command, options=(), **keywords):
        return self.run(*SSH, *options, "--", f"{user}@host", *command, **keywords)

    def contents(self, *folders):
        """The mode and content of everything in some folders, apart from rosh's log and history."""
        paths = [path for folder in folders for path in self.path(folder).rglob("*")]
        return {
            path: (path.lstat().st_mode, path.is_file() and path.read_bytes())
            for path in paths
            if ".local" not in path.parts and not path.is_symlink()
        }


@functools.cache
def _install(folder):
    """A virtual environment with a copy of this checkout's rosh, laid out as its wheel is."""
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", folder], check=True)
    [packages] = folder.glob("lib/*/site-packages")
    for name in _PACKAGES.split():
        [source] = importlib.util.find_spec(name).submodule_search_locations
        shutil.copytree(source, packages / name)
        for metadata in Path(source).parent.glob(f"{name}-*.dist-info"):  # some read their version
            shutil.copytree(metadata, packages / metadata.name)
    shutil.copytree(resources.POLICIES, packages / "rosh/policies", dirs_exist_ok=True)
    shutil.copytree(CHECKOUT / "bin", folder / "bin", dirs_exist_ok=True)
    subprocess.run([PYTHON, "-m", "compileall", "-qq", packages])
    subprocess.run(["chmod", "-R", "a+rX,go-w", folder], check=True)
    return folder


def installation(tmp_path_factory):
    return _install(tmp_path_factory.getbasetemp() / "installation")


@functools.cache
def _lacking():
    if os.geteuid() != 0:
        return "root"
    if missing := [tool for tool in _TOOLS.split() if not shutil.which(tool, path=PATH)]:
        return ", ".join(missing)
    for what, *command in (
        ("leave to make namespaces", "unshare", "--mount", "--net", "--pid", "--fork", "true"),
        (f"{PYTHON} at 3.11 or later", "env", PYTHON, "-c", "import tomllib, venv"),
    ):
        if subprocess.run(command, env={"PATH": PATH}, capture_output=True).returncode:
            return what
    return sandbox.obstacle() and "Landlock and seccomp"


def check_possible(need):
    need(not _lacking(), _lacking())
