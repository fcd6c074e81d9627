"""Drive a browser through surefoot: from a script with `connect`, or as a saved program with `main(program)`."""

from ._binary import find_binary
from ._browser import Browser, quote
from ._client import Client, connect
from ._program import Program
from ._replies import Error, Failed, Receipt, Refused, Run, ToolError, Uncertain

__all__ = [
    "Browser",
    "Client",
    "Error",
    "Failed",
    "Program",
    "Receipt",
    "Refused",
    "Run",
    "ToolError",
    "Uncertain",
    "connect",
    "find_binary",
    "quote",
]
