"""The first code in a program's process. The host sends it, then this package and the program, all as source.

So the SDK needs no installing and always matches the host, and the program that runs is the one that was enabled.
"""

from __future__ import annotations

import atexit
import contextlib
import importlib.machinery
import io
import json
import os
import signal
import sys
import threading
from types import ModuleType


class Sources:
    """Imports the package from memory."""

    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources

    def find_spec(self, name: str, path: object = None, target: object = None) -> importlib.machinery.ModuleSpec | None:
        if name not in self.sources:
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package="." not in name)  # type: ignore[arg-type]

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        module.__file__ = f"<{module.__name__}>"
        exec(compile(self.sources[module.__name__], module.__file__, "exec"), module.__dict__)


def relay(source: int, sink: int) -> None:
    """Passes on what the host says. Once the host is gone, it ends the program and all that the program started."""
    with contextlib.suppress(OSError), open(sink, "wb", closefd=False) as program:
        while data := os.read(source, 65536):
            program.write(data)
            program.flush()
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def end_children(watcher: int, parent: int) -> None:
    """At an orderly exit. The watcher is reaped here, since a container may have nothing that reaps orphans."""
    if sys.platform != "win32" and os.getpid() == parent:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        with contextlib.suppress(OSError):
            os.killpg(0, signal.SIGTERM)
            os.kill(watcher, signal.SIGKILL)
            os.waitpid(watcher, 0)


def boot() -> None:
    if sys.version_info < (3, 10):  # noqa: UP036 (any interpreter can be named)
        sys.exit(f"surefoot needs Python 3.10 or later, and {sys.executable} is {sys.version.split()[0]}.")
    start = json.loads(sys.stdin.buffer.readline())

    # The pipes move out of the way, so that nothing that the program or a child of it prints or reads can touch them.
    from_host = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    to_host = os.dup(1)
    os.dup2(2, 1)
    for stream in [sys.stdout, sys.stderr]:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)

    incoming, sink = os.pipe()
    if sys.platform == "win32":
        threading.Thread(target=relay, args=(from_host, sink), daemon=True).start()
    else:
        if os.getpgrp() != os.getpid():
            os.setpgid(0, 0)
        # A process, since a thread would never run beside code that keeps the interpreter's lock.
        if (watcher := os.fork()) == 0:
            for unused in [1, 2, to_host, incoming]:
                os.close(unused)
            relay(from_host, sink)
        os.close(sink)
        atexit.register(end_children, watcher, os.getpid())

    sys.meta_path.insert(0, Sources(start["modules"]))
    from surefoot._program import serve

    with open(incoming, "rb", closefd=False) as replies, open(to_host, "wb") as requests:
        serve(start, replies, requests)


if __name__ == "__main__":
    boot()
