"""Runs other people's MCP clients against a surefoot in a scratch home."""

import asyncio
import json
import os
import re
import sys
import tempfile
from asyncio import StreamReader, StreamWriter, subprocess
from contextlib import suppress
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

DEADLINE_SECONDS = 90

SCENARIOS = [
    "server-initialize",
    "ping",
    "tools-list",
    "tools-call-error",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
]

NOT_APPLICABLE = {
    "resources-*": "surefoot offers no resources",
    "prompts-*": "surefoot offers no prompts",
    "completion-complete": "surefoot offers no completions",
    "logging-set-level": "surefoot sends no log messages",
    "tools-call-with-logging": "surefoot sends no log messages",
    "*elicitation*": "needs the suite's own test tool; the Rust tests check approvals by elicitation",
    "tools-call-sampling": "surefoot does not sample",
    "tools-call-audio": "no tool returns audio",
    "tools-call-embedded-resource": "no tool returns a resource",
    "tools-call-mixed-content": "no tool returns a resource",
    "tools-call-simple-text": "needs the suite's own test tool; the Python client checks text",
    "tools-call-image": "needs the suite's own test tool; the Python client checks pictures",
    "tools-call-with-progress": "needs the suite's own test tool; the Python client checks progress",
    "json-schema-2020-12": "needs the suite's own test tool",
    "server-sse-polling": "needs the suite's own test tool, and surefoot never breaks off a stream",
}

PAGE = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close\r\n\r\n<h1>A page to read</h1>"


async def main(binary: str, suite: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(SUREFOOT_HOME=f"{folder}/home", SUREFOOT_HEADLESS="true", SUREFOOT_TOKEN="")
        server = await subprocess.create_subprocess_exec(
            binary, "mcp", "--port", "0", "--json", stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        try:
            assert server.stdout is not None
            url = json.loads(await asyncio.wait_for(server.stdout.readline(), DEADLINE_SECONDS))["url"]
            token = Path("home/http-token").read_text()
            return all([await run_suite(suite, url, token), await run_python_client(binary, url, token)])
        finally:
            with suppress(ProcessLookupError):
                server.terminate()
            await server.wait()
            await run(binary, "host", "stop")


async def run_suite(suite: str, url: str, token: str) -> bool:
    proxy = await asyncio.start_server(partial(add_token, urlsplit(url).port, token), "127.0.0.1", 0)
    offered = re.findall(r"^ +- (\S+)", (await run("node", suite, "list", "--server"))[1], re.MULTILINE)
    results = []
    for scenario in SCENARIOS:
        ok, output = await run("node", suite, "server", "--url", f"{address(proxy)}/mcp", "--scenario", scenario)
        results.append(report(ok, scenario, output))
    for scenario in offered:
        reason = next((why for pattern, why in NOT_APPLICABLE.items() if fnmatch(scenario, pattern)), None)
        if reason:
            print(f"n/a   {scenario}: {reason}")
        elif scenario not in SCENARIOS:
            results.append(report(False, scenario, "A new scenario: run it, or say why it does not apply."))
    proxy.close()
    return all(results)


async def add_token(port: int, token: str, client_reader: StreamReader, client_writer: StreamWriter) -> None:
    """The suite cannot send a header of ours. Everything else, Host and Origin too, passes unchanged."""
    server_reader, server_writer = await asyncio.open_connection("127.0.0.1", port)

    async def relay_responses() -> None:
        with suppress(ConnectionError):
            while data := await server_reader.read(65536):
                client_writer.write(data)
        client_writer.close()

    responses = asyncio.create_task(relay_responses())
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        while True:
            head = await client_reader.readuntil(b"\r\n\r\n")
            length = re.search(rb"(?i)\r\ncontent-length: *(\d+)", head)
            body = await client_reader.readexactly(int(length[1]) if length else 0)
            server_writer.write(head[:-2] + f"Authorization: Bearer {token}\r\n\r\n".encode() + body)
    server_writer.close()
    await responses


async def run_python_client(binary: str, url: str, token: str) -> bool:
    site = await asyncio.start_server(serve_page, "127.0.0.1", 0)
    results = []
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False) as http:
        for mode, revision in [("legacy", "2025-11-25"), ("auto", "2026-07-28")]:
            for name, transport in [
                ("stdio", StdioServerParameters(command=binary, args=["mcp"], env=dict(os.environ))),
                ("HTTP", streamable_http_client(url, http_client=http)),
            ]:
                work = exercise(Client(transport, mode=mode), revision, address(site))
                [error] = await asyncio.gather(asyncio.wait_for(work, DEADLINE_SECONDS), return_exceptions=True)
                results.append(report(error is None, f"Python client, {name}, {revision}", repr(error)))
    site.close()
    return all(results)


async def exercise(client: Client, revision: str, page: str) -> None:
    heartbeats: list[float] = []

    async def on_progress(progress: float, _total: float | None, _message: str | None) -> None:
        heartbeats.append(progress)

    async with client:
        assert client.protocol_version == revision, client.protocol_version
        assert "browser_click" in [tool.name for tool in (await client.list_tools()).tools]
        opened = await client.call_tool("browser_navigate", {"url": page})
        assert not opened.is_error and "A page to read" in opened.content[0].text, opened
        assert opened.meta["surefoot/receipt"]["url"].startswith(page), opened
        picture = await client.call_tool("browser_take_screenshot")
        assert picture.content[-1].type == "image", picture
        await client.call_tool("browser_wait_for", {"time": 1.5}, progress_callback=on_progress)
        assert heartbeats, "no progress was reported"
        assert (await client.call_tool("browser_click")).is_error


async def serve_page(reader: StreamReader, writer: StreamWriter) -> None:
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(PAGE)
    writer.close()


async def run(*command: str) -> tuple[bool, str]:
    process = await subprocess.create_subprocess_exec(*command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    try:
        output, _ = await asyncio.wait_for(process.communicate(), DEADLINE_SECONDS)
    except asyncio.TimeoutError:
        process.kill()
        return False, f"no end after {DEADLINE_SECONDS} s"
    return process.returncode == 0, output.decode()


def address(server: asyncio.Server) -> str:
    return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


def report(ok: bool, name: str, detail: str) -> bool:
    print(f"ok    {name}" if ok else f"FAIL  {name}\n{detail}", flush=True)
    return ok


if __name__ == "__main__":
    sys.exit(0 if asyncio.run(main(os.path.abspath(sys.argv[1]), sys.argv[2])) else 1)
