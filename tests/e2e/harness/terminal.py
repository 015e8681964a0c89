"""A pseudo-terminal to run ladle on."""

import fcntl
import os
import struct
import termios
from contextlib import suppress

from .ladle import Job, Ladle


class Terminal:
    def __init__(self) -> None:
        self._master, self._slave = os.openpty()
        self._shown = b""
        os.set_blocking(self._master, False)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("4H", 24, 120, 0, 0))

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_) -> None:
        os.close(self._master)
        os.close(self._slave)

    def start(self, ladle: Ladle, *args: object, streams: tuple[int, ...] = (2,), **options) -> Job:
        """The terminal is the job's controlling one and these of its streams: by default, only standard error."""

        def attach() -> None:
            fcntl.ioctl(self._slave, termios.TIOCSCTTY, 0)
            for stream in streams:
                os.dup2(self._slave, stream)

        return ladle.start(*args, env={"TERM": "xterm"}, preexec_fn=attach, **options)

    @property
    def shown(self) -> str:
        with suppress(BlockingIOError):
            while True:
                self._shown += os.read(self._master, 65536)
        return self._shown.decode(errors="replace")

    @property
    def echoes(self) -> bool:
        return bool(termios.tcgetattr(self._slave)[3] & termios.ECHO)

    def type(self, keys: str) -> None:
        os.write(self._master, keys.encode())
