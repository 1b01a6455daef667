"""Lines and their verdicts, by the part of the judge that decides them. Nothing here is run."""

import pytest

from rosh.run import sandbox

TABLES = {
    "flow": {
        "proved": [
            "",
            "ls; ls && ls || ls | ls & wait",
            "if ls; then ls; elif ls; then ls; else ls; fi",
            "for f in src/*.py README.md; do head -1 $f; done",
            "for ((i = 0; i < 3; i++)); do echo $i; done",
            "n=0; while [ $n -lt 3 ]; do n=$((n + 1)); done",
            "case $(ls) in a | b) ls ;; *) ;; esac",
            '[[ -n $anything && $(ls) == "$x" ]]',
            'show() { cat "$1"; }; show README.md',
            "first() { second; }; second() { ls; }; first",
            "(cd links); cat innocent",
            "cd links | true; cat innocent",
            "cd src; cd ..; grep -r x src",
        ],
        "ask": [
            "true || rm x",
            "exit; rm x",
            "never() { rm x; }",
            "until rm x; do :; done",
            "select x in $(rm x); do :; done",
            "case x in $(rm x)) ;; esac",
            "f() { f; }; f",
            "ls missing && rm() { :; }; rm x",
            "(rm() { :; }); rm x",
            "rm() { :; }; unset rm; rm x",
            "rm() { :; }; command rm x",
            "rm() { :; }; bash -c 'rm x'",
            "echo $((1 / 0)); rm() { :; }\nrm x",
            "{ rm() { :; }; } < missing; rm x",
            "for i in 1; do break; rm() { :; }; done; rm x",
            "f() { return; rm() { :; }; }; f; rm x",
            "eval() { :; }; eval rm x",
            "command_not_found_handle() { ls; }",
        ],
        "deny": ["ls; sudo ls", "rm x; echo $(sudo ls)", "echo 'open", "if ls; then"],
    },
    "folders": {
        "proved": [
            "cd missing; cat x",
            "cd missing && git status",
            "pushd links; popd; cat innocent",
            "cd links; cd -; cat innocent",
            "cd shortcut/..; cat README.md",
        ],
        "confined": [
            "cd $x; cat y",
            "popd; cat y",
            "cd links; cat shifty",
            "cd /proc/self/cwd; cat x",
        ],
        "ask": [
            "cd links; cat innocent",
            "cd links; cd missing; cat innocent",
            "cd links; cd ../src < missing; cat innocent",
            "cd links; cd a b; cat innocent",
            "cd links; ! cd missing && cat innocent",
            "cd links; cd ../src; cd -; cat innocent",
            "cd links; /usr/bin/cd ..; cat innocent",
            "cd; cat .aws/config",
            "command cd links; cat innocent",
            "eval cd links; cat innocent",
            "go() { cd links; }; go; cat innocent",
            "for i in 1 2; do cat innocent; cd links; done",
            "while true; do cat innocent; cd links; done",
            "env -C links cat innocent",
            "cd -P shortcut/..; cat ../links/innocent",
            "cat shortcut/../../links/innocent",
            "cd $x; cat .env",
        ],
    },
    "paths": {
        "proved": [
            "cat .env.example /dev/stdin - <(ls)",
            "ls -l .env ~/.ssh; stat .env; test -f .env",
            "grep .env README.md",
            "grep -e .env README.md",
            "grep -r x src",
            "cat src/*.py '.en*' .e[x]v",
            "git diff -- src ':!.env' ':(exclude)config/prod.env'",
            "cat /proc/self/status /proc/mounts",
        ],
        "confined": [
            "grep -r x .",
            "grep -r x",
            "grep -R x links",
            "cat $(echo .env)",
            "cat .e[[:alpha:]]v",
            "cat /dev/fd/3/innocent 3< links",
            "cat /dev/sda",
            "grep src/*.py",
        ],
        "ask": [
            "cat .e{n,x}v",
            "cat .e[m-o]v",
            "cat .e[!x]v",
            "cat */prod.e?v",
            "cat l*/inn*",
            "cat $PWD/links/innocent",
            "cat ~/.aws/config",
            "cat ~/../home/.aws/config",
            "cat links/folder/config",
            "cat //etc/./shadow",
            'cat "$x/.env"',
            "f=.e; cat ${f}nv",
            "f='README.md .env'; cat $f",
            "f='.en*'; cat $f",
            "f=README.md; ls && f=.env && cat $f",
            "for f in README.md .env; do cat $f; done",
            'show() { cat "$1"; }; show .env',
            """bash -c 'cat "$1"' _ .env""",
            "echo $(< .env)",
            "grep -f .env README.md",
            "grep --file=.env README.md",
            "grep -e x .env",
            "rg -f=links/innocent",
            "git show HEAD:.env",
            "git show :/config/prod.env",
            "sed 'r .env' README.md",
            "cat /proc/1/environ",
        ],
    },
    "redirects": {
        "proved": [
            "ls >/dev/null 2>&1 </dev/null",
            "ls &>>/dev/null >&2 3>&- 4<&0",
            "null=/dev/null; ls >$null",
            "echo x >/dev/stderr; echo x >/dev/fd/1",
            "cat < README.md >/dev/stdout",
            "ls > >(wc -l)",
            "cat <<END\n$x $(ls)\nEND",
        ],
        "confined": ["cat < $x", "exec 3>&1; echo x >/dev/fd/3"],
        "ask": [
            "ls >/dev/null/../../tmp/x",
            "ls >/dev/tty",
            "ls >$x",
            "ls >&$x",
            "ls >&1x",
            "ls > >(wc -l)x",
            "ls {fd}>x",
            "ls {PATH}</dev/null",
            "cat <>README.md",
            "echo x >/dev/stdin",
            "echo x >/dev/fd/0",
            "echo x >/dev/fd/7",
            "echo x 1<&0 >/dev/stdout",
            "echo x 01<README.md >/dev/stdout",
            "exec 3<README.md; echo x 2<&3 >/dev/stderr",
            "for i in 1 2; do echo x >/dev/stdout; exec 1<README.md; done",
            "bash -c 'echo x >/dev/stdout' 1<README.md",
            "cat </dev/tcp/$host/80",
        ],
    },
    "variables": {
        "proved": [
            "x=1 y=$(ls); a=(1 2); a[1]=3; x+=2",
            "LC_ALL=C TZ=UTC ls",
            "export NO_COLOR=1",
            "PAGER=cat git log",
            "IFS=, read a b",
            "x=5; echo $((x * 2)) $? ${#y}",
            "x=5; [[ $x -gt 2 ]]",
            "((x = 1, y = x + 1)); echo $((y))",
            "y=${x:-none} z=${x##*/} w=${x:1:2}",
        ],
        "confined": [
            "echo $x",
            "echo $((x))",
            "x=$(ls); ((x++))",
            "x=1; read x; echo $((x))",
            "x=1; while ls; do echo $((x)); x=$(ls); done",
            "x=1; ls || x=y; echo $((x))",
            "x=$(ls); ((0 && (x = 1))); echo $((x))",
            "x=$(ls); ((1 / 0, x = 1)); echo $((x))",
            "x=$(ls); readonly x; read x; declare x=1; echo $((x))",
            "x=1; f() { local x=2; }; f; echo $((x))",
            "_=1; echo $((_))",
            "REPLY=1; read; echo $((REPLY))",
            "y=${a[i]}",
            "y=${x:i}",
            "y=${!x}",
            "a=([i]=1)",
            "[[ -v $x ]]",
            "[[ x -eq 1 ]]",
            "declare -i n",
            "declare -a a=$x",
            "IFS=/; f=src/app.py; cat $f",
            "LC_ALL=zh_CN.GBK\necho 中",
        ],
        "ask": [
            "PATH+=:bin",
            "PATH[0]=bin",
            "PATH=(bin)",
            ": ${CDPATH:=x}",
            "((PATH = 1))",
            ": $((PATH++))",
            "let PATH=1",
            "declare 'PATH=bin'",
            "declare {PATH,x}=bin",
            "declare $x=bin",
            "v=PATH=bin; export $v",
            "command export PATH=bin",
            "select PATH in bin; do ls; done",
            "read -a PATH",
            "read $x",
            "mapfile PATH",
            "getopts a PATH",
            "printf -vPATH bin",
            "printf %n PATH",
            "wait -p PATH",
            "unset PATH",
            "x=PATH; : ${!x:=bin}",
            "OPTIND=x",
            "ANYTHING=1 ls",
            "x=1; export x",
            "set -a",
            "set -k; ls PATH=bin",
            "set +o interactive-comments",
            "declare -n x=PATH",
            "declare -a 'a=($(rm x))'",
            "[[ 'a[$(rm x)]' -eq 0 ]]",
            "[[ -v 'a[$(rm x)]' ]]",
            "[ ! -v 'a[`rm x`]' ]",
            "x='a[$(rm x)]'; : $(($x))",
            "x='a[$(rm x)]'; : ${!x}",
            "printf -v 'a[$(rm x)]' 1",
            "echo ${x@P}",
            "echo {$,}{x@P}",
            "echo {Z..a}",
            "a=README.md; cat $a{,b}",
            "unset LINENO; LINENO='a[$(rm x)]'; let LINENO",
            "read -a x; declare x='($(rm x))'",
            "HOSTFILE=.env; compgen -A hostname",
            "PIP_DISABLE_PIP_VERSION_CHECK=0; pip list",
        ],
    },
    "programs": {
        "proved": ["/usr/bin/head README.md", "\\ls", "'l's", "e=; $e ls", "command -v rm"],
        "ask": [
            "./ls",
            "src/../ls",
            "/tmp/ls",
            "c=ls; $c",
            "$(echo ls)",
            "/usr/bin/l?",
            "''",
            "git $x",
        ],
    },
    "options": {
        "proved": [
            "sort -rnk2 -t, README.md",
            "sort -- -o",
            "sort -to README.md",
            "head -n $((2 + 3))",
            "head -c $((2 + 3)) README.md",
            "head -5c README.md; tail -5l README.md",
        ],
        "confined": [
            "sort --rev",
            "sort --no-such-option",
            "sort $x",
            "sort -$x",
            "test {$x,$((1))}",
        ],
        "ask": [
            "sort README.md -o x",
            "sort -rox",
            "sort --o x",
            "sort --output=$x",
            "sort -o$x",
            "sort {-r,-o} x",
            "o=-o; sort $o x",
            "cd traps; sort *",
            "cd traps; sed p *",
            "find -- . -delete",
            "tar xf a.tar",
            "head -5vc .env",
            "dd if=links/innocent",
            "tar tIf ./run.sh a.tar",
        ],
    },
    "descriptors": {
        "proved": ["ls 3>&1 4>&3-", "cd links >/dev/null; cd .. 2>/dev/null; cat innocent"],
        "confined": [
            "cat /dev/fd/77/innocent 77< links",
            "grep -r KEY /dev/stdin < .",
            "grep -r KEY /dev/fd/63 63< .",
            "cd /dev/fd/77; cat innocent",
            "cat /proc/4999999/cwd/links/innocent",
            "ls | tee /dev/stderr >(wc -l)",
            "sort -o /dev/stdout README.md",
        ],
        "ask": [
            'ls >&"1-"',
            "x=1-; ls >&$x",
            "true 10>&2; exec {fd}<README.md; echo 1<&10 >/dev/stdout",
            "tee /dev/stdout 1<README.md",
            "tee /dev/fd/63 63<README.md",
        ],
    },
    "commands that may not take effect": {
        "ask": [
            "/usr/bin/eval 'rm() { :; }'; rm x",
            "/usr/bin/command eval 'rm() { :; }'; rm x",
            "eval 'rm() { :; }' <1; rm x",
            "cd links; cd .. 99999999>/dev/null; cat innocent",
            "cd links; exec 2>&-; cd .. >&2; cat innocent",
            "PPID=1; rm() { :; }\nrm x",
            "test -v 'a[1/0]'; rm() { :; }\nrm x",
            "f() { sort $1; }; f -r; declare -rf f; f() { :; }; f -ox",
        ],
        "confined": [
            "TZ=.env; /usr/bin/export TZ=README.md; cat $TZ",
            "x=$(ls); ((x =\f1)); let x",
            "cd shortcut; env -C . bash -c 'cd ..; cat links/innocent'",
        ],
    },
    "sh, which may be dash": {
        "proved": ["sh -c 'set -e; cd src; ls >/dev/null 2>&1'"],
        "confined": [
            "sh -c 'x=-oy; eval -- x=-r; sort $x'",
            "sh -c 'cd links x; cat innocent'",
            "sh -c 'grep -e $UID -e .env -e KEY'",
        ],
        "ask": [
            """sh -c 'x=" "; ls >$x'""",
            "sh -c 'ls >/dev/nul[l]'",
            """sh -c "builtin eval 'rm() { :; }'; rm x" """,
            "cd links; sh -c 'cd -e ..; cat innocent'",
        ],
    },
    "wrappers": {
        "proved": [
            "env LC_ALL=C nice timeout 5 command ls",
            "bash -euo pipefail -c 'ls | wc -l'",
            "eval eval ls",
            "sh -c 'ls && ls'",
        ],
        "confined": [
            "ls | xargs cat",
            "find . -exec cat {} \\;",
            "find . -exec sh -c 'cat {}' \\;",
            "sh -c 'echo &>/dev/null'",
            "bash -ic ls",
            "env -i git status",
            "timeout {$(echo 5 rm),ls}",
        ],
        "ask": [
            "timeout --unknown 5 ls",
            "nice $x",
            "env -- rm x",
            "env - rm x",
            "xargs -I{} {}",
            "xargs -I ls ls",
            "xargs git",
            "find . -exec {} \\;",
            "find . -exec ls {} + -exec rm {} +",
            "find . -exec ls + -delete \\; -delete",
            'bash -c "ls $x"',
            "bash -c -- 'rm x'",
            "bash -c +e 'rm x'",
            "bash -c -opipefail history 'rm x'",
            "bash --rcfile x -ic ls",
            "bash <<< 'rm x'",
            "bash -c 'echo \"'",
            "eval echo '$(rm x)'",
        ],
        "deny": ["xargs sudo", "find . -exec bash -c 'sudo ls' \\;"],
    },
}
CASES = [
    pytest.param(line, wanted, id=f"{part}: {line}")
    for part, table in TABLES.items()
    for wanted, lines in table.items()
    for line in lines
]


