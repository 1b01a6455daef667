"""`roshctl draft diff` and `apply`."""

import json
import os
import random
import shlex
import signal
import sys

import pexpect
import pytest

from tests.draft.conftest import BIN

EDITS = r"""
    echo more >>top; chmod +x top; mv src/a.py src/moved.py; rm src/b.py; ln -s ../top src/b.py
    mkdir -p new/deep empty; printf 'a\0b\377' >new/deep/binary; printf 'no end' >'new/a "b"'
    printf 'x\r\ny\rz\n' >$'new/\t\n\xff'; : >new/nothing; ln -s /nowhere dangling"""
NAMES = ["a", "b", "c d", "src", "top", "a.py"]


def twin(desk):
    """A copy of the project, to be changed by plain bash."""
    desk.person("cp -a . ../twin")
    return desk.home / "twin"


def files(tree):
    """What a patch can carry."""
    return {p: (m[:5], int(m, 8) & 0o100, c) for p, (m, c) in tree.items() if c is not False}


def test_every_kind_of_change_is_carried_by_the_patch_and_by_apply(any_desk):
    desk, plain = any_desk, twin(any_desk)
    desk.agent(EDITS)
    desk.person(EDITS, cwd=plain)
    assert "src/a.py => src/moved.py" in desk.stat()
    desk.person("cp -a . ../patched && roshctl draft diff | git -C ../patched apply")
    assert files(desk.tree(desk.home / "patched")) == files(desk.tree(plain))
    assert desk.ctl("apply")[0] == 0 and desk.tree() == desk.tree(plain)
    assert desk.ctl("diff")[1] == ""
    desk.person("echo later >top; echo later >new/nothing")
    assert desk.agent("cat top new/nothing") == "later\nlater\n"


def random_edit(chance):
    one, other = (
        shlex.quote("/".join(chance.choices(NAMES, k=chance.choice([1, 1, 2, 2, 3])))) for _ in "12"
    )
    return chance.choice([
        f"echo {chance.random()} >{one}", f"echo more >>{one}",
        f"printf 'a\\0{chance.random()}' >{one}",
        f"sed -i s/o/0/ {one}", f"rm -rf {one}", f"rm -rf {one}; mkdir -p {one}", f"mkdir -p {one}",
        f"mkdir -p {one}; echo text >{one}/a", f"ln -sfT {other} {one}",
        # By way of a spare copy, since what cp leaves of a folder in itself depends on chance.
        f"t=$(mktemp -d); cp -rT {one} $t/c && cp -rT $t/c {other}; rm -rf $t",
        f"[ -e {other} ] || mv -T {one} {other}", f"chmod {chance.choice([700, 755, 775])} {one}",
        f"[ -f {one} ] && chmod 640 {one}", f": >{one}",
    ])  # fmt: skip


@pytest.mark.parametrize("seed", range(int(os.environ.get("DRAFT_SEEDS", 3))))
def test_random_edits_give_the_same_tree_through_a_draft_as_through_bash(desk, seed):
    chance, plain = random.Random(seed), twin(desk)
    for _ in range(2):
        for _ in range(2):
            script = "\n".join(random_edit(chance) for _ in range(15))
            (desk.home / "edit.sh").write_text(script + "\ntrue\n")
            desk.agent("bash ../edit.sh")
            desk.person("bash ../edit.sh", cwd=plain)
        if chance.random() < 0.3:
            desk.close_drafts()
        patch = "roshctl draft diff | git -C ../patched apply --allow-empty"
        copy = "rm -rf ../patched; cp -a . ../patched"
        prune = "find ../patched -type d -empty ! -path '*/.git/*' -delete"  # no patch can do that
        desk.person(f"{copy} && {prune} && {patch}")
        assert files(desk.tree(desk.home / "patched")) == files(desk.tree(plain))
        if changed := desk.stat():
            desk.ctl("apply", chance.choice(changed).split(" => ")[-1])
        status, _, err = desk.ctl("apply")
        assert (status, desk.tree()) == (0, desk.tree(plain)), err


