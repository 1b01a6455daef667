import pytest
from hypothesis import given
from hypothesis import strategies as st

from rosh.audit.masking import mask

TAIL = "a1B2c3D4" * 5  # long enough for any token, and nobody's


@pytest.mark.parametrize(
    ("line", "masked"),
    [
        ("API_TOKEN=abc make", "API_TOKEN=*** make"),
        ("export DB_PASSWORD='a b;c'; ls", "export DB_PASSWORD='***'; ls"),
        ('PGPASSWORD="a b" psql', 'PGPASSWORD="***" psql'),
        (r'PGPASSWORD="a\"b" psql', 'PGPASSWORD="***" psql'),
        (r"PGPASSWORD=a\&b psql", "PGPASSWORD=*** psql"),
        ("PGPASSWORD='$a1' psql", "PGPASSWORD='***' psql"),
        ("OURS_X=abc ls", "OURS_X=*** ls"),
        ("STRIPE_KEY=abc ls", "STRIPE_KEY=*** ls"),
        ("tool --password=abc x", "tool --password=*** x"),
        ("tool --api-key abc x", "tool --api-key *** x"),
        ("tool --api-key  'a b' x", "tool --api-key  '***' x"),
        ("git clone https://me:p%40ss@host/x", "git clone https://me:***@host/x"),
        ("psql 'postgres://me:a$b@host/x'", "psql 'postgres://me:***@host/x'"),
        (
            "curl 'https://h/?a=1&access_token=abc&b=2'",
            "curl 'https://h/?a=1&access_token=***&b=2'",
        ),
        ("curl -H 'Authorization: Basic YTpi' h", "curl -H 'Authorization: ***' h"),
        ('curl -H "X-Api-Key: abc" h', 'curl -H "X-Api-Key: ***" h'),
        ("curl -H 'Cookie: a=1; b=2' h", "curl -H 'Cookie: ***' h"),
        ("""curl -d '{"password": "a b"}' h""", """curl -d '{"password": "***"}' h"""),
        (r'curl -d "{\"token\":\"abc\"}" h', r'curl -d "{\"token\":\"***\"}" h'),
        ("curl -su me:abc h", "curl -su me:*** h"),
        ("mysql -u root -pabc db", "mysql -u root -p*** db"),
        ("sshpass -p 'a b' ssh -p 22 h", "sshpass -p *** ssh -p 22 h"),
        ("docker login -u me -p abc", "docker login -u me -p ***"),
        ("redis-cli -a abc ping", "redis-cli -a *** ping"),
        ("redis-cli AUTH abc | head", "redis-cli AUTH *** | head"),
        ("redis-cli -p 1 auth me abc", "redis-cli -p 1 auth me ***"),
        ("redis-cli config set requirepass abc", "redis-cli config set requirepass ***"),
        ("psql -c \"alter role me password 'a b'\"", "psql -c \"alter role me password '***'\""),
        ("CREATE USER me IDENTIFIED BY 'abc'", "CREATE USER me IDENTIFIED BY '***'"),
        (
            "aws configure set aws_secret_access_key abc",
            "aws configure set aws_secret_access_key ***",
        ),
        ("cat <<E\n  password: abc\nE", "cat <<E\n  password: ***\nE"),
        ("cat <<E\nit's\nTOKEN='abc'\nE", "cat <<E\nit's\nTOKEN='***'\nE"),
        (f"echo ghp_{TAIL} sk-{TAIL} xoxb-{TAIL}", "echo ghp_*** sk-*** xoxb-***"),
        ("echo AKIA" + "A" * 16, "echo AKIA***"),
        (f"echo eyJ{TAIL}.{TAIL}.{TAIL}", "echo eyJ***"),
        (f"echo 'PRIVATE KEY-----\n{TAIL}\n-----END'", "echo 'PRIVATE KEY-----***-----END'"),
        (
            f"echo 'PRIVATE KEY-----\\n{TAIL}\\nab==\\n-----END'",
            "echo 'PRIVATE KEY-----***-----END'",
        ),
        ('X="postgres://me:a&b;c@h" ls', 'X="postgres://me:***@h" ls'),
        (f"git clone https://{TAIL}@host/x", "git clone https://***@host/x"),
        (
            f"curl 'https://h/?key={TAIL}&X-Signature={TAIL}'",
            "curl 'https://h/?key=***&X-Signature=***'",
        ),
        (
            f"curl https://hooks.slack.com/services/T/B/{TAIL}",
            "curl https://hooks.slack.com/services/***",
        ),
        ("unzip -P 'a;b' x.zip", "unzip -P *** x.zip"),
        ("echo a-value-from-outside", "echo ***"),
    ],
)
def test_a_secret_is_masked(line, masked):
    assert mask(line, ["OURS_*"], {"OURS_A": "a-value-from-outside"}) == masked


@pytest.mark.parametrize(
    "line",
    [
        "grep -rn token src",
        "grep -n 'password=' app.py; rm 'x'",
        'grep "token: " a; rm "b"',
        "sort --key=2 data",
        "TOKEN=$(rm -rf x) ls",
        'TOKEN="`rm x`" ls',
        'TOKEN="$OTHER" ls',
        "TOKEN= rm x",
        "TOKEN='' rm x",
        "PWD=/x mkdir -p task-list-of-the-long-week",
        "tool --no-password --force",
        "tool --token; rm x",
        "echo http://a:b;reboot;@",
        "# PRIVATE KEY-----\nrm /home/somebody/important\nls",
        "curl 'https://h/?key=name' | gzip -9",
        "[ $token == x ]",
        "echo PASS: all",
        "python3 -c 'token = os.system(x)'",
        "git clone ssh://git@host:22/x /home/somebody",
    ],
)
def test_masking_hides_no_command_and_no_ordinary_word(line):
    assert mask(line, ["OURS_*"], {"HOME": "/home/somebody"}) == line


@given(st.lists(st.sampled_from([*"'\"\\ =:$\n;x", "token", " --", "cookie", "://", "@"])))
def test_any_text_can_be_masked_and_keeps_its_rows(pieces):
    text = "".join(pieces)
    assert mask(text, (), {}).count("\n") == text.count("\n")