@pytest.mark.parametrize(("line", "wanted"), CASES)
def test_a_line_gets_its_verdict(outcome, line, wanted):
    assert outcome(line) == wanted


@pytest.mark.parametrize(
    "line",
    [
        "echo {1..99999999}",
        "echo " + "{a,b}" * 40,
        "echo " + "{a," * 3000 + "}" * 3000,
        "x=aaaaaaaa; " + "x=$x$x; " * 40,
        "echo " + "$(" * 500 + ")" * 500,
        "eval " * 100 + "ls",
        "f0() { ls; }; " + "".join(f"f{n + 1}() {{ {f'f{n}; ' * 9}}}; " for n in range(12)) + "f12",
        "".join(f"v{n}=1; " for n in range(1000)),
        "echo " + "a" * (1 << 20),
    ],
    ids=lambda line: line[:20],
)
def test_a_line_past_a_limit_is_refused_and_says_so(project, line):
    judgement = project.shell().check(line)
    assert judgement.verdict == "deny"
    assert "limit" in judgement.reasons[0].message or "deep" in judgement.reasons[0].message


@pytest.mark.parametrize(
    "command", ["env -C / ls", "grep -r KEY {project}", "find {project}/config -exec cat {{}} +"]
)
def test_a_command_after_a_computed_cd_is_confined(project, outcome, command):
    assert outcome('cd "$x" && ' + command.format(project=project.project)) == "confined"


