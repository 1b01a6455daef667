"""A program that only prints its arguments shows how it would be tied to an address."""

import pytest


@pytest.mark.parametrize(
    ("pin", "line", "given"),
    [
        ("", "probe ask localhost", "ask 127.0.0.1"),
        ("", "probe ask --host=LocalHost:80 127.0.0.2", "ask --host=127.0.0.1:80 127.0.0.2"),
        ("--to {name}@{address}", "probe ask localhost", "--to localhost@127.0.0.1 ask localhost"),
        ("--via {address}:{port}", "probe ask localhost:81", "ask --via 127.0.0.1:81 localhost:81"),
        ("ADDRESS={address}", "probe ask localhost", "ask localhost at 127.0.0.1"),
    ],
)
def test_a_host_is_tied_to_the_address_that_was_checked(place, pin, line, given):
    place.write(place.top / "bin/probe", '#!/bin/sh\necho "$*${ADDRESS:+ at $ADDRESS}"\n').chmod(
        0o755
    )
    policy = f"""
        extends = "readonly"
        hosts = {{ "*" = "ask", "localhost" = "allow", "127.0.0.2" = "allow" }}
        [commands.probe.subcommands.ask]
        opens = ["network"]
        operands = ["HOST..."]
        flags = "--host=HOST --via=TEXT"
        pin = "{pin}"
    """
    path = {"PATH": f"{place.top}/bin:{place.env['PATH']}"}
    result = place.rosh("--policy", place.write("probe.toml", policy), "-c", line, env=path)
    assert (result.stdout, result.stderr) == (f"{given}\n", "")
