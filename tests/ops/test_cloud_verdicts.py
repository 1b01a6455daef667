"""Lines that are only judged. Each entry's own examples are run by `roshctl policy test`."""

import json

import pytest

CREDENTIAL_ADDRESSES = [
    "169.254.169.254",
    "[fd00:ec2::254]",
    "[fd00:ec2::23]",
    "[fd20:ce::254]",
    "[fd00:c1::a9fe:a9fe]",
]


def verdicts(place, policy, lines):
    batch = "".join(json.dumps({"command": line}) + "\n" for line in lines)
    done = place.roshctl("check", "--batch", "--policy", policy, input=batch)
    return [json.loads(row)["verdict"] for row in done.stdout.splitlines()]


@pytest.mark.parametrize("bases", [["dev"], ["dev", "ops"], ["ops", "dev"]])
def test_the_addresses_of_a_clouds_credentials_are_denied(place, bases):
    policy = place.write("own.toml", f"extends = {json.dumps(bases)}")
    lines = [f"curl 'http://{host}/'" for host in (*CREDENTIAL_ADDRESSES, "192.0.2.1")]
    assert verdicts(place, policy, lines) == ["deny"] * len(CREDENTIAL_ADDRESSES) + ["allow"]


def test_an_opt_in_file_allows_its_own_program_and_no_other(place):
    lines = ["aws s3 ls", "helm list", "gcloud projects list", "az vm list"]
    assert verdicts(place, "helm", lines) == ["ask", "allow", "ask", "ask"]
    assert verdicts(place, "readonly", lines) == ["ask"] * 4


def test_a_generated_entry_is_read_only_for_a_line_that_names_its_program(place):
    def cached_bytes():
        return sum(file.stat().st_size for file in place.top.glob("cache_home/rosh/policy/*"))

    assert verdicts(place, "ops", ["ls"]) == ["allow"]
    without = cached_bytes()
    assert verdicts(place, "ops", ["aws s3 ls"]) == ["allow"]
    assert without < 100_000 < cached_bytes() - without


def test_a_rule_finds_a_generated_operation_behind_global_options(place):
    policy = place.write("own.toml", 'extends = "ops"\nrules."aws dynamodb scan *" = "deny"')
    lines = [f"aws --region eu-west-1 dynamodb {name} --table-name t" for name in ("scan", "query")]
    assert verdicts(place, policy, lines) == ["deny", "allow"]
