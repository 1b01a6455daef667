"""Lines in a draft: what lasts, what they see, and what they cannot reach."""

import os
import shutil
import signal
import site
import socket
import sys

import pexpect
import pytest

from rosh.base.resources import PACKAGE
from rosh.draft import holder
from tests.draft.conftest import BIN

SERVER = "python3 -m http.server -b 127.0.0.1 {} >/dev/null 2>&1 & echo $!"
FETCH = "curl -s --retry 20 --retry-delay 1 --retry-connrefused 127.0.0.1:{}/top"


def test_changes_last_across_lines_and_restarts_and_leave_the_real_files_alone(any_desk):
    desk, before = any_desk, any_desk.tree()
    desk.agent("echo new >top; rm src/b.py; echo t >/tmp/t; mkdir -p ~/.npm; echo c >~/.npm/c")
    for _ in range(2):
        assert desk.agent("cat top /tmp/t ~/.npm/c; ls src; id -u") == (
            "new\nt\nc\na.py\n" + desk.person("id -u")
        )
        desk.close_drafts()
    assert desk.tree() == before and not (desk.home / ".npm").exists()


@pytest.mark.parametrize("under", ["/tmp", "/dev/shm"])
def test_a_workspace_can_lie_in_a_folder_that_the_draft_replaces(make_desk, under):
    desk = make_desk(under=under)
    desk.person("echo CANARY >.env")
    desk.agent("echo new >top; git commit -qam second")
    assert (
        desk.agent("cat top; git log --format=%s; grep -r CANARY . || :") == "new\nsecond\nfirst\n"
    )
    assert desk.ctl("apply")[0] == 0 and desk.person("cat top") == "new\n"


def test_a_linked_work_tree_has_a_draft_of_its_own(desk):
    desk.person("git worktree add -q ../linked")
    linked = {"cwd": desk.home / "linked"}
    desk.agent("echo new >top; git commit -qam second", **linked)
    assert desk.agent("git log --format=%s", **linked) == "second\nfirst\n"
    assert (
        desk.agent("cat top") == "top\n" and desk.person("git log --all --oneline | wc -l") == "1\n"
    )
    assert desk.ctl("apply", **linked)[0] == 0
    assert desk.agent("git status -s", **linked) == " M top\n"


def test_only_the_first_change_gets_a_note(desk):
    assert desk.line("cat top; touch top a.log /tmp/t")[2] == ""
    note = desk.line("echo new >top")[2]
    assert note.startswith("rosh: note: changes are kept in a draft") and note.endswith(": top\n")
    assert desk.line("echo new >other")[2] == ""


def test_a_line_sees_what_the_person_has_changed_since_also_while_a_job_runs(any_desk):
    desk, look = any_desk, "cat top src/* 2>&1; cat late 2>/dev/null; ls"
    desk.agent(f"echo mine >src/mine; {look}; sleep 300 >/dev/null 2>&1 &")
    desk.person("sed -i s/top/edited/ top; echo more >>src/a.py; rm src/b.py; echo late >late")
    assert desk.agent(look) == "edited\none\nmore\nmine\nlate\nlate\nsrc\ntop\n"
    desk.person("mv src old; mkdir src; echo fresh >src/c.py; rm -r old")
    assert desk.agent("cat src/*") == "fresh\nmine\n"


def test_a_workspace_that_is_cloned_anew_is_seen_anew(desk):
    desk.agent("echo mine >mine")
    desk.person('cd ..; mv "$OLDPWD" old; git clone -q old "$OLDPWD"; echo new >"$OLDPWD/top"')
    assert desk.agent("cat top mine") == "new\nmine\n"


def test_a_file_that_a_job_keeps_stale_gets_a_note_and_is_never_applied_over(desk):
    desk.agent("exec 3<top; sleep 300 >/dev/null 2>&1 &")
    desk.person("sed -i s/top/edited/ top")
    _, out, err = desk.line("cat top; echo more >>top")
    assert out == "top\n" and "has them open: top\n" in err
    assert desk.ctl("apply")[0] == 1 and desk.person("cat top") == "edited\n"