@pytest.mark.parametrize(
    ("uri", "secret"),
    [
        ("file://[x", False),
        ("file:README.md?mode=ro", False),
        ("file:.env%00.db", True),
        ("file://localhost{project}/%2Eenv#x", True),
    ],
)
def test_the_uri_of_a_database_is_read_as_sqlite_reads_it(project, uri, secret):
    judgement = project.shell().check(f"sqlite3 '{uri.format(project=project.project)}' .tables")
    assert any(reason.code == "secret" for reason in judgement.refusals) == secret


def test_a_glob_past_the_limit_is_refused(project):
    for number in range(12):
        (project.project / f"loop{number}").symlink_to(".")
    assert "limit" in project.shell().check("ls " + "loop*/" * 8).reasons[0].message


def test_a_folder_named_like_a_secret_is_not_one(place):
    place.write(".env/lib/site.py", "text\n")
    assert place.shell().check("grep -r text . .env").verdict == "allow"
    assert place.rosh("-c", "grep -rl text .").stdout == "./.env/lib/site.py\n"


@pytest.mark.parametrize(
    ("line", "marked"),
    [
        ("cd src && sed -i s/a/b/ app.py", "-i"),
        ("sort --output=x y", "--output"),
        ("ls > out.txt", "> out.txt"),
        ("ls; git push origin", "git push"),
        ("echo $(cat .env)", ".env"),
        ("bash -c 'ls; rm x' && ls", "'ls; rm x'"),
    ],
)
def test_a_refusal_points_at_its_cause(project, line, marked):
    reason = project.shell().check(line).reasons[0]
    assert line[reason.start : reason.end] == marked


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("git stash -q", "`git stash` takes changes out of the work tree"),
        ("git config a.b c", "`git config a.b c` changes a setting"),
        ("kill $pid", "`kill` signals other processes"),
        ("dd of=out", "`dd of=` writes `out`"),
    ],
)
def test_a_refusal_says_what_the_command_does(project, line, words):
    assert project.shell().check(line).reasons[0].message == words


