"""Handing a client's own refusals to the rosh that runs a line, as a file for `--tighten`."""

import hashlib
import json
import os
from collections.abc import Mapping

from rosh.base import settings_file
from rosh.base.files import make_private
from rosh.clients import handed_rules
from rosh.policy.importers.conversion import Conversion, verdict_of
from rosh.policy.model import Table


def write(
    conversion: Conversion, environment: Mapping[str, str], approved: bool = False
) -> str | None:
    """The file, if there are rules. It is named by its content, so sessions never clash.

    For a line that a person has `approved`, only the denials are left.
    """
    table: Table = {"rules": conversion.sections["rules"], "paths": conversion.sections["paths"]}
    if approved:
        for name, rules in table.items():
            table[name] = {p: "allow" if verdict_of(r) == "ask" else r for p, r in rules.items()}
    if not any(table.values()):
        return None
    digest = hashlib.sha256(json.dumps(table).encode()).hexdigest()[:16]
    folder = handed_rules(environment)
    if not os.path.exists(path := f"{folder}/{digest}.toml"):
        from rosh.policy.editing import as_toml

        make_private(folder, levels=5)
        settings_file.write(path, as_toml(table), 0o600)
    return path
