"""Three incidents, each traced to its cause through nothing but a login over a real sshd."""

import shutil
import time
from pathlib import Path

import pytest

from tests.machine import PATH, Machine, check_possible, installation

ON_CALL = "rosh-oncall"
NGINX = """
pid /run/nginx.pid;
error_log /var/log/nginx/error.log;
events {}
http {
    access_log /var/log/nginx/access.log;
    upstream shop { server 127.0.0.1:9000; }
    server { listen 127.0.0.1:80; server_name shop.test; location / { proxy_pass http://shop; } }
}
"""
ORDERS = """
create table orders as select n as id, n % 5000 as customer from generate_series(1, 50000) n;
analyze orders;
create role oncall login in role pg_monitor, pg_read_all_data;
"""
OTHERS = "could not look into other accounts' processes"
PSQL = "psql -h 127.0.0.1 -d postgres -At"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Machine(installation(tmp_path_factory)) as host:
        host.add_account(ON_CALL)
        said = host.set_up(ON_CALL, "--policy", "ops").stdout
        host.run(*said.splitlines()[-1].rpartition(": ")[2].split(), check=True)  # for the logs
        host.start_sshd()
        yield host


@pytest.fixture
def host(need, request):
    check_possible(need)
    return request.getfixturevalue("running")


def look(host, line):
    done = host.ssh(ON_CALL, line)
    assert done.returncode == 0, done.stderr
    return done.stdout


def start(host, user, line):
    """It ends with the machine."""
    host.run_as(user, "setsid", "-f", "sh", "-c", f"exec >/dev/null 2>&1; {line}", check=True)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_502_is_traced_to_an_upstream_that_listens_on_another_port(host, need):
    need(all(shutil.which(tool, path=PATH) for tool in ("nginx", "curl")), "nginx and curl")
    host.run("mount", "-t", "tmpfs", "none", "/var/lib/nginx", check=True)
    host.write("/etc/nginx/nginx.conf", NGINX)
    for log in ("error", "access"):  # as Debian makes them
        host.run(
            "install", "-D", "-g", "adm", "-m", "640", "/dev/null", f"/var/log/nginx/{log}.log"
        )
    host.run("nginx", check=True)
    start(host, "nobody", "exec python3 -m http.server -b 127.0.0.1 -d /srv/upper/none 9001")
    until(lambda: ":9001" in host.run("ss", "-tln").stdout)

    probe = "curl -s -o /dev/null -w '%{http_code}' -H 'Host: shop.test' http://127.0.0.1/cart"
    assert look(host, probe) == "502"
    error = look(host, "tail -n 1 /var/log/nginx/error.log")
    assert "Connection refused" in error and "127.0.0.1:9000/cart" in error
    assert "127.0.0.1:9000" in look(host, "grep -r 'upstream shop' /etc/nginx")
    assert look(host, "nc -z 127.0.0.1 9000 || echo closed") == "closed\n"
    listening = look(host, "ss -tln")
    assert ":9001" in listening and ":9000" not in listening
    assert "9001" in look(host, "ps -eo user,args | grep '[h]ttp.server'")
    assert host.ssh(ON_CALL, "nginx -s reload").returncode == 126


def test_a_slow_query_is_traced_to_a_lock_and_a_missing_index(host, need):
    servers = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
    need(servers, "PostgreSQL")
    folder, admin = servers[-1].parent, f"{PSQL} -U postgres"
    host.run_as(
        "nobody", f"{folder}/initdb", "-U", "postgres", "-A", "trust", "-N", "/tmp/pg", check=True
    )
    settings = "-c dynamic_shared_memory_type=mmap -c fsync=off"
    start(host, "nobody", f"exec {folder}/postgres -D /tmp/pg -h 127.0.0.1 -k '' {settings}")
    until(lambda: host.run(*admin.split(), "-c", ORDERS).returncode == 0)

    def activity():
        return host.run(*admin.split(), "-c", "select wait_event from pg_stat_activity").stdout

    holder = "begin; update orders set id = id where id = 7; select pg_sleep(600)"
    start(host, "nobody", f"PGAPPNAME=report {admin} -c '{holder}'")
    until(lambda: "PgSleep" in activity())
    start(host, "nobody", f"{admin} -c 'update orders set id = 0 where customer = 7'")
    until(lambda: "transactionid" in activity())

    def ask(sql):
        return look(host, f'{PSQL} -U oncall -c "{sql}"')

    waiting = ask(
        "select (pg_blocking_pids(pid))[1], now() - query_start, query from pg_stat_activity "
        "where wait_event_type = 'Lock' order by query_start"
    )
    blocker, _, query = waiting.strip().split("|")
    assert query == "update orders set id = 0 where customer = 7"
    assert ask(f"select application_name from pg_stat_activity where pid = {blocker}") == "report\n"
    assert "Seq Scan on orders" in ask("explain select * from orders where customer = 7")
    assert ask("select count(*) from pg_indexes where tablename = 'orders'") == "0\n"
    cure = f"{admin} -c 'select pg_terminate_backend({blocker})'"
    assert host.ssh(ON_CALL, cure).returncode == 126