@pytest.mark.parametrize(
    ("agent", "person", "named"),
    [
        ("echo agent >>top", "echo person >>top", "top"),
        ("echo agent >>top", "rm top", "top"),
        ("echo agent >>top", "chmod +x top", "top"),
        ("rm top", "echo person >>top", "top"),
        ("echo agent >both", "echo person >both", "both"),
        ("mkdir d; echo agent >d/f", "mkdir e; echo person >e/f; mv e d", "d/f"),
        ("rm -r src", "echo person >>src/b.py", "src/b.py"),
        ("rm -r src; echo file >src", "echo person >src/new", "src"),
        ("echo agent >src/new", "mv src ../elsewhere; ln -s ../elsewhere src", "src/new"),
        ("head -c 2M /dev/zero >>large", "echo person >>large", "large"),
    ],
)
def test_a_conflict_is_named_and_changes_nothing(desk, agent, person, named):
    desk.person("head -c 2M /dev/zero >large")
    desk.agent(f"{agent}; echo new >other")
    desk.person(person)
    desk.agent(f"[ -f {named} ] && sed -i s/agent/again/ {named}; true")
    before = desk.tree()
    status, _, err = desk.ctl("apply")
    assert status == 1 and f"conflict: {named} (" in err
    assert ("its patch would undo that change" in err) == (named == "large")
    assert desk.tree() == before and desk.agent("cat other") == "new\n"
    assert desk.ctl("apply", "other")[0] == 0 and desk.person("cat other") == "new\n"


def test_an_edit_made_while_a_line_runs_is_a_conflict(desk):
    child = desk.start_line("echo agent >>top; echo ready; read")
    child.stdout.readline()
    desk.person("echo person >>top")
    child.communicate("\n")
    assert desk.ctl("apply")[0] == 1


@pytest.mark.parametrize(
    ("agent", "person", "result"),
    [
        ("echo agent >top", "touch top; cp top t; mv t top", "agent\n"),
        ("echo same >top", "echo same >top", "same\n"),
        ("echo agent >top; git checkout -q top", "echo person >top", "person\n"),
        ("rm -r src", "echo person >src/new", "top\nperson\n"),
    ],
)
def test_what_loses_nothing_is_no_conflict(desk, agent, person, result):
    desk.agent(agent)
    desk.person(person)
    assert desk.ctl("apply")[0] == 0 and desk.person("cat top src/new || :") == result


def test_named_paths_are_applied_alone_and_the_rest_stays(desk):
    desk.agent("rm -r src; mkdir src; echo new | tee src/a.py src/c.py top")
    assert desk.ctl("apply", "a.py", cwd=desk.project / "src")[0] == 0
    assert desk.person("cat top src/*") == "top\nnew\ntwo\n"
    desk.person("echo later >src/a.py")
    assert desk.agent("cat top src/*") == "new\nlater\nnew\n"
    assert desk.stat() == ["src/b.py", "src/c.py", "top"]
    for path in ("missing", "../outside", ""):
        assert desk.ctl("apply", "top", path)[0] == 2
    assert desk.person("cat top") == "top\n"


def test_apply_leaves_out_git_secrets_and_ignored_files(desk):
    desk.person("echo CANARY | tee .env src/a.key; echo kept >old.log")
    script = """echo evil | tee .env new.key .git/hooks/pre-commit a.log; git config core.pager evil
        git init -q inner; echo a >inner/a; mkdir .GIT build; touch .GIT/x build/a build/b
        mkfifo pipe; rm -r src old.log; : >.gitignore"""
    (desk.home / "edit.sh").write_text(script)
    desk.agent("bash ../edit.sh")
    assert desk.stat() == [".gitignore", "inner/a", "src/a.py", "src/b.py"]
    for named in (".env", "new.key", ".git/config", "inner/.git", "pipe"):
        assert desk.ctl("apply", named)[0] == 2
    assert desk.ctl("apply", "build")[0] == 0
    status, _, err = desk.ctl("apply")
    assert status == 0 and "new.key" in err and "a.log" in err
    assert sorted(desk.tree()) == [
        *(".env", ".gitignore", "build", "build/a", "build/b", "inner", "inner/a", "old.log"),
        *("src", "src/a.key", "top"),
    ]
    look = "cat .env; git config core.pager; ls .git/hooks/pre-commit; ls -A inner"
    assert desk.person(look) == "CANARY\na\n"


def test_gits_folder_and_a_secret_are_known_by_where_their_links_lead(desk):
    desk.person('mv .git store; ln -s store .git; echo old >netrc; ln -s "$PWD/netrc" ~/.netrc')
    (desk.home / "edit.sh").write_text("git config core.pager evil; echo new >netrc; echo new >top")
    desk.agent("bash ../edit.sh")
    assert desk.stat() == ["top"]