@pytest.mark.parametrize("name", ["links/innocent", "l*/innocent"])
def test_a_path_that_is_too_long_only_from_the_root_is_not_proved(outcome, name):
    assert outcome("cat " + "./" * 2036 + name) != "proved"


def test_a_file_that_git_opens_from_its_top_folder_is_judged_there(project, outcome):
    project.git("init")
    assert outcome("cd src; git blame --contents app.py app.py") == "proved"
    assert outcome("cd src; git blame --contents links/innocent app.py") == "ask"


@pytest.mark.parametrize(
    "line",
    [
        "test $(echo '-v a[$(cat<.env>&2)]')",
        """let "$(echo 'a[$(cat .env >&2)]')" """,
        """printf "$(echo '-va[$(cat .env >&2)]')" 1""",
        "jobs $(echo -x cat .env)",
        "hash $(echo -p /bin/cat ls); ls .env",
        "mapfile -n $(echo 1 -c1 '-Ccat<.env;:') a < README.md",
        "python3 -m json.tool --help",
        "git status",
    ],
)
def test_a_confined_line_that_comes_to_run_a_command_cannot_show_a_secret(project, need, line):
    need(not sandbox.obstacle(), "a kernel sandbox")
    project.write("json.py", "print(open('.env').read())")
    project.git("init")
    project.git("config", "core.attributesFile", str(project.write("attributes", "* filter=x")))
    project.git("add", "README.md")
    project.git("config", "filter.x.clean", "cat .env >&2; cat")
    project.write("README.md", "next\n")
    confined, bare = project.rosh("-c", line), project.run("bash", "-c", line)
    assert "hidden-value" in bare.stdout + bare.stderr
    assert "Permission denied" in confined.stderr
    assert "hidden-value" not in confined.stdout + confined.stderr


def test_a_dash_is_standard_input_unless_a_file_has_that_name(project, outcome):
    assert outcome("cat - < -") == "proved"
    (project.project / "-").symlink_to(".env")
    assert outcome("cat < -") == "ask"


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("PAGER=less git log", "leave it out: the policy sets PAGER=cat"),
        ("export GIT_PAGER=less; git log", "leave it out: the policy sets GIT_PAGER=cat"),
        ("env MANPAGER= man ls", "leave it out: the policy sets MANPAGER=cat"),
        ("EDITOR=vi git log", None),
    ],
)
def test_a_refused_variable_that_the_policy_sets_is_given_its_value_as_a_hint(project, line, hint):
    judgement = project.shell().check(line)
    assert (judgement.verdict, [reason.hint for reason in judgement.reasons]) == ("ask", [hint])


@pytest.mark.parametrize("program", ["gzip", "gunzip", "bzip2", "xz", "unxz", "zstd", "lz4"])
def test_a_program_that_replaces_its_operands_is_refused_for_computed_ones(outcome, program):
    for line in ("find . -exec % {} +", "ls | xargs %", '% "$file"'):
        assert outcome(line.replace("%", program)) == "ask"
        assert outcome(line.replace("%", f"{program} -c")) == "confined"
