"""Check what `--ray` was given. Ray itself retries a wrong address for minutes.

The command must run on a node. A machine can join without offering to work, with
`ray start --num-cpus 0 --num-gpus 0`.
"""

import os
import re
import socket

from tooltrust.core.errors import InputError, ModelError

LOCAL = "local"
AUTO = "auto"
SECONDS = 10

_HOST_AND_PORT = re.compile(r"([\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})", re.ASCII)
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_HTTP2_SETTINGS = b"\x04"


def check_form(address: str) -> None:
    if address not in (LOCAL, AUTO):
        _split(address)


def check_answers(address: str) -> None:
    """A head speaks gRPC, which tells its port from the dashboard's."""
    try:
        with socket.create_connection(_split(address), SECONDS) as head:
            if os.environ.get("RAY_USE_TLS", "0").lower() in ("1", "true"):
                return
            head.sendall(_HTTP2_GREETING)
            if head.recv(4, socket.MSG_WAITALL)[3:] == _HTTP2_SETTINGS:
                return
            cause = "another kind of server does"
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or str(error)
    raise ModelError(
        f"No Ray cluster answers at {address} ({cause}). Give the address that"
        " `ray start --head` printed, or use --ray local."
    )


def _split(address: str) -> tuple[str, int]:
    match = _HOST_AND_PORT.fullmatch(address)
    if not match or not 0 < int(match[2]) < 65536:
        # The value is not shown: a URL can hold a password.
        raise InputError(
            "--ray takes local, auto, or the head's HOST:PORT, as in --ray 10.0.0.5:6379. Run the"
            " command on a node of the cluster; ray:// and http:// addresses do not work."
        )
    return match[1].strip("[]"), int(match[2])