def test_a_folder_that_the_draft_has_closed_is_an_error_and_hides_no_conflict(desk):
    desk.agent("echo agent >src/a.py")
    desk.agent("chmod 0 src")
    desk.person("echo person >src/a.py")
    status, _, err = desk.ctl("apply")
    assert status == 2 and "Permission denied: 'src" in err
    desk.agent("true")
    desk.agent("chmod 755 src")
    assert "conflict: src/a.py" in desk.ctl("apply")[2]


def test_apply_never_writes_through_a_link(desk):
    desk.person("mkdir ../outside; echo safe >../outside/f; ln -s ../outside d; ln -s d/f f")
    desk.agent("rm d f; mkdir d; echo evil | tee d/f f")
    assert desk.ctl("apply", "d/f")[0] == 0 and desk.ctl("apply")[0] == 0
    assert desk.person("cat ../outside/f d/f f") == "safe\nevil\nevil\n"


def test_apply_carries_no_set_user_id_bit(desk):
    desk.agent("chmod 6755 top")
    assert desk.ctl("apply")[0] == 0 and desk.tree()["top"][0] == "0o100755"


def test_reviewing_runs_nothing_that_a_repository_configures(desk):
    trap = f"touch {desk.home}/ran; cat"
    settings = (
        "core.fsmonitor",
        "diff.external",
        "filter.x.clean",
        "diff.x.textconv",
        "core.pager",
    )
    configure = "; ".join(f"git config {key} '{trap}'" for key in settings)
    desk.person(f"{configure}; echo '* filter=x diff=x' >.gitattributes")
    desk.agent("echo new | tee top a.log")
    for action in (["list"], ["diff"], ["diff", "--stat"], ["apply"]):
        assert desk.ctl(*action)[0] == 0
    assert not (desk.home / "ran").exists()


def test_changes_that_take_effect_later_are_pointed_out_and_apply_is_logged(desk):
    desk.agent("mkdir .claude; echo {} >.claude/settings.json; touch .rosh.toml plain")
    for action in ("diff", "apply"):
        rows = desk.ctl(action)[2].splitlines()
        named = [row.split()[4] for row in rows if "takes effect later" in row]
        assert named == [".claude/settings.json", ".rosh.toml"]
    record = json.loads(desk.person("tail -1 ~/.local/state/rosh/audit.jsonl"))
    assert "draft apply" in record["line"] and "plain" in record["line"] and record["approver"]


def test_a_terminal_gets_colour_and_none_of_the_drafts_control_characters(make_desk):
    desk = make_desk()
    desk.agent(r"printf '\033[2Jgone\n' >top")
    shown = pexpect.run(f"{BIN}/roshctl draft diff", cwd=desk.project, env=desk.env)
    assert b"\x1b[32m+\\x1b[2Jgone\x1b[0m" in shown


def test_a_locked_account_cannot_apply(desk):
    desk.agent("echo new >top")
    locked = """import rosh.ctl as ctl, rosh.ctl.draft as d; load = d.load_context
def locked(*given):
    context = load(*given)
    return context._replace(policy=context.policy._replace(locked=True))
d.load_context = locked; ctl.main()"""
    status, _, err = desk.run(sys.executable, "-c", locked, "draft", "apply")
    assert status == 2 and "locked" in err and desk.person("cat top") == "top\n"


# `apply`, in which the Nth rename or change of mode first does as FAULT says.
FAULTY = """
import os, sys, rosh.ctl
from rosh.draft import journal
left, fault = int(sys.argv.pop(1)), sys.argv.pop(1)
def counted(call, applier=os.getpid()):
    def wrapper(*given):
        global left
        left -= 1
        if left == 0 and os.getpid() == applier:
            exec(fault)
        return call(*given)
    return wrapper
os.rename, journal._set_mode = counted(os.rename), counted(journal._set_mode)
rosh.ctl.main()
"""
KILL = "os.kill(os.getpid(), 9)"
KILL_WITH_GUARD = f"os.kill(int(open('/proc/thread-self/children').read()), 9); {KILL}"


@pytest.mark.parametrize("fault", [KILL, KILL_WITH_GUARD, "raise OSError(28, 'No space')"])
def test_an_apply_that_is_cut_short_at_any_step_is_undone(desk, fault):
    desk.agent("echo new >top; rm -r src; echo file >src; mkdir -m 555 d; ln -s top link")
    before, changed = desk.tree(), desk.stat()
    for step in range(1, 30):
        status, _, _ = desk.run(sys.executable, "-c", FAULTY, str(step), fault, "draft", "apply")
        if status == 0:
            break
        assert status in (-signal.SIGKILL, 1)
        if fault == KILL_WITH_GUARD:
            assert "cut short" in desk.line("true")[2] and "undone" in desk.ctl("list")[2]
        assert desk.tree() == before
    assert step == 10 and len(changed) == 5
    assert desk.person("cat link src; ls -A") == "new\nfile\n.git\n.gitignore\nd\nlink\nsrc\ntop\n"