def test_a_real_folder_can_be_renamed_and_its_secrets_stay_secret(any_desk):
    desk = any_desk
    desk.person("mkdir -m 750 src/deep; echo CANARY >src/deep/.env; ln -s ../a.py src/deep/link")
    desk.person("mkdir -p ~/.cache/huggingface; echo CANARY >~/.cache/huggingface/token")
    desk.agent("git mv src lib")
    assert desk.agent("ls -A . lib; stat -c %a lib/deep; cat lib/deep/link").split() == [
        *(".:", ".git", ".gitignore", "lib", "top", "lib:", "a.py", "b.py", "deep", "750", "one")
    ]
    move = "import os; os.chdir(os.path.expanduser('~/.cache')); os.rename('huggingface', 'bare')"
    assert "cross-device" in desk.line(f'python3 -c "{move}"')[2]
    assert "CANARY" not in desk.line("find . ~/.cache -type f | xargs cat")[1]
    assert desk.ctl("apply")[0] == 0
    assert desk.person("find src lib -type f | sort") == "lib/a.py\nlib/b.py\nsrc/deep/.env\n"


def test_lines_at_once_share_one_layer(desk):
    wait = "until [ -e a ] && [ -e b ] && [ -e c ]; do sleep 0.02; done; cat a b c"
    children = [desk.start_line(f"echo {n} >{n}.new; mv {n}.new {n}; {wait}") for n in "abc"]
    assert [child.communicate(timeout=60)[0] for child in children] == 3 * ["a\nb\nc\n"]
    assert desk.stat() == ["a", "b", "c"]


def test_a_server_outlives_its_line_and_its_callers_group_until_a_line_ends_it(any_desk):
    desk = any_desk
    with socket.socket() as taken:  # the draft's loopback is another one
        taken.bind(("127.0.0.1", 0))
        port = taken.getsockname()[1]
        starter = desk.start_line(SERVER.format(port))
        server = starter.communicate(timeout=60)[0].strip()
        with pytest.raises(ProcessLookupError):
            os.killpg(starter.pid, signal.SIGKILL)
        assert desk.agent(FETCH.format(port)) == "top\n"
    desk.agent(f"kill {server}; while [ -e /proc/{server} ]; do sleep 0.02; done")


@pytest.mark.parametrize(("kill", "number"), [(os.killpg, signal.SIGKILL), (os.kill, 15)])
def test_a_killed_line_keeps_its_changes_and_leaves_no_process(desk, kill, number):
    child = desk.start_line("echo new >top; (setsid sleep 300 &); echo ready; sleep 300")
    child.stdout.readline()
    kill(child.pid, number)
    child.communicate(timeout=60)  # ends only when the last process has let go of the pipes
    assert child.returncode in (-signal.SIGKILL, 143) and desk.stat() == ["top"]


def test_killing_every_python_spares_roshs_own_processes(desk):
    kill = "for p in /proc/[0-9]*; do grep -q python $p/comm && kill -9 ${p##*/}; done; echo alive"
    assert desk.agent(f"[ -e {holder.SPARE} ] || exit; {kill}") == "alive\n"


def test_statuses_and_streams_are_bashs(desk):
    child = desk.start_line('echo ready; read word; echo "$word" >&2; yes | head -0; exit 7')
    assert child.stdout.readline() == "ready\n"
    assert child.communicate("word\n") == ("", "word\n") and child.returncode == 7
    assert desk.line("kill -USR1 $$")[0] == 128 + signal.SIGUSR1


def test_a_line_that_signals_its_group_spares_its_caller(make_desk):
    desk = make_desk()
    line = (
        "rosh --policy draft -c 'python3 -c \"import os; os.kill(0, 15)\"' 2>/dev/null; echo alive"
    )
    assert desk.person(line) == "alive\n"
    on_terminal = pexpect.spawn("bash", ["-c", line], cwd=desk.project, env=desk.env)
    assert on_terminal.read().endswith(b"alive\r\n")


@pytest.mark.parametrize("options", [[], ["--pty"]])
def test_a_line_has_its_terminal_and_its_keys(make_desk, options):
    desk = make_desk()
    line = 'tty -s && read -p "name? " name && echo "hello $name" && sleep 300'
    arguments = ["--policy", "draft", *options, "-c", line]
    child = pexpect.spawn(str(BIN / "rosh"), arguments, cwd=desk.project, env=desk.env)
    child.expect_exact("name? ")
    child.sendline("you")
    child.expect_exact("hello you")
    child.sendintr()
    child.expect(pexpect.EOF)
    child.close()
    assert child.exitstatus == 130


def test_the_prompt_shows_the_draft_and_can_stay_in_a_folder_that_only_the_draft_has(make_desk):
    desk = make_desk()
    env = desk.env | {"ROSH_DRAFT": "second", "TERM": "dumb"}
    child = pexpect.spawn(str(BIN / "rosh"), ["--policy", "draft"], cwd=desk.project, env=env)
    child.expect_exact("draft:second")
    child.sendline("mkdir fresh && cd fresh && echo $((6 * 7)) >file")
    child.expect_exact("fresh (main) draft:second")
    child.sendline("cat file")
    child.expect_exact("42\r\n")
    child.sendline("echo $((6 * 8)); read word; echo got $word")
    child.expect_exact("48\r\n")
    child.sendcontrol("z")
    child.expect("(?i)stopped")
    child.expect_exact("$ ")
    child.sendline("fg")
    child.sendline("it")
    child.expect_exact("got it")
    child.close()


