import os

import pytest

from rosh.base import settings_file


def test_the_mode_and_a_link_are_kept(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("old")
    target.chmod(0o640)
    link.symlink_to(target)
    settings_file.write(link, "né\r\n")
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == ("né\r\n".encode(), 0o640)


def test_a_new_file_gets_its_folder_and_mode(tmp_path):
    settings_file.write(tmp_path / "a/b", "new", 0o600)
    assert (tmp_path / "a/b").stat().st_mode & 0o777 == 0o600


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(UnicodeEncodeError):
        settings_file.write(path, "\udcff")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_only_a_regular_file_is_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="not a regular file"):
        settings_file.write(tmp_path / "pipe", "")
