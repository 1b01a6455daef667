import pytest

from rosh.review.explanation import worst
from rosh.review.request import Request


@pytest.fixture
def parts(place):
    place.write("old.txt")
    place.write(".env", "A=1")
    shell = place.shell()

    def explain(line):
        return Request.make(shell.decide(line)).parts

    return explain


@pytest.mark.parametrize(
    ("line", "label"),
    [
        ("ls -l | sort -r", "safe-ro"),
        ("tar -tf a.tar", "safe-ro"),
        ('wc -l "$(ls)"', "safe-ro"),
        ("mkdir -p a && touch a/b", "safe-rw"),
        ("git add old.txt", "safe-rw"),
        ("sort -o new.txt old.txt", "safe-rw"),
        ("timeout 5 bash -c 'ls; touch a; mkdir b'", "safe-rw"),
        ("echo x > new.txt", "safe-rw"),
        ("echo x 2>> old.txt", "safe-rw"),
        ("echo x > old.txt", "unsafe"),
        ("cat .env", "unsafe"),
        ("cp ~/.ssh/id_rsa key", "unsafe"),
        ("cp -f old.txt new.txt", "unsafe"),
        ("ls; rm -rf build", "unsafe"),
        ("echo $(rm x)", "unsafe"),
        ("ls | xargs rm", "unsafe"),
        ("bash -c 'rm x'", "unsafe"),
        ("frobnicate; rm x", "unsafe"),
        ("git push --force", "unsafe"),
        ("sed -i s/a/b/ old.txt", "unsafe"),
        ("sudo ls", "unsafe"),
        ("frobnicate", "unknown"),
        ("touch a; frobnicate", "unknown"),
        ("LD_PRELOAD=./x.so touch a", "unknown"),
        ("echo x >> ~/.bashrc", "unknown"),
        ("echo x > .git/hooks/pre-commit", "unknown"),
        ("cd sub; echo x > new.txt", "unknown"),
        ('echo x > "$(ls)"', "unknown"),
        ('touch a; sort "$(ls)"', "unknown"),
        ("cp old.txt /etc/cron.d/job", "unknown"),
        ("cp --target-directory=/etc/cron.d old.txt", "unknown"),
        ("cp -t/etc/cron.d old.txt", "unknown"),
        ("cd /etc && touch a", "unknown"),
        ("cd .git/hooks && touch pre-commit", "unknown"),
        ("false || cd /etc; touch a", "unknown"),
        ("false || cd; touch a", "unknown"),
        ("for d in . /etc; do cd $d; touch a; done", "unknown"),
        ("env -C /etc touch a", "unknown"),
        ("mkdir sub && cd sub && touch a", "safe-rw"),
        ("cd /tmp && touch a", "safe-rw"),
        ("echo x > /dev/tcp/192.0.2.1/80", "unknown"),
        ("if", "unknown"),
    ],
)
def test_a_line_takes_the_label_of_its_worst_part(parts, line, label):
    assert worst(part.label for part in parts(line)) == label


def test_each_command_is_explained_once_in_order_and_in_both_languages(parts):
    found = parts("git status && sed -i p old.txt > out; git status; frobnicate")
    assert [part.name for part in found] == ["git status", "sed", "> out", "frobnicate"]
    assert "-i edits files in place" in found[1].en and "-i 直接修改文件" in found[1].zh
    assert all(part.en.isascii() and not part.zh.isascii() for part in found)


@pytest.mark.parametrize(
    "line", ["rm x", "mv a b", "cp a b", "chmod +x a", "git push", "git commit", "pip install x"]
)
def test_the_common_writers_are_described_and_rated(parts, line):
    [part] = parts(line)
    assert part.label in ("safe-rw", "unsafe")
    assert "catalogue" not in part.en and not part.zh.isascii()


def test_only_a_program_with_a_reading_form_is_said_to_be_in_another(parts):
    for line, another in {"rm x": False, "mv a b": False, "tar -xf a.tar": True}.items():
        [part] = parts(line)
        assert ("in this form" in part.en) == ("这种用法" in part.zh) == another