UNSUPERVISED = """
from rosh.base.obstacles import Obstacle
from rosh.run.sandbox.linux import Linux
Linux.supervisor_obstacle = lambda self: Obstacle("no-listener", "this test has no supervisor")
"""


@pytest.mark.parametrize("setup", ["", UNSUPERVISED], ids=["supervised", "masked"])
def test_secrets_stay_hidden_and_count_as_no_change(any_desk, setup):
    desk = any_desk
    desk.person("mkdir ~/.ssh; echo CANARY | tee .env src/a.key ~/.npmrc ~/.ssh/id_rsa")
    script = "mv .env moved; ln src/a.key twin; cat moved twin .env src/a.key ~/.npmrc ~/.ssh/*"
    desk.person(f"echo '{script}; grep -rh CANAR. . ~/.ssh; rm -f moved twin; cat top' >../try.sh")
    rosh = [sys.executable, "-c", f"{setup}\nfrom rosh.cli import main; main()"]
    for restart in (False, True, False):
        assert desk.run(*rosh, "--policy", "draft", "-c", "bash ../try.sh")[1] == "top\n"
        if restart:
            desk.close_drafts()
    assert desk.ctl("diff") == (0, "", "")


def test_no_policys_line_reads_a_secret_from_a_stored_draft(desk):
    desk.env["XDG_STATE_HOME"] = str(desk.top / "state")
    desk.person("echo CANARY | tee src/a.key ~/.netrc")
    desk.agent("python3 -c \"import os; os.chmod(os.path.expanduser('~/.netrc'), 0o644)\"")
    desk.agent("rm -r src")
    assert desk.person("cat $XDG_STATE_HOME/rosh/drafts/*/*/bases/* | grep CANAR.")
    stored = f"{desk.top}/state/rosh/drafts"
    for line in (
        f"cat {stored}/*/*/bases/*",
        f"grep -rh CANAR. {desk.top}/state",
        f"find {stored} -type f | xargs cat",
        f"cd {stored}/*/*/bases && grep -rh CANAR. .",
    ):
        assert "CANARY" not in desk.run(BIN / "rosh", "-c", line)[1]


def test_the_judge_follows_the_drafts_links_and_not_the_real_ones(desk):
    desk.person("echo CANARY >.env; ln -s .env was")
    desk.agent("python3 -c \"import os; os.remove('was'); os.symlink('.env', 'is')\"")
    assert desk.agent("echo a >was; cat was") == "a\n"
    status, _, err = desk.line("cat i*")
    assert status == 126 and "is a secret" in err


def test_curl_fetches_from_outside_into_the_draft(make_desk, need):
    """The server has an address of its own, in a network namespace of the test's."""
    need(os.geteuid() == 0 and shutil.which("ip"), "root and ip, to make a network")
    script = """ip link set lo up && ip address add 192.0.2.1/32 dev lo || exit
        python3 -m http.server -b 192.0.2.1 8000 >/dev/null 2>&1 & trap "kill $!" EXIT
        until curl -s 192.0.2.1:8000 >/dev/null; do sleep 0.05; done
        rosh --policy draft -c 'curl -s http://192.0.2.1:8000/top >got; cat got'; ls got"""
    desk = make_desk()
    desk.env["PATH"] += ":/usr/sbin:/sbin"
    assert desk.run("unshare", "-n", "bash", "-c", script)[:2] == (2, "top\n")


def test_no_line_can_change_the_real_files_or_reach_a_draft_as_stored(any_desk):
    desk = any_desk
    desk.agent("echo new >top")
    before, (folder,) = desk.tree(), desk.drafts()
    desk.person(f"""cat >../try.sh <<'END'
        roshctl draft apply; ls -A {folder} {holder.SPARE}; echo x >{folder}/format
        mv {holder.SPARE} /dev/moved && echo moved; cat /proc/1/environ; ls /proc/1/root/
        echo x >../beside && echo wrote; kill -9 1
        grep -E 'Cap(Prm|Eff):.*[1-9a-f]' /proc/$$/status
END""")
    assert desk.line("bash ../try.sh")[1] == f"{holder.SPARE}:\n"
    assert desk.line("roshctl draft apply")[0] == 126
    assert desk.tree() == before and desk.stat() == ["top"]


