"""Which files and variables the shipped policy takes for secrets."""

import pytest

RANDOM = "q7Zk2Lw9Xr4Tb8Nv1Hc6Jm3Ps5Df0GyAe"
SECRET_FILES = """
.env .env.local .env.production .env-prod .env_old prod.env .dev.vars .dev.vars.staging .envrc
.streamlit/secrets.toml terraform.tfstate.backup client_secret_1.json tls.key release.jks
prod.env.old prod.env.orig prod.env~ .prod.env.swp tls.key.bak wp-config.php.bak
~/.bash_history ~/.zsh_history ~/.psql_history ~/.local/share/fish/fish_history ~/.claude.json
~/.config/github-copilot/apps.json ~/.cargo/credentials.toml ~/.ssh/config.example
"""
ORDINARY_FILES = """
.env.example .env.local.example .env.example.local .env.production.sample .env-example .env_sample
.env.template .env.dist .env.tpl example.env prod.example.env .dev.vars.example .envrc.sample
env.py environment.yml src/history.py keyboard.js vite.env.d.ts ~/.ssh/id_ed25519.pub
"""


def test_secret_files_are_told_from_templates_and_ordinary_ones(place):
    shell = place.shell()
    refused = {
        name
        for name in (SECRET_FILES + ORDINARY_FILES).split()
        if any(reason.code == "secret" for reason in shell.check(f"cat {name}").refusals)
    }
    assert refused == set(SECRET_FILES.split())


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, "short") for name in ("API_KEY2", "DBPASS", "JWT", "my_token", "SMTP_PW")),
        ("REPO", "https://abc123@example.test/r"),
        ("CACHE", "redis://:abc@example.test"),
        ("URLS", "http://example.test/a,amqp://me:p@ss@example.test"),
        ("JDBC", "jdbc:postgresql://h/db?user=u&password=abc"),
        ("SEARCH", "https://example.test/?sortkey=&apikey=abc"),
        ("STORE", "Server=h;Uid=u;Pwd=abc;"),
        ("SOURCE", "me:abc@tcp(h:3306)/db"),
        ("OPTIONS", "-Ddb.password=abc"),
        ("HEADER", "Bearer abcdefghijklmnop"),
        ("FORGE", "ghp_" + "a" * 30),
        ("IDENTITY", "-----BEGIN OPENSSH PRIVATE KEY-----"),
        ("SEED", RANDOM),
    ],
)
def test_a_variable_is_hidden_for_its_name_or_its_value(place, name, value):
    assert name not in place.shell(**{name: value}).context.environment


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("KEYMAP", "us"),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("COMMIT", "f32c22b" * 6),
        ("REMOTE", "ssh://git@example.test/r"),
        ("PAGE", "https://example.test/@someone?tab=posts"),
        ("EMAIL", "someone@example.test"),
        ("SORTING", "--key=2"),
        ("JAVA_HOME", f"/opt/{RANDOM}"),
        ("BRANCH", "feature/ABC-1234-make-the-Parser-faster-2"),
        ("LS_COLORS", "rs=0:di=01;34:*.tar=01;31"),
    ],
)
def test_an_ordinary_variable_is_kept(place, name, value):
    assert place.shell(**{name: value}).context.environment[name] == value