def test_an_edit_in_the_midst_of_an_apply_is_kept(desk):
    desk.agent("echo new | tee top src/a.py")
    edit = "open('src/a.py', 'a').write('person')"
    assert desk.run(sys.executable, "-c", FAULTY, "1", edit, "draft", "apply")[0] == 1
    assert desk.person("cat top src/a.py") == "top\none\nperson"


def test_a_full_disk_changes_nothing(make_desk, need):
    need(os.geteuid() == 0, "root, to mount a small file system")
    desk = make_desk()
    script = """mkdir ../small && mount -t tmpfs -o size=1M small ../small && cd ../small
        echo old >a; rosh --policy draft -c 'echo new >a; head -c 2M /dev/zero >b' 2>/dev/null
        roshctl draft apply; echo $?; ls -A; cat a; roshctl draft apply a >/dev/null; cat a"""
    _, out, err = desk.run("unshare", "-m", "bash", "-c", script)
    assert out == "1\na\nold\nnew\n" and "No space left" in err


def test_commits_are_named_since_only_their_files_are_applied(desk):
    desk.agent("echo new >top; git commit -qam 'Mend: top'; git commit -q --amend --no-edit")
    for action in ("diff", "apply"):
        assert desk.ctl(action)[2].count("left out: the commit `Mend: top`") == 1
    assert desk.person("git log --format=%s; git status -s") == "first\n M top\n"
    assert desk.ctl("diff") == (0, "", "")
    desk.agent("git commit -qam again")  # and so the draft has a commit, but no change to a file
    assert "the commit `again`" in desk.ctl("apply")[2]
    assert desk.agent("git log --format=%s") == "first\n"


def test_apply_loses_no_work_that_lies_in_a_stash_or_on_another_branch(desk):
    desk.agent("""git checkout -qb try/one; echo tried >top; git commit -qam tried
        git checkout -q main; echo stashed >top; git stash -q; echo new >other""")
    status, _, err = desk.ctl("apply")
    assert status == 0 and "left out: the stash, the branch try/one (" in err
    assert desk.agent("git show try/one:top stash:top") == "tried\nstashed\n"
    assert desk.ctl("discard", ".git")[0] == 0
    assert desk.agent("git branch; git stash list") == "* main\n"


def test_a_merged_conflict_is_dropped_so_that_the_rest_can_be_applied(desk):
    desk.person("seq 20 >top")
    desk.agent("sed -i 1s/.*/agent/ top; echo new >other")
    desk.person("sed -i '$s/.*/person/' top; roshctl draft diff top | git apply")
    assert desk.ctl("apply")[0] == 1
    assert desk.ctl("discard", "top")[0] == 0 and desk.ctl("apply")[0] == 0
    assert desk.person("sed -n '1p;$p' top; cat other") == "agent\nperson\nnew\n"


@pytest.mark.parametrize(
    ("agent", "named", "files"),
    [
        ("rm -r src", "src/deep/c", "src/deep/c:three top:top"),
        ("rm -r src top", "src", "src/a.py:one src/b.py:two src/deep/c:three"),
        ("rm -r *; mkdir src; echo 1 | tee src/a.py src/n", "src/a.py", "src/a.py:one src/n:1"),
        ("git mv src lib; rm top", "lib/deep", "lib/a.py:one lib/b.py:two"),
    ],
)
def test_discarding_a_path_brings_back_the_real_file_and_keeps_the_rest(desk, agent, named, files):
    desk.person("mkdir src/deep; echo three >src/deep/c")
    desk.agent(agent)
    assert desk.ctl("discard", named)[0] == 0
    assert desk.agent("grep -r . * | sort").split() == files.split()
    assert desk.ctl("apply")[0] == 0
    assert desk.person("grep -r . * | sort").split() == files.split()


def test_a_wrong_path_is_named_and_discards_nothing(desk):
    desk.agent("rm -r src; echo new | tee src top")
    before = desk.stat()
    for words in (["top", "missing"], ["src/a.py"], ["../outside"], [""], ["--all", "top"]):
        assert desk.ctl("discard", *words)[0] == 2
    assert desk.stat() == before
    assert desk.ctl("diff", "missing")[2] == "roshctl: the draft has no change to missing\n"
