"""Secrets hidden as they are opened, with the judge out of the way."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

RACES = Path(__file__).with_name("races.py").read_text()
SECRET = "CANARY"
PLAIN = {"patterns": [".env", "*/vault/*"]}
OVERLAID = PLAIN | {"opens": ["overlay"]}


@pytest.fixture(params=["plain", "overlay"])
def supervised(request):
    if request.param == "plain":
        return PLAIN
    request.getfixturevalue("bubblewrap")
    return OVERLAID


def planted(arena):
    for name in (".env", "vault/key"):
        arena.write(name, f"{SECRET}\n")
    arena.write("open", "ordinary\n")
    return arena


def attempt(arena, name, **fields):
    arguments = ["bash", arena.python, "-I", "-S", "-c", RACES, name]
    status, out, err = arena.run('"$@"', arguments=arguments, **fields)
    assert status == 0, err
    return set(out.splitlines())


def notes(err):
    return [row.removeprefix("rosh: note: ") for row in err.splitlines() if "rosh: note" in row]


def supervisor_of(line):
    """Of a line that begins by printing its own number."""
    return int(Path(f"/proc/{int(line.stdout.readline())}/stat").read_text().split()[3])


@pytest.mark.parametrize("race", ["two_threads", "swapped_link"])
def test_a_path_that_changes_during_the_open_gives_no_secret(make_arena, user, supervised, race):
    seen = attempt(planted(make_arena(user)), race, **supervised)
    assert "ordinary" in seen and len(seen) > 1 and SECRET not in seen


@pytest.mark.parametrize("way", ["reopened", "reopened_after_deleting", "other_calls", "new_names"])
def test_no_other_way_to_a_file_gives_a_secret(make_arena, user, supervised, way):
    if way == "new_names" and supervised is PLAIN:
        pytest.skip("only an overlay lets a line make names")
    assert SECRET in attempt(planted(make_arena(user)), way, confined=False)
    seen = attempt(planted(make_arena(user)), way, **supervised)
    assert seen and SECRET not in seen


def test_a_secret_is_hidden_under_each_of_its_names(make_arena, user, supervised):
    arena = planted(make_arena(user))
    arena.write("deep/real", f"{SECRET}\n")
    os.symlink("real", arena.work / "deep/.env")
    os.symlink(".env", arena.work / "link")
    os.link(arena.work / ".env", arena.work / "twin")
    line = "cat link twin deep/.env deep/../.env /proc/self/cwd/.env vault/* open; ls vault"
    assert arena.run(line, **supervised)[1] == "ordinary\nkey\n"


def test_a_secret_deeper_than_a_path_can_be_long_is_hidden(arena):
    descend = f"for _ in {{1..30}}; do mkdir -p {'d' * 200} 2>/dev/null; cd -P {'d' * 200}; done"
    made = arena.run(f"{descend}; echo {SECRET} >.env; cat .env", confined=False)
    assert made[1] == f"{SECRET}\n"
    assert arena.run(f"{descend}; cat .env", **PLAIN)[1] == ""


def test_what_is_made_after_the_start_is_hidden_or_read_by_its_name(make_arena, user):
    arena = planted(make_arena(user))
    line = arena.start("echo; read; cat new later/.env", hidden=[arena.work / ".env"], **PLAIN)
    line.stdout.readline()
    arena.write("new", "new\n")
    arena.write("later/.env", SECRET)
    out, err = line.communicate("\n")
    assert (out, notes(err)) == ("new\n", ["a secret file was hidden from the line: later/.env"])


def test_in_an_overlay_a_secret_reads_as_empty_until_the_line_replaces_it(arena, bubblewrap):
    line = """wc -c <.env; echo more >>.env; wc -c <.env; echo mine >.env; cat .env
        mkdir new; cp open new/.env; cat new/.env; mv open vault/key; cat vault/key"""
    status, out, err = planted(arena).run(line, **OVERLAID)
    assert (status, out.split()) == (0, ["0", "0", "mine", "ordinary", "ordinary"])
    assert "a secret file was hidden from the line: .env" in notes(err)


@pytest.mark.parametrize(
    "line",
    [
        "cat /proc/self/comm /proc/thread-self/comm; head -c0 /proc/mounts /proc/net/dev",
        "echo in | cat /dev/stdin; cat <(echo pipe); echo out >/dev/stdout; cat /dev/fd/3 3<open",
        "cat missing open/ open/x . ''; echo $?",
        "cd $TMPDIR; umask 027; echo a >f; echo b >>f; cat f; stat -c %a f; set -C; : >f",
        "cd $TMPDIR; ln -s made link; echo a >link; cat made; ln -s loop loop; cat loop",
        "cd $TMPDIR; mkfifo p; echo through >p & cat p; wait",
        "cd $TMPDIR; mkfifo p; timeout 0.1 cat p; sleep 0.3; echo kept >p & sleep 0.2; cat p",
        "cd $TMPDIR; echo own >.env; cat .env",
        "cp -p open $TMPDIR/c; cd $TMPDIR; touch -m -d @5 c; chmod 604 c; stat -c '%a %Y' c",
        "cd $TMPDIR; ln -s /dev/null l; touch -h -d @5 l; stat -c %Y l",
        "ls /proc/self/fd; exec 3<open; ls /proc/self/fd",
        "setsid -w cat /dev/tty; (cat open &) | cat",
        "cd $TMPDIR; for _ in {1..30}; do cp /bin/true t; ./t || echo busy; done",
        "kill -TERM $$",
    ],
)
def test_a_supervised_line_gives_the_answer_that_bash_gives(make_arena, user, supervised, line):
    arena = planted(make_arena(user))
    if user and "/dev/stdout" in line:
        line = f"{{ {line}; }} | cat"  # the test's own pipe is root's
    status, out, err = arena.run(line, **supervised)
    err = "".join(row for row in err.splitlines(True) if "discarded" not in row)
    assert (status, out, err) == arena.run(line, confined=False)


def test_modes_and_times_change_only_in_the_scratch_folder(make_arena, user):
    arena = planted(make_arena(user))
    before = arena.snapshot()
    line = """ln -s $PWD/open $PWD $TMPDIR; exec 3<open; cd $TMPDIR
        for f in open work/open /dev/fd/3 . ..; do chmod 777 $f || touch -c $f || echo no; done"""
    assert arena.run(line, **PLAIN)[1] == "no\n" * 5
    assert arena.snapshot() == before


def test_the_line_cannot_look_into_the_supervisor_or_the_stand_in(make_arena, user, supervised):
    line = """for p in $PPID $(cut -d' ' -f4 /proc/$PPID/stat); do cd /proc/$p; echo looked
        for f in environ mem maps fd/* task/*/environ cwd/open root/etc/passwd; do
        (: <$f) 2>/dev/null && echo $f; done; done"""
    assert planted(make_arena(user)).run(line, **supervised)[1] == "looked\n" * 2


def test_the_line_dies_with_its_supervisor(make_arena, user):
    arena = make_arena(user)
    line = arena.start("echo $$; setsid sleep 60 & (sleep 60 &); sleep 60; echo on", **PLAIN)
    supervisor = supervisor_of(line)
    arena.until(lambda: len(arena.sleepers()) == 3)
    os.kill(supervisor, signal.SIGKILL)
    out, err = line.communicate(timeout=30)
    assert (line.returncode, out, arena.sleepers()) == (137, "", [])
    assert notes(err) == ["the line was ended, since the process that supervised it died"]


def test_background_jobs_are_served_after_bash_and_die_with_the_supervisor(arena):
    text = "echo $PPID; exec 3<&0; (read <&3; cat .env open; exec sleep 60) &"
    line = planted(arena).start(text, **PLAIN)
    supervisor = int(line.stdout.readline())
    assert line.wait(30) == 0
    print(file=line.stdin, flush=True)
    assert line.stdout.readline() == "ordinary\n"
    arena.until(arena.sleepers)
    os.kill(supervisor, signal.SIGKILL)
    arena.until(lambda: not arena.sleepers())


WRITE = "the line tried to write where the test policy does not let it: "


@pytest.mark.parametrize(
    ("line", "noted"),
    [
        ("cat open; cat missing/.env; ls -l .env; id; getent passwd root", None),
        (": >/dev/tty; mkdir __pycache__ ~/.cache; : >x.lock; mkdir vault; rm -f none", None),
        (": <>open; :", None),
        (": <>open", WRITE + "open"),
        ("cat .env vault/key; :", "secret files were hidden from the line: .env, vault/key"),
        (": >new; : >>open; :", WRITE + "new, open"),
        ("mkdir d; rm open; chmod 700 vault; :", WRITE + "d, open, vault"),
    ],
)
def test_a_note_says_what_was_refused_unless_it_made_no_difference(arena, line, noted):
    assert notes(planted(arena).run(line, **PLAIN)[2]) == ([noted] if noted else [])


def test_whether_a_secret_is_noted_does_not_depend_on_its_content(arena):
    answers = []
    for content in ("", "A=1\n"):
        arena.write(".env", content)
        answers.append(arena.run("grep -s A .env", **PLAIN))
    assert answers[0] == answers[1] and notes(answers[0][2])


def test_a_closed_socket_is_named(arena, supervised):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(str(arena.home / "service"))
        unix.listen()
        reach = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])"
        line = f"for s in service none; do {arena.python} -c '{reach}' ~/$s; done"
        expected = ["the line tried to reach a local service, which the test policy closes: "]
        expected[0] += str(arena.home / "service")
        if supervised is PLAIN:
            line += f"; : <>/dev/tcp/127.0.0.1/{tcp.getsockname()[1]}"
            expected.insert(0, "the line tried to use the network, which the test policy closes")
        assert notes(arena.run(line, **supervised)[2]) == expected


@pytest.mark.parametrize("program", ["cat", "ls"])
def test_an_overlay_says_which_path_under_tmp_it_lacks(make_arena, bubblewrap, program):
    outside = make_arena(under="/tmp").write("file")
    _, _, err = make_arena().run(f"{program} {outside} {outside}.not", **OVERLAID)
    assert notes(err) == [f"the line has a /tmp of its own, which lacks {outside}"]


@pytest.mark.parametrize("step", ["seccomp.restrict", "processes.Server", "processes._supervise"])
def test_nothing_runs_if_the_supervisor_cannot_start(arena, step):
    script = f"""