def test_what_a_line_writes_never_becomes_roshs_own_code(desk):
    """A project's virtual environment can hold rosh itself."""
    desk.person(f"cp -r {PACKAGE} {PACKAGE}/../policies . && mkdir bin && touch bin/roshctl")
    rosh = [sys.executable, "-B", "-c", "from rosh.cli import main; main()", "--policy", "draft"]
    spoil = "for file in $(find rosh -name '*.py'); do echo 'raise SystemExit(9)' >$file; done"
    assert desk.run(*rosh, "-c", f"find rosh -name '*.pyc' -delete; {spoil}")[0] == 0
    desk.close_drafts()
    assert desk.run(*rosh, "-c", "cat rosh/login.py")[:2] == (0, "raise SystemExit(9)\n")


@pytest.mark.parametrize("policy", ["dev", "draft"])
def test_roshs_own_installation_stays_in_sight_under_tmp(make_desk, policy):
    """Its guards and the broker's client run inside the line."""
    desk, venv = make_desk(), make_desk(under="/tmp").top / "venv"
    desk.person(f"{sys.executable} -m venv --without-pip {venv}")
    env = {"PYTHONPATH": ":".join([os.path.dirname(PACKAGE), *site.getsitepackages()])}
    rosh = [venv / "bin/python", "-c", "from rosh.cli import main; main()", "--policy", policy]
    assert desk.run(*rosh, "-c", f"python3 -c pass; {venv}/bin/python -V", env=env)[0] == 0


def test_an_empty_list_of_drafts_says_so(desk):
    status, out, err = desk.ctl("list")
    assert (status, out) == (0, "") and "has no drafts" in err


def test_each_name_has_its_own_draft(desk):
    desk.agent("echo new >top")
    assert desk.agent("cat top", env={"ROSH_DRAFT": "try-2"}) == "top\n"
    assert [row.split(",")[0] for row in desk.ctl("list")[1].splitlines()] == [
        "* default: 1 file changed",
        "  try-2: 0 files changed",
    ]


@pytest.mark.parametrize("name", ["..", "a/b", ".hidden", "-a", "é", "a b", 65 * "a"])
def test_a_name_that_is_no_plain_word_is_refused(desk, name):
    for status, _, err in (
        desk.line("touch a", env={"ROSH_DRAFT": name}),
        desk.ctl("discard", env={"ROSH_DRAFT": name}),
    ):
        assert status == 2 and "cannot name a draft" in err
    assert not desk.drafts()


def test_a_line_is_refused_where_there_can_be_no_draft(desk):
    desk.person("mkdir ~/bin; printf '#!/bin/sh\\nexit 1\\n' >~/bin/bwrap; chmod +x ~/bin/bwrap")
    before = desk.tree()
    for options, said in (
        ({"env": {"PATH": f"{desk.home}/bin:/usr/bin:/bin"}}, "bubblewrap"),
        ({"env": {"ROSH_SANDBOX": "off"}}, "sandbox"),
        ({"cwd": desk.home}, "workspace"),
    ):
        status, out, err = desk.line("echo ran; echo new >top", **options)
        assert (status, out) == (126, "") and said in err
    assert desk.tree() == before


def test_a_draft_of_a_newer_format_is_left_alone_until_it_is_discarded(desk):
    desk.agent("echo new >top")
    desk.person(f"printf '2\\0' >{desk.drafts()[0]}/format")
    for status, _, err in (desk.line("true"), desk.ctl("diff"), desk.ctl("apply")):
        assert status == 2 and "has format 2" in err
    assert desk.ctl("discard")[0] == 0 and desk.agent("cat top") == "top\n"


@pytest.mark.parametrize("line", ["echo new >top", "echo new >top; sleep 300 >/dev/null 2>&1 &"])
def test_an_idle_draft_ends_its_processes_and_keeps_its_changes(desk, line):
    hasty = (
        "from rosh.draft import holder as h; h.IDLE = h.IDLE_WITH_JOBS = 1; import rosh.cli as c"
    )
    desk.run(sys.executable, "-c", f"{hasty}; c.main()", "--policy", "draft", "-c", line)
    desk.person(f"flock -w 30 {desk.drafts()[0]}/{holder.LOCK} true")
    assert desk.agent("cat top; grep -lx sleep /proc/*/comm || :") == "new\n"


def test_discard_ends_the_drafts_lines_and_jobs_and_removes_all_of_it(desk):
    desk.agent("echo new >top", env={"ROSH_DRAFT": "other"})
    child = desk.start_line("mkdir -m 0 closed; echo new >top; sleep 300 & echo ready; sleep 300")
    child.stdout.readline()
    assert desk.ctl("apply")[0] == 1
    assert desk.ctl("discard")[0] == 0 and len(desk.drafts()) == 1
    assert child.communicate(timeout=60) == ("", "") and child.returncode == 137
    assert desk.ctl("discard", "--all")[0] == 0
    assert desk.person("find ~/.local/state/rosh/drafts -mindepth 2") == ""
    assert desk.agent("cat top") == "top\n"


