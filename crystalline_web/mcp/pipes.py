"""Standard input and output on the event loop. The SDK's own way crosses to a thread three times a call."""

import asyncio
import os
import stat
import sys
from collections.abc import AsyncIterator


def are_pipes() -> bool:
    """As when a client starts us. The event loop cannot wait on a file, and should leave a terminal alone."""
    modes = [os.fstat(descriptor).st_mode for descriptor in (0, 1)]
    distinct = not os.path.sameopenfile(0, 1) and not os.path.sameopenfile(1, 2)
    return os.name == "posix" and distinct and all(stat.S_ISFIFO(one) or stat.S_ISSOCK(one) for one in modes)


class Pipes(asyncio.Protocol):
    """What the SDK needs of two files: lines in, and text out."""

    def __init__(self) -> None:
        # However long a line is, its request gets an answer, if only `too_large`.
        self._reader = asyncio.StreamReader(limit=sys.maxsize)
        self._drained = asyncio.Event()
        self._drained.set()

    async def open(self) -> Pipes:
        incoming, outgoing = open(os.dup(0), "rb", 0), open(os.dup(1), "wb", 0)  # noqa: SIM115
        # From here on, a stray print or a child process cannot touch the protocol.
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        loop = asyncio.get_running_loop()
        await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(self._reader), incoming)
        self._writer, _ = await loop.connect_write_pipe(lambda: self, outgoing)
        self._writer.set_write_buffer_limits(0)
        return self

    async def __aiter__(self) -> AsyncIterator[str]:
        while not self._reader.at_eof():
            if line := await self._reader.readline():
                yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        if not self._writer.is_closing():
            self._writer.write(text.encode())

    async def flush(self) -> None:
        await self._drained.wait()

    def pause_writing(self) -> None:
        self._drained.clear()

    def resume_writing(self) -> None:
        self._drained.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._drained.set()
