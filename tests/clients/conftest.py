import pytest

from tests.clients.harness import Client


@pytest.fixture
def client(place, need):
    return lambda name: Client(name, place, need)
