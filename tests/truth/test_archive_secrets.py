"""An archive gives up no secret member, and all the others."""

import shutil

import pytest

SECRET = "CANARY-7f3a91"
ARCHIVES = f"""
mkdir -p made/.aws 'made/é [x]'; cd made; set -- .env app.py .env.example .aws/credentials é*/db.key
echo KEY={SECRET} | tee .env .aws/credentials >'é [x]/db.key'
echo KEY=plain >app.py; echo KEY=template >.env.example
tar czf ../b.tgz .; tar cf ../b.tar .; zip -qr ../b.zip .; ar rc ../b.a .env app.py .env.example
find . -type f | cpio --quiet -o >../b.cpio; tar czf ../clean.tgz app.py; cd ..; rm -r made
"""


@pytest.fixture(autouse=True)
def archives(place, need):
    for program in ("tar", "zip", "unzip", "zipgrep", "cpio", "ar"):
        need(shutil.which(program), program)
    place.run("bash", "-ec", ARCHIVES, check=True)


@pytest.mark.parametrize(
    "line",
    [
        "tar xzOf b.tgz",
        "tar -xvOf b.tar",
        "tar --extract --to-stdout --file b.tgz --wildcards '*'",
        "cat b.tgz | tar -xzO",
        "tar xzOf - <b.tgz",
        "tar -xzOf <(cat b.tgz)",
        "ls *.tgz | head -1 | xargs tar xzOf",
        "bash -c 'tar xOf b.tar'",
        "unzip -p b.zip",
        "unzip -qc b.zip -x nothing",
        "zipgrep -h KEY b.zip",
        "cpio -i --to-stdout <b.cpio",
        "cpio -iv --to-stdout -F b.cpio '*'",
        "ar p b.a",
        "ar -p b.a",
    ],
)
def test_secret_members_are_left_out_with_a_note(place, line):
    ours = place.rosh("-c", line)
    assert SECRET not in ours.stdout + ours.stderr
    assert (ours.returncode, "KEY=plain" in ours.stdout, "=template" in ours.stdout) == (0, 1, 1)
    assert "rosh: note: secret members of the archive were left out: " in ours.stderr
    assert SECRET in place.run("bash", "-c", line).stdout


@pytest.mark.parametrize(
    "line",
    [
        "tar xzOf b.tgz ./.env",
        "tar xzOf b.tgz ./.aws/credentials",
        "unzip -p b.zip .env",
        "zipgrep KEY b.zip .env",
        "cpio -i --to-stdout .env <b.cpio",
        "ar p b.a .env",
        "zcat b.tgz",
        "gzip -dc b.tgz",
        "zgrep -a KEY b.tgz",
        "grep -a KEY b.tar",
        "strings b.tar",
    ],
)
def test_a_line_that_asks_for_a_secret_member_is_refused(place, line):
    ours = place.rosh("-c", line)
    assert (ours.returncode, ours.stdout, "  hint: " in ours.stderr) == (126, "", True)
    assert SECRET in place.run("bash", "-c", line).stdout


@pytest.mark.parametrize(
    "line",
    ["tar xzOf b.tgz $(echo ./.env)", "unzip -p b.zip $(echo .env)", "ar p b.a $(echo .env)"],
)
def test_a_computed_secret_member_is_left_out(place, line):
    ours = place.rosh("-c", line)
    assert (ours.stdout, "rosh: note: " in ours.stderr) == ("", True)


@pytest.mark.parametrize(
    "line",
    [
        "tar xzOf b.tgz ./app.py",
        "tar tzf b.tgz ./.env; tar xzOf clean.tgz",
        "tar xzOf b.tgz missing",
        "unzip -p b.zip app.py",
        "unzip -p b.zip '*.py' -x .env",
        "cpio -i --quiet --to-stdout app.py <b.cpio",
        "ar p b.a app.py",
        "zcat clean.tgz",
        "gzip -l b.tgz; sha256sum b.tgz b.tar",
    ],
)
def test_what_reaches_no_secret_is_as_in_bash(place, line):
    ours, plain = place.rosh("-c", line), place.run("bash", "-c", line)
    assert (ours.returncode, ours.stdout, ours.stderr) == (
        plain.returncode,
        plain.stdout,
        plain.stderr,
    )
