"""Texts of SQL, and whether they only read. tests/ops/test_databases.py has the real servers."""

import sys

import pytest

from rosh.judge.programs import sql
from rosh.judge.programs.objection import Objection

EVERYWHERE = [
    "select 1",
    "SELECT count(*), max(id) FROM orders WHERE id IN (1, 2) GROUP BY note HAVING (count(*) > 1);",
    "select 'it''s; delete from orders', 'pg_sleep(1)' -- a comment\n from orders",
    "select /* a comment */ id from orders where note like 'a\\_%' order by (id) limit 5",
    "with recursive n(i) as (select 1 union all select i + 1 from n where i < 5) select * from n",
    "select id, row_number() over (order by id), coalesce(note, 'none') from orders",
    "select cast(id as decimal(10, 2)) from orders o join orders p using (id); select 2",
    "explain select * from orders where not exists (select 1 from orders)",
    "select '中文' as 名字",
]
READING = {
    "postgres": [
        "begin read only; set local statement_timeout = '5s'; select 1::float(4); commit",
        "SET LOCAL lock_timeout TO 100; select 1",
        "select pid, now() - query_start, left(query, 50) from pg_stat_activity a"
        " where a.state <> 'idle' and now() - query_start > interval '5 minutes'",
        "select pg_size_pretty(pg_total_relation_size('orders'::regclass))",
        "select pg_catalog.now(), extract(epoch from now())::numeric(20, 2), '{}'::jsonb ->> 'a'",
        "select count(*) filter (where granted), pg_blocking_pids(pid) from pg_locks group by pid",
        "select * from generate_series(1, 3) as t(n) where n = any (array[1, 2])",
        "select percentile_cont(0.5) within group (order by id) from orders",
        "select pg_is_in_recovery(), pg_wal_lsn_diff(pg_current_wal_lsn(), '0/0')",
        "select c.relname from pg_catalog.pg_class c where relname ~ '^\\w+$' limit 1",
        "explain (analyze, buffers, format json) select * from orders",
        "explain analyze verbose select 1",
        "table orders",
        "values (1), (2)",
        "show all",
    ],
    "mysql": [
        "status",
        "start transaction read only; select 1; rollback",
        "show full processlist",
        "show engine innodb status\\G",
        "show global status like 'Threads%'; show variables where variable_name in ('port')",
        "show create table `orders`",
        "show table status",
        "use shop; describe orders",
        'select user, host, time from information_schema.processlist where command != "Sleep"',
        "select @@version, if(1, date_sub(now(), interval 1 day), 0), group_concat(id) from orders",
        "explain format=json select * from orders",
    ],
    "sqlite": [
        "pragma table_info(orders)",
        "pragma main.user_version",
        "explain query plan select [id], `note` from orders",
        "select strftime('%Y', 'now'), value from json_each('[1]')",
    ],
}

