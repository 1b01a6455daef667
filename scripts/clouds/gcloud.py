"""Writes the entry for gcloud from the command tree that the Google Cloud CLI ships for completion.

    python3 scripts/clouds/gcloud.py SDK_FOLDER

Read the difference before you commit it.
"""

import re
import runpy
import sys
from collections.abc import Iterator
from pathlib import Path

from entries import Command, Grammar, Guard, write

# A name alone proves nothing, so read through a group's commands before you add it.
GROUPS = """
alloydb app artifacts asset bigtable billing builds certificate-manager composer compute container
dataflow dataproc deploy dns eventarc filestore firestore functions iam kms logging memcache
monitoring org-policies organizations projects pubsub recommender redis resource-manager run
scheduler secrets services spanner sql storage tasks workflows
"""
READS = re.compile(
    r"(list|describe)(-.*)?|read|log|search-all-.*|(get|tail)-serial-port-output"
    r"|get-(ancestors|effective-firewalls|health|iam-policy|named-ports|nat-mapping-info"
    r"|server-config|status|upgrade-info)"
)
# The tree does not say what a command prints.
SECRETS = re.compile(
    r"secrets versions access|services api-keys get-key-string|redis instances get-auth-string"
    r"|(composer environments user-workloads-secrets|iam oauth-clients credentials) (list|describe)"
)
# These read a local file, or may switch on the API that they need.
SKIPPED = re.compile(r"dns record-sets transaction .*|container (ai|binauthz|fleet|hub) .*")

GRAMMAR = Grammar(
    "gcloud",
    # A resource's full name holds its location, which can become part of the server's name.
    Guard(
        "can pick another server, or is an option",
        ("--*", "http*://*", "file://*", "*projects/*locations/*", "*projects/*regions/*"),
    ),
    left_out=re.compile(r"--(.*-file|decryption-keys|less)"),
    hostnames=re.compile(r"--(.*-)?(region|location|zone)s?"),
    positional=True,
)


def commands(words: tuple[str, ...], node: dict, inherited: dict[str, bool]) -> Iterator[Command]:
    options = inherited | {name: kind != "bool" for name, kind in node["flags"].items()}
    for word, inner in node["commands"].items():
        yield from commands((*words, word), inner, options)
    name = " ".join(words)
    secret = bool(SECRETS.fullmatch(name))
    if (
        not node["commands"]
        and not SKIPPED.fullmatch(name)
        and (secret or READS.fullmatch(words[-1]))
    ):
        yield Command(words, options, secret)


sdk = Path(sys.argv[1])
tree = runpy.run_path(str(sdk / "data/cli/gcloud_completions.py"))["STATIC_COMPLETION_CLI_TREE"]
found = [each for name in GROUPS.split() for each in commands((name,), tree["commands"][name], {})]
write(GRAMMAR, (sdk / "VERSION").read_text().strip(), found)
