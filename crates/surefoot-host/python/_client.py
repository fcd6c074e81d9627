"""A script's way to the host: it is an MCP client of `surefoot mcp`, as an agent is."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import queue
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from types import TracebackType
from typing import Any

from ._binary import find_binary
from ._browser import Browser, encode
from ._replies import Error, Receipt, Run, checked, receipt_from

# The host answers within 45 s, and the server gives up on it after 55 s.
REPLY_SECONDS = 70
CLOSING_SECONDS = 5
POLL_SECONDS = 0.25

Setting = str | int | bool | os.PathLike[str] | Sequence[str] | None


def connect(*, cwd: str | os.PathLike[str] | None = None, **settings: Setting) -> Client:
    """Connects to the host, which starts if it has to. `cwd` is in the project; `headless=True` is `--headless`."""
    flags: list[str] = []
    for name, given in settings.items():
        values = given if isinstance(given, list | tuple) else [] if given is None else [given]
        flags += [f"--{name.replace('_', '-')}={value}" for value in values]
    return Client([find_binary(), "mcp", *flags], cwd)


class Client(Browser):
    """Made by `connect`. It has its own current tab, and threads may share it."""

    def __init__(self, command: list[str], cwd: str | os.PathLike[str] | None) -> None:
        self._errors = tempfile.TemporaryFile()
        try:
            # Outside the terminal's group, so that Ctrl-C reaches only the script, which then cancels its call.
            self._server = subprocess.Popen(
                command,
                cwd=cwd,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                start_new_session=True,
            )
        except OSError as error:
            self._errors.close()
            raise Error(f"Cannot start {command[0]}: {error}") from error
        self._ids = itertools.count(1)
        self._lock = threading.Lock()
        self._waiting: dict[int, queue.SimpleQueue[dict[str, Any] | None]] = {}
        self._is_open = True
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        client = {"name": "surefoot-python", "version": "1"}
        if not self._request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}):
            self._errors.seek(0)
            said = self._errors.read(4000).decode(errors="replace").strip()
            self._hang_up()
            raise Error(f"surefoot did not start: {said or 'it gave no answer'}")
        self._write({"method": "notifications/initialized"})

    def run(
        self,
        program: str,
        input: Mapping[str, Any] | None = None,
        *,
        key: str | None = None,
        timeout: float | None = None,
    ) -> Run:
        """Runs an enabled program until it ends or waits for a person. With the same key it never commits twice.

        A run that fails is returned like any other. Only one that could not be started or followed raises.
        """
        deadline = None if timeout is None else time.monotonic() + timeout
        run = self._about_run(action="start", program=program, input=dict(input or {}), idempotencyKey=key)
        while run.status == "running" and (deadline is None or time.monotonic() < deadline):
            time.sleep(POLL_SECONDS)
            run = self.status(run.id)
        return run

    def status(self, run: str) -> Run:
        return self._about_run(action="status", id=run)

    def stop(self, run: str) -> Run:
        return self._about_run(action="stop", id=run)

    def resume(self, run: str) -> Run:
        return self._about_run(action="resume", id=run)

    def close(self) -> None:
        """Leaves the tabs open in the host."""
        if self._is_open:
            # A further call is how the host learns that the last reply arrived, so that its submit is settled.
            self._request("tools/call", {"name": "toolbox", "arguments": {}})
        self._hang_up()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, trace: TracebackType | None) -> None:
        # After a crash the last submit stays unsettled, so a script that is started again does not repeat it.
        if kind is None:
            self.close()
        else:
            self._hang_up()

    def _about_run(self, **arguments: object) -> Run:
        receipt = self._send("run", {name: value for name, value in arguments.items() if value is not None})
        if "run" not in receipt.evidence:
            raise Error(f"That id is not of a run: {checked(receipt).summary}")
        run = receipt.evidence["run"]
        return Run(run["id"], run["status"], run.get("result"), receipt)

    def _send(self, tool: str, arguments: dict[str, Any]) -> Receipt:
        if not self._is_open:
            raise Error("This client is closed. Connect again.")
        answer = self._request("tools/call", {"name": tool, "arguments": arguments})
        if answer is None:
            return Receipt("uncertain", "surefoot gave no answer. The call may have taken effect.", code="host_lost")
        if "error" in answer:
            raise Error(answer["error"]["message"])
        fields, text = answer["result"]["_meta"]["surefoot/receipt"], answer["result"]["content"][0]["text"]
        return receipt_from(fields, text, _value_of(fields, text))

    def _request(self, method: str, params: Mapping[str, object]) -> dict[str, Any] | None:
        """None if no answer comes."""
        answers: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        with self._lock:
            if not self._is_open:
                return None
            number = next(self._ids)
            self._waiting[number] = answers
        try:
            self._write({"id": number, "method": method, "params": params})
            return answers.get(timeout=REPLY_SECONDS)
        except BaseException as error:
            self._write({"method": "notifications/cancelled", "params": {"requestId": number}})
            if isinstance(error, queue.Empty):
                return None
            raise
        finally:
            with self._lock:
                del self._waiting[number]

    def _write(self, message: Mapping[str, object]) -> None:
        line = encode({"jsonrpc": "2.0", **message})
        # The reader reports a server that has gone. The pipe's buffer has a lock, so lines do not mingle.
        with contextlib.suppress(OSError, ValueError):
            if pipe := self._server.stdin:
                pipe.write(line)
                pipe.flush()

    def _read(self) -> None:
        try:
            for message in map(json.loads, self._server.stdout or []):
                with self._lock:
                    if "method" not in message and (answers := self._waiting.get(message.get("id"))):
                        answers.put(message)
        finally:
            with self._lock:
                self._is_open = False
                for answers in self._waiting.values():
                    answers.put(None)

    def _hang_up(self) -> None:
        with contextlib.suppress(OSError):
            if self._server.stdin:
                self._server.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._server.wait(CLOSING_SECONDS)
        self._server.kill()
        self._server.wait()
        self._reader.join(CLOSING_SECONDS)
        self._errors.close()
        if self._server.stdout and not self._reader.is_alive():
            self._server.stdout.close()


def _value_of(receipt: dict[str, Any], text: str) -> object:
    """As a step of a program has it."""
    evidence = receipt["evidence"]
    if receipt["tool"] in ["browser_snapshot", "browser_find"]:
        return text
    if receipt["tool"] == "browser_evaluate" and "code" not in receipt and "value" not in evidence:
        raise Error("The script's result is too long for a reply. Return less, or use read().")
    if "output" not in evidence:
        return evidence.get("value")
    try:
        return json.loads(evidence["output"])
    except (TypeError, ValueError):
        return evidence["output"]
