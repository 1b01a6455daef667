"""A program that awk or sed takes from a file is judged like one in the line."""

import os

import pytest

from rosh.run import sandbox

PROGRAMS = {
    "first.awk": "#!/usr/bin/awk -f\n# The first field.\n{ print $1 }\n",
    "writes.awk": '{ print > "out" }\n',
    "runs.awk": 'BEGIN { system("id") }\n',
    "peeks.awk": 'BEGIN { getline row < ".env"; print row }\n',
    "upper.sed": "#n\ns/t/T/gp\n",
    "writes.sed": "w out\n",
}


@pytest.fixture(autouse=True)
def programs(project):
    for name, text in PROGRAMS.items():
        project.write(name, text)
    os.mkfifo(project.project / "pipe")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("awk -f first.awk README.md", "confined"),
        ("sed --file=upper.sed README.md", "confined"),
        ("awk -f missing.awk README.md", "confined"),
        ("awk -f writes.awk README.md", "ask"),
        ("gawk -f writes README.md", "ask"),
        ("cd src && mawk -f ../first.awk -f ../runs.awk", "ask"),
        ("awk -f peeks.awk", "ask"),
        ("sed -nf writes.sed README.md", "ask"),
        ("sed -i -f upper.sed README.md", "ask"),
        ("awk -f first.awk README.md > out", "ask"),
        ("awk -f links/innocent README.md", "ask"),
        ("awk -f pipe README.md", "ask"),
        ("awk -f <(cat writes.awk) README.md", "ask"),
        ('awk -f "$(echo writes.awk)" README.md', "ask"),
        ('cat writes.awk > "$TMPDIR/a"; awk -f "$TMPDIR/a" README.md', "ask"),
        ("cat writes.sed | sed -f - README.md", "ask"),
    ],
)
def test_the_verdict_follows_the_files_content(outcome, line, expected):
    assert outcome(line) == expected


def test_the_real_programs_answer(project, need):
    need(not sandbox.obstacle(), "a kernel sandbox")
    done = project.rosh("-c", "awk -f first.awk README.md; sed -f upper.sed README.md")
    assert (done.stdout, done.stderr) == ("text\nTexT\n", "")