def fill(host, folder, user):
    """A small disk, filled by a file that is deleted and still open."""
    host.run("mount", "--mkdir", "-t", "tmpfs", "-o", "size=1m", "none", folder, check=True)
    log = f"{folder}/debug.log"
    start(host, user, f"exec 3>{log}; head -c 1048576 /dev/zero >&3; rm {log}; exec sleep 601")
    until(lambda: "100%" in host.run("df", folder).stdout and not host.path(log).exists())
    assert look(host, f"df --output=pcent {folder} | tail -n 1") == "100%\n"
    assert look(host, f"du -sk {folder}") == f"0\t{folder}\n"


def test_a_full_disk_is_traced_to_a_deleted_file_and_the_process_that_holds_it(host, need):
    need(shutil.which("lsof", path=PATH), "lsof")
    fill(host, "/srv/data", ON_CALL)
    [row] = look(host, "lsof -nP +L1 | grep /srv/data").splitlines()
    assert row.endswith("/srv/data/debug.log (deleted)") and " 1048576 " in row
    process = row.split()[1]
    assert look(host, f"ps -o args= -p {process}") == "sleep 601\n"
    assert host.ssh(ON_CALL, f"kill {process}").returncode == 126
    assert host.ssh(ON_CALL, f": > /proc/{process}/fd/3").returncode == 126


def test_another_accounts_deleted_file_is_as_hidden_as_in_bash_and_a_note_says_so(host, need):
    need(shutil.which("lsof", path=PATH), "lsof")
    fill(host, "/srv/other", "nobody")
    assert "/srv/other" in host.run("lsof", "-nP", "+L1").stdout
    assert "/srv/other" not in host.run_as(ON_CALL, "lsof", "-nP", "+L1").stdout
    listed = host.ssh(ON_CALL, "lsof -nP +L1")
    assert "/srv/other" not in listed.stdout and "rosh-journal" not in listed.stdout
    assert f"`lsof` {OTHERS}" in listed.stderr


@pytest.mark.parametrize(
    ("line", "noted"),
    [
        ("ss -tlnp", True),
        ("find /proc/*/fd -lname '*deleted*' 2>/dev/null", True),
        ("ps -eo pid,pss", True),
        ("ss -tln", False),
        ("ps aux; kill -0 1", False),
    ],
)
def test_only_an_answer_that_lacks_other_accounts_has_the_note(host, line, noted):
    assert (OTHERS in host.ssh(ON_CALL, line).stderr) == noted


def test_the_manuals_grant_names_another_accounts_deleted_file(host, need):
    need(all(shutil.which(tool, path=PATH) for tool in ("lsof", "setcap")), "lsof and setcap")
    fill(host, "/srv/granted", "nobody")
    copy, policy = "/srv/lsof-all", f"/etc/rosh/users/{ON_CALL}.toml"
    host.run("install", "-m", "750", "-g", ON_CALL, shutil.which("lsof"), copy, check=True)
    host.run("setcap", "cap_sys_ptrace,cap_dac_read_search=ep", copy, check=True)
    rule = f'[rules]\n"{copy} -nP +L1" = {{ verdict = "allow", confine = false }}\n'
    host.write(policy, host.read(policy) + rule)
    host.roshctl("policy", "cache", check=True)
    assert "/srv/granted/debug.log (deleted)" in look(host, f"{copy} -nP +L1")
    assert host.ssh(ON_CALL, f"{copy} -nP +L1 -Db").returncode == 126


def test_roots_summary_of_the_account_gives_its_reasons_and_no_advice_for_root(host):
    host.ssh(ON_CALL, "redis-cli flushall")
    summary = host.roshctl("log", "--user", ON_CALL, "--summary").stdout
    assert "`redis-cli flushall` changes" in summary and "roshctl policy" not in summary
