"""The two ways to reach rang: start it, or be started by it."""

import asyncio
import os
import sys
from collections import deque
from collections.abc import Mapping, Sequence
from typing import cast

from ._link import Link, log
from ._results import RangError, ServerDied

StrPath = str | os.PathLike[str]


class Server(asyncio.SubprocessProtocol):
    """rang as a child process."""

    transport: asyncio.SubprocessTransport

    def __init__(self, link: Link) -> None:
        self._link = link
        self._complaints: deque[str] = deque(maxlen=20)
        self._is_closing = False

    async def start(self, command: Sequence[StrPath], cwd: StrPath | None, env: Mapping[str, str]) -> None:
        try:
            spawn = asyncio.get_running_loop().subprocess_exec
            self.transport, _ = await spawn(lambda: self, *map(str, command), cwd=cwd, env=os.environ | env)
        except OSError as error:
            raise ServerDied(f"rang could not be started: {error}. Check cwd, and PATH or RANG_BIN.") from error
        self._input = cast(asyncio.WriteTransport, self.transport.get_pipe_transport(0))
        self._link.write = self._input.write

    async def close(self, *, abort: bool) -> None:
        self._is_closing, self._link.write, self._link.death = True, None, ServerDied("rang has been closed")
        if abort and self.transport.get_returncode() is None:
            self.transport.terminate()
        self._input.close()
        await self._link.ended.wait()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            for line in data.decode(errors="replace").splitlines():
                self._complaints.append(line)
                log.warning("%s", line)
            return
        try:
            self._link.receive(data)
        except (ValueError, LookupError, TypeError):
            self._complaints.append(f"Its output was not rang's protocol: {data[:200]!r}")
            self.transport.close()

    def connection_lost(self, exc: Exception | None) -> None:
        status = self.transport.get_returncode() or 0
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        self._link.end(ServerDied("\n".join([f"rang {how}", *self._complaints])), is_expected=self._is_closing)
        self.transport.close()


class Parent(asyncio.Protocol):
    """rang as the process that started this one."""

    def __init__(self, link: Link) -> None:
        self._link = link

    async def connect(self) -> None:
        if "RANG_EXTENSION" not in os.environ:
            raise RangError(f"This program is an extension, which rang starts: rang -e {sys.argv[0]}")
        # The pipes become private, so that neither `print` nor a child process can get into the protocol.
        incoming, outgoing = os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb", 0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        loop = asyncio.get_running_loop()
        self._link.write = (await loop.connect_write_pipe(asyncio.Protocol, outgoing))[0].write
        await loop.connect_read_pipe(lambda: self, incoming)

    def data_received(self, data: bytes) -> None:
        self._link.receive(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._link.end(ServerDied("rang has stopped this extension"), is_expected=True)