NOWHERE = [
    "delete from orders",
    "select 1; update orders set id = 2",
    "select 1;; drop table orders",
    "with d as (delete from orders returning *) select * from d",
    "with n as (select 1) insert into orders select * from n",
    "with n as (select 1) delete from orders",
    "explain analyze delete from orders",
    "explain explain select 1",
    "explain",
    "select * into copy from orders",
    "select 1into copy",
    "select 1e1into copy",
    "select 1.into copy",
    "select * from orders for update",
    "begin; select 1",
    "set transaction read write",
    "start transaction read write",
    "begin read only, read write",
    "commit prepared 'x'",
    "set statement_timeout = 1",
    "set local transaction_read_only = off",
    "set local statement_timeout = 1, transaction_read_only = 0",
    "status 'x'",
    "call tidy()",
    "select tidy()",
    "select tidy /* a comment */ (1)",
    'select "tidy"(1)',
    "select shop.lower('a')",
    "select * from tidy(id)",
    "select 'a\\'; delete from orders; -- '",
    "select '\\'' , '; delete from orders; -- '",
    "select 'a\\\\'",
    "select 'open",
    "select 1 /* /* */ ' */ ; delete from orders -- '",
    "select 1 -- a\r; delete from orders",
    "select 1 --1; delete from orders",
    "select $$;$$",
    "select {# a #} 1",
    "select from where",
    "select " + "(" * 5000 + "1" + ")" * 5000,
]
REFUSED = {
    "postgres": [
        "select pg_terminate_backend(1)",
        "select PG_CATALOG . pg_cancel_backend (1)",
        "select (pid).pg_terminate_backend from pg_stat_activity",
        'select p."pg_terminate_backend" from unnest(array[1]) p',
        "select (1).pg_function_of_a_later_version",
        "select ('s'::regclass).nextval",
        "select set_config('transaction_read_only', 'off', false)",
        "select pg_read_file('/etc/passwd')",
        "select lo_import('/etc/passwd')",
        "select dblink_exec('delete from orders')",
        "select query_to_xml('select 1', true, true, '')",
        "select table_to_xml('pg_authid', true, true, '')",
        "select pg_sleep(1), txid_current()",
        "select * from pg_authid",
        'select * from pg_catalog."pg_shadow"',
        "table PG_SHADOW",
        "select * from U&\"pg_!0061uthid\" uescape '!'",
        "explain (analyze) update orders set id = 1",
        "copy orders to program 'id'",
        "do 'begin end'",
        "analyze orders",
    ],
    "mysql": [
        "select 1 /*!, sleep(1) */",
        "select 1 /*M! into outfile a */",
        "select /*+ set_var(a=1) */ 1",
        "select 1 # '\n; delete from orders; -- '",
        "select 1 \\! id",
        "select 1\\G system id",
        "source orders.sql",
        "delimiter x",
        "use shop\nsystem id",
        "select 1 into outfile 'out.txt'",
        "select load_file('/etc/passwd')",
        "select get_lock('a', 1)",
        "select next value for s",
        "select s.nextval",
        "select * from orders lock in share mode",
        'select "a\\"; delete from orders; -- "',
        "select * from mysql.user",
        "select * from `mysql` . `global_priv`",
        'select * from mysql."user"',
        "use mysql; select * from user",
        "select * from (table user) u",
        "show grants",
        "show create user root",
        "show tables where sleep(1)",
        "show tables where (select password from mysql.user limit 1) > 'a'",
        "analyze table orders",
        "kill 1",
    ],
    "sqlite": [
        "attach 'other.db' as other",
        "vacuum into 'copy.db'",
        "pragma user_version = 1",
        "pragma user_version(1)",
        "pragma wal_checkpoint",
        "select readfile('.env')",
        "select load_extension('./code.so')",
        "select * from fsdir('.')",
        "select $a(');delete/**/from/**/orders;--')",
    ],
}


def cases(common, own):
    return [
        pytest.param(dialect, text, id=f"{dialect}: {text[:60]}")
        for dialect, texts in own.items()
        for text in (*common, *texts)
    ]


@pytest.mark.parametrize(("dialect", "text"), cases(EVERYWHERE, READING))
def test_a_reading_text_passes(dialect, text):
    assert sql.check(text, dialect) is None


@pytest.mark.parametrize(("dialect", "text"), cases(NOWHERE, REFUSED))
def test_any_other_text_meets_an_objection(dialect, text):
    with pytest.raises(Objection):
        sql.check(text, dialect)


def test_a_table_called_user_passes_in_another_schema():
    assert sql.check("select * from shop.user", "mysql") is None


@pytest.mark.parametrize(("order", "loaded"), [("\\dt", False), ("select 1", True)])
def test_the_parser_is_loaded_only_for_a_query(place, order, loaded):
    script = (
        "import os, sys\n"
        "from rosh.core import context, decide\n"
        "found = context.load_context(os.environ, os.getcwd(), 'ops')\n"
        "assert decide.decide(sys.argv[1], found).judgement.verdict == 'allow'\n"
        "print('sqlglot' in sys.modules)"
    )
    done = place.run(sys.executable, "-c", script, f"psql -c '{order}'")
    assert done.stdout == f"{loaded}\n", done.stderr