def test_a_line_that_overfills_a_draft_is_ended_and_later_ones_can_clear_up(desk):
    desk.person('printf \'extends = "draft"\\n[limits]\\nscratch = "2M"\\n\' >../policy.toml')
    rosh = [BIN / "rosh", "--policy", desk.home / "policy.toml", "-c"]
    for name in ("big", "/tmp/bigger"):
        status, _, err = desk.run(*rosh, f"head -c 4M /dev/zero >{name}; sleep 20")
        assert status == 137 and "made the draft too large (scratch = 2M)" in err
    assert desk.run(*rosh, "sleep 0.3; rm big /tmp/bigger; cat top")[:2] == (0, "top\n")


@pytest.mark.parametrize("policy", ["dev", "draft"])
def test_git_gathers_all_but_the_untracked_secrets_and_a_note_names_those(desk, policy):
    desk.person("echo CANARY | tee .env 'src/é [a]*.key'; echo new | tee new src/new a.log")
    line = """python3 -c pass; echo more >>.gitignore; git stash -qu && git stash pop -q &&
        git add -A && git diff --cached --name-only && git show :.gitignore && ls .env"""
    status, out, err = desk.run(BIN / "rosh", "--policy", policy, "-c", line)
    assert (status, out) == (0, ".gitignore\nnew\nsrc/new\n*.log\n/build/\nmore\n.env\n"), err
    assert "git left these untracked, since they are secret: .env, src/é [a]*.key\n" in err


def test_a_secret_that_git_ignores_anyway_gets_no_note(desk):
    desk.person("echo CANARY >.env; echo .env >>.gitignore")
    assert desk.line("git add -A; git status -s")[1:] == ("M  .gitignore\n", "")


def test_what_a_drafts_line_wrote_is_no_secret_to_later_lines_and_is_never_applied(any_desk):
    desk = any_desk
    desk.person("echo CANARY >.env")
    desk.person("echo 'printf x >.env' >../replace.sh")
    desk.agent("echo mine | tee src/.env /tmp/a.key a; sh ../replace.sh")
    desk.agent("mv a b.key; git mv src lib")
    desk.close_drafts()
    assert desk.line("cat lib/.env /tmp/a.key b.key .env") == (0, 3 * "mine\n" + "x", "")
    desk.agent("sed -i s/mine/again/ lib/.env; cp -a .env c.key")
    assert desk.agent("cat lib/.env c.key") == "again\nx"
    assert desk.ctl("apply")[0] == 0
    assert desk.person("find . -name '*.key' -o -name .env | xargs cat") == "CANARY\n"


def test_a_persons_secret_never_counts_as_the_drafts_own(any_desk):
    desk = any_desk
    desk.person("echo CANARY | tee a.key b.key src/.env")
    desk.agent("mkdir lib; echo mine | tee lib/.env own.key")
    # The person starts a real secret from a copy of the draft's file, attributes and all.
    desk.person(f"cp -a {desk.drafts()[0]}/changes/own.key c.key; echo CANARY >>c.key")
    desk.person("""cat >../try.sh <<'END'
        echo more >>a.key; chmod 600 b.key; rm -r lib; mv src lib
        python3 -c 'import os; os.setxattr("b.key", "user.rosh.own", b"")'
END""")
    assert "not supported" in desk.line("bash ../try.sh")[2]
    desk.person("rm a.key b.key")
    assert desk.agent("find . -name '*.key' -o -name .env | xargs cat") == "mine\n"
    assert [desk.line(f"cat {name}")[0] for name in ("a.key", "c.key", "lib/.env")] == 3 * [126]


def test_a_line_is_told_when_gits_index_is_behind_the_persons_commit(desk):
    desk.agent("echo new >top; git add top")
    desk.person("echo late >late; git add late; git commit -qm second")
    assert "`git reset` renews the index" in desk.line("git status -s")[2]
    desk.agent("git reset -q")
    assert desk.line("git status -s") == (0, " M top\n", "")


def test_a_job_is_found_by_its_command_line_and_roshs_own_processes_are_not(desk):
    job = desk.agent("sleep 312 >/dev/null 2>&1 & echo $!")
    assert desk.agent("until pgrep -x sleep >/dev/null; do :; done; pgrep -f 'sleep 31[2]'") == job
