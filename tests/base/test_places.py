import sys

import pytest

from rosh.base import places

ASK = """
import platformdirs
for kind in ("config", "cache", "state"):
    print(getattr(platformdirs.PlatformDirs("rosh"), f"user_{kind}_dir"))
"""


@pytest.mark.parametrize("home", [None, "/home/someone", "/home/someone/", "/"])
@pytest.mark.parametrize("xdg", ["as given", "empty", "unset"])
def test_the_folders_are_those_that_platformdirs_names(place, home, xdg):
    given = {name: value for name, value in place.env.items() if name.startswith("XDG")}
    place.env = {"as given": given, "empty": dict.fromkeys(given, ""), "unset": {}}[xdg]
    place.env |= {"HOME": home} if home else {}
    ours = [find(place.env) for find in (places.config, places.cache, places.state)]
    assert ours == place.run(sys.executable, "-I", "-c", ASK).stdout.splitlines()


def test_a_relative_variable_never_gives_a_relative_folder():
    assert places.config({"HOME": "here", "XDG_CONFIG_HOME": "there"}).startswith("/")
