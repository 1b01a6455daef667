"""Which login a process belongs to, and where that login came from."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_UNSET = 0xFFFFFFFF


def login_uid() -> int | None:
    """The account that logged in. It outlasts `su` and `sudo`, and only root can change it."""
    return _from_kernel("loginuid")


def fields(inherited: Mapping[str, str]) -> dict[str, object]:
    """sshd sets SSH_CONNECTION last, over whatever the client or the account's files ask for."""
    address, port = None, None
    match inherited.get("SSH_CONNECTION", "").split():
        case [host, number, _, _] if number.isdecimal() and len(number) <= len("65535"):
            address, port = host, int(number)
    return {
        "loginuid": login_uid(),
        "session": _from_kernel("sessionid"),
        "client": address,
        "client_port": port,
    }


def _from_kernel(name: str) -> int | None:
    try:
        with open(f"/proc/self/{name}", "rb", buffering=0) as file:
            number = int(file.read(16))
    except OSError:  # the kernel was built without auditing
        return None
    return None if number == _UNSET else number
