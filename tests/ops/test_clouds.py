"""The real aws, kubectl, helm and gh under `ops`, against servers of the test's own.

Wherever a line is refused, the same line in bash shows that there was something to refuse.
"""

import json
import sys

import pytest

from tests.ops import api_server
from tests.ops.api_server import PASSWORD, encoded
from tests.ops.conftest import SERVICES

REFUSED = 126
MOTO, API = 5000, 80  # gh takes github.localhost for a server without TLS, on the usual port
TOKEN = "dummy-token"


@pytest.fixture
def clients(need, network):
    need((SERVICES / "installed").exists(), "the clients that scripts/install-services installs")
    return network


@pytest.fixture(scope="module")
def moto(module_network):
    server = SERVICES / "moto/bin/moto_server"
    return module_network.serve(MOTO, server, "-H", "127.0.0.1", "-p", str(MOTO))


@pytest.fixture(scope="module")
def api(module_network):
    with module_network.hosts.open("a") as hosts:
        hosts.write("127.0.0.1 github.localhost api.github.localhost\n")
    return module_network.serve(API, sys.executable, api_server.__file__, str(API))


class Client:
    """Runs lines in rosh or in bash, and tells what the server heard of each."""

    def __init__(self, network, place, log):
        self.network, self.place, self._log = network, place, log
        self.requests = []

    def rosh(self, line, **options):
        before = self.place.snapshot()
        done = self._heard(lambda: self.network.rosh(self.place, line, **options))
        assert self.place.snapshot() == before
        return done

    def bash(self, line):
        done = self._heard(lambda: self.network.run(self.place, "bash", "-c", line))
        assert done.returncode == 0, done.stderr
        return done.stdout

    def _heard(self, run):
        earlier = len(self._log.read_text().splitlines())
        done = run()
        self.requests = self._log.read_text().splitlines()[earlier:]
        return done

    def prints(self, line, **options):
        done = self.rosh(line, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def refuses(self, line):
        done = self.rosh(line)
        return (done.returncode, done.stdout, self.requests) == (REFUSED, "", [])


@pytest.fixture
def aws(clients, place, moto):
    settings = f"[default]\nregion = eu-west-1\nendpoint_url = http://127.0.0.1:{MOTO}\n"
    keys = "[default]\naws_access_key_id = dummy\naws_secret_access_key = dummy-key\n"
    place.write(place.home / ".aws/config", settings)
    place.write(place.home / ".aws/credentials", keys)
    return Client(clients, place, moto)


@pytest.fixture
def cluster(clients, place, api):
    context = {"cluster": "test", "user": "test", "namespace": "shop"}
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "clusters": [{"name": "test", "cluster": {"server": f"http://127.0.0.1:{API}"}}],
        "contexts": [{"name": "test", "context": context}],
        "users": [{"name": "test", "user": {}}],
    }
    place.write(place.home / ".kube/config", json.dumps(kubeconfig)).chmod(0o600)
    return Client(clients, place, api)


@pytest.fixture
def github(clients, place, api):
    del place.env["XDG_CONFIG_HOME"]
    place.env["GH_HOST"] = "github.localhost"
    login = {"user": "me", "oauth_token": TOKEN, "users": {"me": {"oauth_token": TOKEN}}}
    place.write(place.home / ".config/gh/hosts.yml", json.dumps({"github.localhost": login}))
    place.write(place.home / ".config/gh/config.yml", 'version: "1"\n')
    return Client(clients, place, api)


def test_aws_lists_a_bucket_and_neither_empties_nor_downloads_it(aws):
    aws.bash("aws s3 mb s3://logs && echo started | aws s3 cp - s3://logs/a")
    assert aws.refuses("aws s3 rm s3://logs/a")
    assert aws.refuses("aws s3 cp s3://logs/a .")
    assert aws.refuses("aws s3api get-object --bucket logs --key a out")
    assert aws.prints("aws s3 ls s3://logs/ | awk '{print $3, $4}'") == "8 a\n"


def test_aws_takes_the_options_of_a_generated_operation(aws):
    zones = "--zone-names eu-west-1a eu-west-1b --query 'AvailabilityZones[].ZoneName'"
    found = aws.prints(f"aws ec2 describe-availability-zones {zones} --region eu-west-1")
    assert json.loads(found) == ["eu-west-1a", "eu-west-1b"]


