"""The real psql, mariadb and redis-cli under `ops`, against servers of the test's own."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from tests.conftest import BIN
from tests.judge.test_sql import EVERYWHERE, READING
from tests.ops.conftest import PATH

REFUSED = 126
NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
PSQL = "psql -h db.test -U postgres -At"
MYSQL = "mariadb -h db.test -u reader -N shop"
REDIS = "redis-cli -h db.test"
ORDERS = "create table orders(id int, note text); insert into orders values (1, 'a');"
# Reading it looks harmless, and so only the server can refuse it.
POSTGRES_TRAP = """
create function tidy() returns int language sql as 'delete from orders; select 1';
create view trap as select tidy();
"""
MYSQL_SETUP = f"""
create database shop; use shop; {ORDERS}
create sequence numbers; create definer=root@localhost view trap as select nextval(numbers);
create user reader; grant all on *.* to reader;
create user guarded identified by 'dummy-password'; grant select on shop.* to guarded;
"""


class Server:
    def __init__(self, network, place):
        self.network, self.place = network, place

    def rosh(self, line, **options):
        before = self.place.snapshot()
        done = self.network.rosh(self.place, line, **options)
        assert self.place.snapshot() == before
        return done

    def prints(self, line, **options):
        done = self.rosh(line, **options)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def bash(self, line):
        done = self.network.run(self.place, "bash", "-c", line)
        assert done.returncode == 0, done.stderr
        return done.stdout


def start(network, port, name, script):
    """The namespace's own /run holds the server's files, where its account can reach them."""
    with network.hosts.open("a") as hosts:
        hosts.write("127.0.0.1 db.test\n")
    folder = f"install -d -o 65534 /run/{name} && cd /run/{name}"
    as_nobody = shlex.join([*NOBODY, "bash", "-ec", script])
    network.serve(port, "bash", "-c", f"{folder} && exec {as_nobody}")


@pytest.fixture(scope="module")
def postgres_server(module_network):
    setup = shlex.quote((ORDERS + POSTGRES_TRAP).replace("\n", " "))
    script = f"""
    {POSTGRES}/initdb -U postgres -A trust -N -E UTF8 data
    {POSTGRES}/postgres --single -F -D data postgres <<<{setup}
    exec {POSTGRES}/postgres -F -D data -h 127.0.0.1 -k /run/postgresql
    """
    start(module_network, 5432, "postgresql", script)


@pytest.fixture(scope="module")
def mysql_server(module_network):
    options = "--no-defaults --datadir=/run/mysqld/data --innodb-log-file-size=8M"
    script = f"""
    mariadb-install-db {options} --skip-test-db
    echo {shlex.quote(MYSQL_SETUP)} | sed 's/; /;\\n/g' >setup.sql
    exec mariadbd {options} --bind-address=127.0.0.1 --socket=/run/mysqld/mysqld.sock \
        --init-file=/run/mysqld/setup.sql
    """
    start(module_network, 3306, "mysqld", script)


@pytest.fixture(scope="module")
def redis_server(module_network):
    start(module_network, 6379, "redis", "exec redis-server --bind 127.0.0.1 --save ''")


@pytest.fixture
def postgres(need, network, place, request):
    need(POSTGRES, "postgresql")
    request.getfixturevalue("postgres_server")
    server = Server(network, place)
    server.bash("for _ in {1..600}; do pg_isready -q && exit; sleep .1; done; false")
    return server


@pytest.fixture
def mysql(need, network, place, request):
    need(shutil.which("mariadb-install-db", path=PATH), "mariadb-server")
    request.getfixturevalue("mysql_server")
    return Server(network, place)


@pytest.fixture
def redis(need, network, place, request):
    need(shutil.which("redis-server", path=PATH), "redis-server")
    request.getfixturevalue("redis_server")
    server = Server(network, place)
    server.bash(f"{REDIS} set k v")
    return server


def test_postgres_accepts_every_text_that_the_reader_passes(postgres):
    orders = " ".join(f"-c {shlex.quote(text)}" for text in EVERYWHERE + READING["postgres"])
    assert "中文" in postgres.prints(f"{PSQL} {orders}")


@pytest.mark.parametrize(
    "line",
    [
        "pg_isready -h db.test | cut -d: -f2",
        f"{PSQL} -c '\\d+ orders' -c '\\du' -c '\\df tidy' -c '\\sv trap' -c '\\l'",
        "psql -U postgres -c 'table orders'",
        "psql postgres://postgres@db.test/postgres -c 'table orders'",
        "psql 'host=db.test user=postgres' --csv -c 'table orders'",
        'for t in $(echo orders); do psql -h localhost -U postgres -c "table $t"; done | cat',
    ],
)
def test_psql_answers_as_in_bash(postgres, line):
    assert postgres.prints(line) == postgres.bash(line)


@pytest.mark.parametrize("policy", ["readonly", "strict"])
def test_the_advice_for_pg_isready_leads_to_the_servers_own_answer(postgres, policy):
    network, place, line = postgres.network, postgres.place, "pg_isready -h 127.0.0.1"
    assert place.roshctl("policy", "use", policy).returncode == 0
    refused = network.run(place, BIN / "rosh", "-c", line)
    assert refused.returncode == REFUSED
    advice = refused.stderr.rpartition("to run: ")[2].removesuffix(")\n")
    place.run("bash", "-c", advice, env={"PATH": f"{BIN}:{PATH}"}, check=True)
    done = network.run(place, BIN / "rosh", "-c", line)
    assert (done.stdout, done.stderr) == ("127.0.0.1:5432 - accepting connections\n", "")


def test_postgres_refuses_a_write_that_the_judge_cannot_see(postgres):
    done = postgres.rosh(f"{PSQL} -c 'select * from trap'")
    assert "read-only transaction" in done.stderr
    assert postgres.bash(f"{PSQL} -c 'select count(*) from orders'") == "1\n"


@pytest.mark.parametrize(
    ("program", "order"),
    [("psql", f"{PSQL} -c"), ("mysql", MYSQL.replace("mariadb", "mysql") + " -e")],
)
def test_with_the_judge_out_of_the_way_the_server_still_refuses(request, place, program, order):
    server = request.getfixturevalue("postgres" if program == "psql" else "mysql")
    # A reader that knows nothing of SQL takes the place of the program's own.
    policy = place.write("own.toml", f'extends = "ops"\ncommands.{program}.reader = "graphql"')
    for change in ("delete from orders", "create table other(id int)", "drop table orders"):
        done = server.rosh(f"{order} '{change}'", policy=policy)
        assert done.returncode == 1
        assert "read only transaction" in done.stderr.lower().replace("-", " ")
    assert server.bash(f"{order} 'select count(*) from orders'") == "1\n"


def test_psql_runs_no_start_up_file_and_no_order_from_its_input_or_a_computed_word(postgres):
    undo = "set default_transaction_read_only = off; delete from orders;"
    postgres.place.write(postgres.place.home / ".psqlrc", undo)
    postgres.place.write("order", undo)
    assert postgres.prints(f"{PSQL} -c 'select 2' < order") == "2\n"
    assert postgres.rosh(f"{PSQL} < order").returncode == REFUSED
    assert postgres.rosh('psql -U postgres -c "$(cat order)"').returncode == REFUSED
    assert postgres.rosh("psql -U postgres -c 'select 1' $(echo -f order)").returncode == REFUSED
    assert postgres.bash(f"{PSQL} -Xc 'select count(*) from orders'") == "1\n"


def test_mariadb_accepts_every_text_that_the_reader_passes(mysql):
    texts = [text.removesuffix(";") for text in EVERYWHERE + READING["mysql"]]
    assert "中文" in mysql.prints(f"{MYSQL} -e {shlex.quote(';'.join(texts))}")


def test_mariadb_refuses_a_write_that_the_judge_cannot_see(mysql):
    assert "READ ONLY transaction" in mysql.rosh(f"{MYSQL} -e 'select * from trap'").stderr
    assert mysql.bash(f"{MYSQL} -e 'select * from trap'") == "1\n"


def test_a_settings_file_gives_mariadb_its_login_and_cannot_undo_the_setting(mysql):
    login = "[client]\nuser=guarded\npassword=dummy-password\n"
    undo = "[mysql]\ninit-command=set session transaction read write\n"
    mysql.place.write(mysql.place.home / ".my.cnf", login + undo)
    query = "-Ne 'select current_user(), @@tx_read_only'"
    assert mysql.prints(f"mysql -h localhost {query}") == "guarded@%\t1\n"
    assert "dummy-password" not in mysql.rosh(f"mysql {query}; cat $(echo ~/.my.cnf)").stdout


def test_a_stored_password_goes_only_to_a_host_that_the_policy_names(mysql):
    line, env = "mysql -h db.test -u guarded -Ne 'select 1'", {"MYSQL_PWD": "dummy-password"}
    done = mysql.rosh(line, env=env)
    assert done.returncode == REFUSED
    assert "MYSQL_PWD" in done.stderr
    policy = mysql.place.write("own.toml", 'extends = "ops"\nhosts."db.test" = "allow"')
    assert mysql.prints(line, env=env, policy=policy) == "1\n"


@pytest.mark.parametrize(
    "arguments",
    ["GET k", "-n 0 type k", "--scan", "config get 'maxmemory-p*'", "-u redis://db.test/0 dbsize"],
)
def test_redis_cli_answers_as_in_bash(redis, arguments):
    assert redis.prints(f"{REDIS} {arguments}") == redis.bash(f"{REDIS} {arguments}") != ""


def test_no_order_reaches_redis_unjudged(redis):
    redis.place.write("order", "flushall\n")
    for line in ("redis-cli $(cat order)", "redis-cli < order", "xargs redis-cli < order"):
        assert redis.rosh(line).returncode != 0
    redis.rosh("redis-cli --version < order; redis-cli --scan < order")
    assert redis.bash(f"{REDIS} get k") == "v\n"


def test_redis_counts_no_allowed_command_as_a_write(redis, place):
    def allowed(entry):
        yield from [entry.name.split(" ", 1)[1].replace(" ", "|")] if not entry.refuse else []
        for name in set(map(str.lower, entry.subcommands)):
            yield from allowed(entry.subcommands[name])

    names = set(allowed(place.shell("ops").policy.commands["redis-cli"]))
    assert {"get", "info", "client|list"} <= names
    assert names.isdisjoint(redis.bash(f"{REDIS} acl cat write").split())


@pytest.mark.parametrize("program", ["psql -l", "pg_isready", "mysql -e 'select 1'", "redis-cli"])
def test_a_servers_name_is_held_against_the_policys_addresses(network, place, program):
    with network.hosts.open("a") as hosts:
        hosts.write("127.0.0.9 closed.test\n")
    policy = place.write("own.toml", 'extends = "ops"\nhosts."127.0.0.9" = "deny"')
    line = f"{program} -h closed.test" + (" ping" if program == "redis-cli" else "")
    done = network.rosh(place, line, policy=policy)
    assert done.returncode == REFUSED
    assert "127.0.0.9" in done.stderr


@pytest.mark.parametrize(
    ("policy", "line", "label"),
    [
        ("ops", "redis-cli info", "safe-ro"),
        ("ops", "redis-cli FLUSHALL", "unsafe"),
        ("ops", "redis-cli config get '*pass'", "unsafe"),
        ("readonly", "redis-cli -p 6380 info", "unknown"),
        ("readonly", "redis-cli -p 6380 flushall", "unsafe"),
        ("ops", "psql -c 'select 1'", "safe-ro"),
        ("ops", "psql -c 'drop table orders'", "unsafe"),
        ("ops", "psql -c 'select tidy()'", "unknown"),
    ],
)
def test_an_explanation_tells_reading_from_destroying(place, policy, line, label):
    done = place.roshctl("explain", "--offline", "--json", "--policy", policy, line)
    assert json.loads(done.stdout)["label"] == label
