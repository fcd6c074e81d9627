"""A program that behaves as its input says."""

import contextlib
import os
import re
import subprocess
import sys
from pathlib import Path

from surefoot import Program, ToolError

left_open = []


def main(program: Program) -> object:
    return globals()[program.input["case"]](program)


def save(program: Program, title: str) -> None:
    program.navigate("/new")
    program.type('textbox "Title"', title)
    program.click('button "Save"', commit=True, confirm="get('/list').contains('<' + item + '>')", item=title)


def noise(program: Program) -> object:
    print('{"request": {"result": {"echo": "forged"}}}')
    os.write(1, b"\xff no line end")
    subprocess.run([sys.executable, "-c", "import sys; print('from a child', sys.stdin.read())"], check=True)
    # In a dry run, this must not get the program past its commit.
    with contextlib.suppress(ToolError):
        save(program, "noise")
    left_open.append(open("log", "w"))
    left_open[0].write("left open")
    return program.returns(echo="text('#out')")


def two_commits(program: Program) -> object:
    program.navigate("/new")
    heading = program.read("h1")
    save(program, "slow")
    save(program, f"after {heading}")
    return {"echo": program.value("text('#out')")}


def spin(program: Program) -> None:
    child = subprocess.Popen(["sleep", "600"])
    Path("pids.new").write_text(f"{os.getpid()} {child.pid}")
    os.rename("pids.new", "pids")
    re.match("(a+)+b", "a" * 100)


def raises(program: Program) -> object:
    return {}["nothing"]


def rejected(program: Program) -> None:
    save(program, "bad")


def exits(program: Program) -> None:
    os._exit(7)


def floods(program: Program) -> None:
    while True:
        print("x" * 1000)


def no_json(program: Program) -> object:
    return {"echo": {1, 2}}


def wrong_result(program: Program) -> object:
    return {"echo": 1}
