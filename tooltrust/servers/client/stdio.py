"""The transport for a server that runs as a child process.

The SDK's own transport leaves grandchildren running when the server itself exits in time, reads
lines of any length, and does not tell the exit code.
"""

import json
import os
import re
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.client.stdio import get_default_environment
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from tooltrust.core.files.limits import TOO_DEEP
from tooltrust.servers.client.endpoints import Command, ServerError
from tooltrust.servers.client.limits import MAX_BYTES, TOO_LARGE

_GRACE = 0.5  # seconds to leave after stdin closes, and again after SIGTERM
_TAIL = 2**16
_PIPE_ERRORS = (OSError, anyio.BrokenResourceError, anyio.ClosedResourceError)
# What npx, uvx and docker need to work behind a proxy or a mirror.
_PASSED_ON = re.compile(
    r"(https?|all|no)_proxy|ssl_cert_(file|dir)|node_extra_ca_certs|requests_ca_bundle|lang|lc_all"
    r"|tmpdir|xdg_\w+|docker_host|npm_config_registry|(pip|uv)_index_url|uv_default_index",
    re.I,
)


class Child:
    """Runs a command, and keeps what would explain its failure.

    Its whole process group is ended afterwards. A process that leaves the group, or a container
    that ignores its closed stdin, is out of reach.
    """

    def __init__(self, command: Command) -> None:
        self._command = command
        self.stderr = b""
        self.stray = b""  # what stdout held besides messages
        self.exit_code: int | None = None
        self.overflowed = False
        self.process: Any = None

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[tuple[Any, Any]]:
        with anyio.CancelScope(shield=True):  # a process that has started must be stopped
            process = self.process = await self._start()
        to_session, incoming = anyio.create_memory_object_stream[SessionMessage]()
        outgoing, from_session = anyio.create_memory_object_stream[SessionMessage]()
        with to_session, incoming, outgoing, from_session:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._read, process, to_session)
                tasks.start_soon(self._write, process, from_session)
                tasks.start_soon(self._drain, process)
                tasks.start_soon(self._watch, process, to_session)
                try:
                    yield incoming, outgoing
                finally:
                    with anyio.CancelScope(shield=True):
                        await _stop(process)
                    tasks.cancel_scope.cancel()

    async def _start(self) -> Any:
        command = self._command
        env = {n: v for n, v in os.environ.items() if command.inherits or _PASSED_ON.fullmatch(n)}
        env = {**get_default_environment(), **env, **command.env}
        if command.cwd and not command.cwd.is_dir():
            raise ServerError('The config\'s "cwd" is not a folder. Correct it.')
        try:
            return await _spawn(command, env)
        except (OSError, ValueError) as error:
            program = command.secrets.hide(command.argv[0])
            raise ServerError(
                f"Cannot start {program!r}: {getattr(error, 'strerror', None) or error}. Install "
                "it or give its full path, with each argument as a word of its own."
            ) from None

    async def _read(self, process: Any, to_session: MemoryObjectSendStream[SessionMessage]) -> None:
        pending = bytearray()
        with suppress(*_PIPE_ERRORS):
            async for chunk in process.stdout:
                *ends, rest = chunk.split(b"\n")
                for end in ends:
                    if message := self._message(bytes(pending) + end):
                        await to_session.send(message)
                    pending.clear()
                pending += rest
                if len(pending) > MAX_BYTES:
                    self.overflowed = True
                    raise ServerError(f"Stopped reading: {TOO_LARGE}")
            if message := self._message(bytes(pending)):
                await to_session.send(message)
        await anyio.sleep(_GRACE)  # for the exit code and the last of stderr
        to_session.close()

    def _message(self, line: bytes) -> SessionMessage | None:
        # A banner with no line break of its own runs into the first message.
        if start := re.search(rb'\{\s*"', line):
            try:
                # Not pydantic's parser, which refuses a whole list for one lone surrogate.
                value = json.loads(line[start.start() :].decode(errors="replace"))
                return SessionMessage(jsonrpc_message_adapter.validate_python(value))
            except RecursionError:
                raise ServerError(f"Stopped reading: {TOO_DEEP}") from None
            except ValueError:
                pass
        if line.strip():
            self.stray = line[:_TAIL]
        return None

    async def _write(
        self, process: Any, from_session: MemoryObjectReceiveStream[SessionMessage]
    ) -> None:
        async for item in from_session:
            fields = item.message.model_dump(mode="json", by_alias=True, exclude_unset=True)
            with suppress(*_PIPE_ERRORS):  # the reader reports a server that has gone
                await process.stdin.send(json.dumps(fields).encode() + b"\n")

    async def _drain(self, process: Any) -> None:
        with suppress(*_PIPE_ERRORS):
            async for chunk in process.stderr:
                self.stderr = (self.stderr + chunk)[-_TAIL:]

    async def _watch(
        self, process: Any, to_session: MemoryObjectSendStream[SessionMessage]
    ) -> None:
        """A grandchild can hold stdout open long after the server has died."""
        await _exit(process, _GRACE / 2)  # a proxy does this for hours
        self.exit_code = process.returncode
        await anyio.sleep(4 * _GRACE)
        to_session.close()


async def _spawn(command: Command, env: dict[str, str]) -> Any:
    if sys.platform == "win32":
        import subprocess

        from mcp.os.win32 import utilities as windows

        program = windows.get_windows_executable_command(command.argv[0])
        arguments = list(command.argv[1:])
        return await windows.create_windows_process(
            program, arguments, env, subprocess.PIPE, command.cwd
        )
    return await anyio.open_process(command.argv, env=env, cwd=command.cwd, start_new_session=True)


async def _exit(process: Any, pause: float = 0.02) -> None:
    # process.wait() would also wait for the pipes, which a grandchild may hold.
    while process.returncode is None:
        await anyio.sleep(pause)


async def _stop(process: Any) -> None:
    with anyio.move_on_after(_GRACE), suppress(*_PIPE_ERRORS):
        await process.stdin.aclose()
        await _exit(process)
    if sys.platform == "win32":
        from mcp.os.win32.utilities import terminate_windows_process_tree

        await terminate_windows_process_tree(process)
        return
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, number)
        with anyio.move_on_after(_GRACE):
            await _exit(process)
    with anyio.move_on_after(_GRACE):
        await process.aclose()