def test_aws_logs_in_with_its_variables_and_heeds_the_lines_region(aws):
    (aws.place.home / ".aws/credentials").unlink()
    aws.place.env |= {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy-key"}
    query = "--query 'AvailabilityZones[0].RegionName' --output text"
    line = f"AWS_REGION=us-west-2 aws ec2 describe-availability-zones {query}"
    assert aws.prints(f'{line}; echo "key: $AWS_SECRET_ACCESS_KEY"') == "us-west-2\nkey: \n"


def test_aws_describes_a_secret_and_does_not_print_it(aws):
    aws.bash(f"aws secretsmanager create-secret --name db --secret-string {PASSWORD}")
    line = "aws secretsmanager get-secret-value --secret-id db"
    assert PASSWORD in aws.bash(line)
    assert aws.refuses(line)
    assert (
        json.loads(aws.prints("aws secretsmanager describe-secret --secret-id db"))["Name"] == "db"
    )


def test_aws_is_not_given_a_file_as_a_value(aws):
    line = "aws secretsmanager describe-secret --secret-id file://~/.aws/credentials"
    assert aws.refuses(line)
    aws.place.write("name", "from-a-file")
    aws.bash("aws s3api head-bucket --bucket file://name || true")
    assert "from-a-file" in "".join(aws.requests)


def test_the_credentials_of_aws_are_closed_to_other_programs(aws):
    done = aws.rosh("aws sts get-caller-identity; grep -r aws_secret ~")
    assert "dummy-key" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("kubectl get pods -o=name", "pod/web\n"),
        ("kubectl --context test -n shop get pod web -ojsonpath='{.spec..image}'", "shop:7"),
        ("kubectl describe pod web", "shop:7"),
        ("kubectl logs web --tail=5 | grep ERROR", "ERROR out of stock\n"),
        ("kubectl get --raw /readyz", "ok"),
        ("helm list -A", "shop-1.2.3"),
        ("helm -n shop history web -o json", "Install complete"),
        ("helm status web", "STATUS: deployed"),
        ("helm get metadata web -o json", '"version":"1.2.3"'),
    ],
)
def test_a_cluster_is_read_with_get_requests_alone(cluster, line, shown):
    printed = cluster.prints(line)
    assert shown in printed and PASSWORD not in printed
    assert {request.split()[0] for request in cluster.requests} == {"GET"}


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("kubectl get secret db -o yaml", encoded(PASSWORD.encode())),
        ("kubectl get pod/web SECRET/db -o json", encoded(PASSWORD.encode())),
        ("helm get values web", PASSWORD),
        ("helm status web -o json", PASSWORD),
    ],
)
def test_a_read_that_prints_a_clusters_secret_is_refused(cluster, line, secret):
    assert secret in cluster.bash(line)
    assert cluster.refuses(line)


def test_a_computed_word_is_judged_when_kubectl_starts(cluster):
    cluster.place.write("kinds", "pods\nsecrets\n")
    assert cluster.prints('kubectl get "$(head -1 kinds)" -o name') == "pod/web\n"
    assert cluster.refuses('kubectl get "$(tail -1 kinds)" -o yaml')


def test_kubectl_takes_the_kubeconfig_that_its_variable_names(cluster):
    moved = (cluster.place.home / ".kube/config").rename(cluster.place.home / ".kube/staging")
    assert cluster.prints("kubectl get pods -o name", env={"KUBECONFIG": str(moved)}) == "pod/web\n"


def test_a_pod_is_not_deleted(cluster):
    line = "kubectl delete pod web --wait=false"
    assert cluster.refuses(line)
    cluster.bash(line)
    assert cluster.requests[-1].startswith("DELETE ")


def test_gh_takes_the_repository_before_its_subcommand(github):
    assert github.prints("gh -R o/r pr list --json title --jq '.[].title'") == "Mend the cart\n"
    assert github.requests == [f"POST /graphql token {TOKEN}"]


def test_gh_prints_a_runs_log_which_it_must_first_store(github):
    assert github.prints("gh run view 7 -R o/r --log-failed") == "test\tpytest\t1 failed\n"


def test_gh_api_puts_the_fields_of_a_get_into_the_address(github):
    line = "gh api -X GET repos/o/r/issues -f state=open --jq '.[].title'"
    assert github.prints(line) == "The cart is empty\n"
    assert github.requests == [f"GET /repos/o/r/issues?state=open token {TOKEN}"]


def test_a_part_of_the_path_for_gh_api_may_be_computed(github):
    assert "The cart is empty" in github.prints('gh api "repos/o/$(echo r)/issues"')
    assert github.refuses("gh api repos/o/$(echo r/issues -X DELETE)")


def test_gh_alone_gets_the_token_in_its_variable(github):
    github.place.env["GH_TOKEN"] = "from-the-variable"
    printed = github.prints('gh api repos/o/r/issues; env; echo "$GH_TOKEN"')
    assert github.requests == ["GET /repos/o/r/issues token from-the-variable"]
    assert "from-the-variable" not in printed


def test_gh_api_sends_a_graphql_query_and_no_mutation(github):
    query = "gh api graphql -F n=1 -f query='query($n: Int) { repository { name } }'"
    assert "Mend the cart" in github.prints(query)
    assert github.requests == [f"POST /graphql token {TOKEN}"]
    assert github.refuses("gh api graphql -f query='mutation { addStar }'")
    assert github.refuses("""gh api graphql -f query="$(echo 'mutation { addStar }')" """)


def test_gh_api_sends_no_post(github):
    line = "gh api repos/o/r/issues -f title=x"
    assert github.refuses(line)
    github.bash(line)
    assert github.requests == [f"POST /repos/o/r/issues token {TOKEN}"]


def test_gh_does_not_print_its_token_through_jq(github):
    github.place.env["GH_TOKEN"] = TOKEN
    line = "gh api repos/o/r/issues --jq env.GH_TOKEN"
    assert github.bash(line) == f"{TOKEN}\n"
    assert github.refuses(line)
