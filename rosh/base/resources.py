"""Where the files that ship with rosh are."""

import os

PACKAGE = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
_ABOVE = os.path.dirname(PACKAGE)
# A checkout keeps `policies` beside the package. An installed copy keeps it inside, since a folder
# of that name in site-packages would be another package's.
_CHECKOUT = os.path.exists(f"{_ABOVE}/bin/roshctl") and os.path.isdir(f"{_ABOVE}/policies")

POLICIES = f"{_ABOVE if _CHECKOUT else PACKAGE}/policies"
SCHEMAS = f"{PACKAGE}/schemas"