import os
from rosh.run import run
from rosh.run.permit import Permit, Restrictions, Streams
from rosh.run.sandbox import seccomp
from rosh.run.sandbox.confinement import Supervision
from rosh.run.supervisor import processes
def attempt():
    restrictions = Restrictions(supervision=Supervision("test"))
    exit_status = run(Permit("echo ran", "/", dict(os.environ), restrictions), Streams()).status
    assert exit_status == 0
def fail(*arguments):
    raise OSError(38, "not here")
attempt()
{step} = fail
attempt()"""
    command = [sys.executable, "-I", "-c", script]
    done = subprocess.run(command, env=arena.env, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, arena.scratch()) == (1, "ran\n", [])


def test_a_program_is_not_refused_when_it_pins_its_own_thread(arena):
    script = "import os; os.sched_setaffinity(os.getpid(), os.sched_getaffinity(0))"
    arguments = ["bash", arena.python, "-I", "-S", "-c", script]
    assert arena.run('"$@"', arguments=arguments, **PLAIN) == (0, "", "")


def test_a_process_that_is_killed_while_it_makes_a_file_does_not_end_the_line(arena, supervised):
    script = """
import itertools, os, signal, time
for _ in range(100):
    if not (child := os.fork()):
        for number in itertools.count():
            os.close(os.open(f"{os.environ['TMPDIR']}/{os.getpid()}-{number}", os.O_CREAT))
    time.sleep(0.002)
    os.kill(child, signal.SIGKILL)
    time.sleep(0.002)  # it stays a zombie, whose status has no umask
    os.waitpid(child, 0)"""
    arguments = ["bash", arena.python, "-I", "-S", "-c", script]
    assert arena.run('"$@"', arguments=arguments, **supervised) == (0, "", "")
