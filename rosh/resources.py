"""Where the files that ship with rosh are."""

import os

_PACKAGE = os.path.dirname(os.path.realpath(__file__))
_ABOVE = os.path.dirname(_PACKAGE)
# Above an installed package is site-packages, where `policies` would be someone else's.
_CHECKOUT = os.path.exists(f"{_ABOVE}/bin/roshctl") and os.path.isdir(f"{_ABOVE}/policies")

POLICIES = f"{_ABOVE if _CHECKOUT else _PACKAGE}/policies"
SCHEMAS = f"{_PACKAGE}/schemas"
