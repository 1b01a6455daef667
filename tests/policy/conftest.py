import os
import pwd

import pytest

from rosh.policy import layers, load


class Files:
    """Policy files for each layer, in throwaway folders."""

    def __init__(self, place):
        self.place, self.etc = place, place.top / "etc"
        self.account_name = pwd.getpwuid(os.getuid()).pw_name

    def write(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def system(self, text, name="policy.toml"):
        return self.write(self.etc / name, text)

    def account(self, text):
        return self.system(text, f"users/{self.account_name}.toml")

    def user(self, text):
        return self.write(self.place.config / "policy.toml", text)

    def project(self, text):
        return self.write(self.place.project / ".rosh.toml", text)

    def other(self, name, text):
        return self.write(self.place.top / "other" / name, text)

    def load(self, choice=None, **variables):
        return load(choice and str(choice), self.place.env | variables, str(self.place.project))


@pytest.fixture
def files(place, monkeypatch):
    made = Files(place)
    monkeypatch.setattr(layers, "SYSTEM_FOLDER", str(made.etc))
    monkeypatch.setattr(layers, "ADMINISTRATOR", os.getuid())
    mask = os.umask(0o022)
    yield made
    os.umask(mask)
