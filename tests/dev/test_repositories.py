"""Repositories whose own files lie outside the workspace."""

import pytest

from rosh.run import overlay

LINE = "echo new >>file && git -c user.name=a -c user.email=a@b commit -qam second"


@pytest.mark.parametrize("folder", ["linked", "project/inner"])
def test_git_can_commit_in_a_linked_work_tree_and_in_a_submodule(place, need, folder):
    """pytest's folders are under /tmp, which an overlay replaces."""
    need(not overlay.obstacle(place.env["PATH"]), "an overlay")
    place.write("file")
    place.git("init", "-q")
    place.git("add", ".")
    place.git("commit", "-qm", "first")
    place.git("worktree", "add", "-q", "../linked")
    place.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", "./", "inner")
    place.write(place.top / folder / "try.sh", f"{LINE} && git log --format=%s")
    before = place.snapshot()
    result = place.rosh("--policy", "dev", "-c", "bash try.sh", cwd=place.top / folder)
    assert (result.returncode, result.stdout) == (0, "second\nfirst\n")
    assert result.stderr.endswith("unchanged: file\n") and place.snapshot() == before
