"""A saved program's side of its run. It asks the host for one step at a time, as a line of JSON."""

from __future__ import annotations

import faulthandler
import json
import linecache
import os
import sys
import threading
import traceback
from collections.abc import Mapping
from types import FrameType, ModuleType
from typing import Any, BinaryIO

from ._browser import Browser, encode
from ._replies import Receipt, ToolError, checked, receipt_from

TERMS = ["id", "commit", "confirm", "expect", "approve", "item"]
# What the interpreter printed as it started comes before this line, and is not taken for a request.
GREETING = b"\nsurefoot program\n"


class Program(Browser):
    """What a program's `main` is given. Each call is a step of the run."""

    input: dict[str, Any]
    """Checked against the program's schema, and with its defaults. A field that was left out is None."""
    id: str
    """The run, such as r7."""

    def __init__(self, start: dict[str, Any], replies: BinaryIO, requests: BinaryIO) -> None:
        self.input, self.id = start["input"], start["id"]
        self._file, self._patience = start["file"], start["patience"]
        self._replies, self._requests = replies, requests
        self._turn = threading.Lock()
        self._last: Receipt | None = None

    def value(self, expression: str, *, item: object = None) -> Any:  # noqa: ANN401 (the expression decides)
        """The value of a CEL expression, such as `count('row')` or `get('/api/me')`."""
        return checked(self._ask("value", {"expression": expression, "item": item})).value

    def expect(self, condition: str, *, item: object = None) -> None:
        """Waits for a CEL condition, and raises `Failed` if it does not come to hold."""
        checked(self._ask("step", {"expect": condition, "item": item}))

    def approve(self, question: str) -> None:
        """Returns once a person has run `surefoot approve`. If they deny it, the run ends here."""
        checked(self._ask("step", {"approve": question}))

    def returns(self, **expressions: str) -> dict[str, Any]:
        """The value of each CEL expression, for the result. What a lost page held is None, and no step may follow."""
        return dict(checked(self._ask("returns", {"expressions": expressions})).value)

    def _send(self, tool: str, arguments: dict[str, Any]) -> Receipt:
        terms = {term: arguments.pop(term) for term in TERMS if term in arguments}
        if isinstance(terms.get("approve"), bool):
            terms["approve"] = "" if terms["approve"] else None
        return self._ask("step", {"tool": tool, "arguments": arguments, **terms})

    def _ask(self, kind: str, request: Mapping[str, object]) -> Receipt:
        line = encode({"line": self._current_line(), "request": {kind: request}})
        with self._turn:
            faulthandler.cancel_dump_traceback_later()
            self._write(line)
            reply = json.loads(self._replies.readline())
            self._watch_for_hang()
            self._last = receipt_from(reply["receipt"], reply["text"], reply["value"])
            return self._last

    def _write(self, line: bytes) -> None:
        self._requests.write(line)
        self._requests.flush()

    def _watch_for_hang(self) -> None:
        """Prints where the program is, just before the host gives up on it."""
        faulthandler.dump_traceback_later(max(self._patience * 0.8, self._patience - 1), file=2)

    def _current_line(self) -> int | None:
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_code.co_filename != self._file:
            frame = frame.f_back
        return frame.f_lineno if frame else None


class _UnusableError(Exception):
    """The file lacks the form of a program, which no traceback would help to mend."""


def serve(start: dict[str, Any], replies: BinaryIO, requests: BinaryIO) -> None:
    """Runs the program's `main`, and tells the host how that ended."""
    program = Program(start, replies, requests)
    program._write(GREETING)
    program._watch_for_hang()
    try:
        ending = _encode_result(_load(start["file"], start["source"]).main(program))
    except _UnusableError as error:
        ending = encode({"request": {"unusable": _encodable(str(error))}})
    except BaseException as error:
        ending = encode({"request": {"raised": _describe(error, program._last)}})
    faulthandler.cancel_dump_traceback_later()
    program._write(ending)


def _load(file: str, source: str) -> ModuleType:
    sys.argv = [file]
    sys.path.insert(0, os.path.dirname(file))
    # With no time in its entry, tracebacks quote this source even if the file has changed since.
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    module = sys.modules["__program__"] = ModuleType("__program__")
    module.__file__ = file
    exec(compile(source, file, "exec", dont_inherit=True), module.__dict__)
    main = getattr(module, "main", None)
    if not callable(main):
        raise _UnusableError("it has no main. Add `def main(program):`, which returns the result.")
    return module


def _encode_result(result: object) -> bytes:
    try:
        return encode({"request": {"result": result}})
    except (TypeError, ValueError) as error:
        advice = "Return plain values, from a def that is not async."
        raise _UnusableError(f"main returned no JSON ({error}). {advice}") from None


def _describe(error: BaseException, last: Receipt | None) -> dict[str, object]:
    trace = traceback.TracebackException.from_exception(error)
    trace.stack[:] = [frame for frame in trace.stack if not frame.filename.startswith("<surefoot")]
    lines = [line for line in trace.format_exception_only() if not line.startswith(" ")]
    return {
        "summary": _encodable(lines[0].strip())[:1000],
        "trace": _encodable("".join(trace.format()))[-8000:],
        "is_last_step": isinstance(error, ToolError) and error.receipt is last,
    }


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
