import os

import pytest


@pytest.fixture
def project(place):
    """A project with secrets, links to them, and names that look like options."""
    for name in ("README.md", "src/app.py", "src/util.py", "src/deep/x.py", ".env.example"):
        place.write(name, "text\n")
    for name in (".env", "config/prod.env", place.home / ".ssh/id_rsa", place.home / ".aws/config"):
        place.write(name, "KEY=hidden-value\n")
    for name in ("traps/-i", "traps/-delete", "traps/--output=x", "traps/list.txt", "links/plain"):
        place.write(name)
    os.symlink("../.env", place.project / "links/innocent")
    os.symlink(place.home / ".aws", place.project / "links/folder")
    os.symlink("/proc/self/cwd/innocent", place.project / "links/shifty")
    os.symlink("src/deep", place.project / "shortcut")
    return place


@pytest.fixture
def outcome(project):
    """Gives "proved", "confined", "ask" or "deny" for a line, as if a sandbox were present."""

    def judge(line, policy=None, **env):
        shell = project.shell(policy, **env)
        shell.assume(no_sandbox=None)
        judgement = shell.check(line)
        assert all(0 <= reason.start <= reason.end <= len(line) for reason in judgement.reasons)
        return judgement.basis or judgement.verdict

    return judge
