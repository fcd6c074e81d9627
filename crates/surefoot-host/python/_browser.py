"""The browser's tools as methods, which scripts and programs share."""

from __future__ import annotations

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from ._replies import Receipt, checked

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Options(TypedDict, total=False):
    expect: str
    # Only in a script.
    tab: str
    idempotency_key: str
    resend: str
    # Only in a program.
    id: str
    commit: bool
    confirm: str
    approve: bool | str
    item: Any


class Browser(ABC):
    """Each method returns once the page has settled, and raises a `ToolError` unless the call succeeded."""

    @abstractmethod
    def _send(self, tool: str, arguments: dict[str, Any]) -> Receipt: ...

    def call(self, tool: str, /, **arguments: object) -> Receipt:
        """Calls any tool by its MCP name. `full_page` is sent as `fullPage`, and what is None is left out."""
        given = {_camel_case(name): value for name, value in arguments.items() if value is not None}
        return checked(self._send(tool, given))

    def navigate(self, url: str, **options: Unpack[Options]) -> Receipt:
        return self.call("browser_navigate", url=url, **options)

    def click(self, target: str, **options: Unpack[Options]) -> Receipt:
        return self.call("browser_click", target=target, **options)

    def type(self, target: str, text: str, *, submit: bool = False, **options: Unpack[Options]) -> Receipt:
        """Replaces a field's text and reads it back. `submit` presses Enter afterwards."""
        return self.call("browser_type", target=target, text=text, submit=submit or None, **options)

    def fill_form(self, fields: Mapping[str, str | float | bool], **options: Unpack[Options]) -> Receipt:
        """Fills each target with its value, in order. A box takes True or False."""
        listed = [{"target": target, "value": _as_text(value)} for target, value in fields.items()]
        return self.call("browser_fill_form", fields=listed, **options)

    def select_option(self, target: str, *values: str, **options: Unpack[Options]) -> Receipt:
        return self.call("browser_select_option", target=target, values=values, **options)

    def press_key(self, key: str, **options: Unpack[Options]) -> Receipt:
        return self.call("browser_press_key", key=key, **options)

    def file_upload(self, target: str, *paths: str | os.PathLike[str], **options: Unpack[Options]) -> Receipt:
        return self.call("browser_file_upload", target=target, paths=[os.fspath(path) for path in paths], **options)

    def handle_dialog(self, accept: bool, *, prompt_text: str | None = None, **options: Unpack[Options]) -> Receipt:
        return self.call("browser_handle_dialog", accept=accept, prompt_text=prompt_text, **options)

    def page_tool(self, name: str, input: Mapping[str, Any] | None = None, **options: Unpack[Options]) -> Receipt:
        """Calls a tool that the page offers (WebMCP). Its output is the receipt's `value`."""
        return self.call("page_tool", name=name, input=dict(input or {}), **options)

    def wait_for(self, text: str | None = None, *, text_gone: str | None = None, time: float | None = None) -> Receipt:
        return self.call("browser_wait_for", text=text, text_gone=text_gone, time=time)

    def collect(self, target: str, filename: str, *, next: str | None = None, max_pages: int | None = None) -> Receipt:
        """Saves a list through all its pages. The receipt's `value` has `file`, `rows`, `pages` and `reachedEnd`."""
        return self.call("browser_collect", target=target, filename=filename, next=next, max_pages=max_pages)

    def snapshot(self, target: str | None = None) -> str:
        return str(self.call("browser_snapshot", target=target).value)

    def read(
        self,
        target: str | None = None,
        *,
        attribute: str | None = None,
        format: Literal["text", "markdown", "table", "html"] | None = None,
    ) -> str | None:
        """The whole content of the target or the page, or one attribute. None if it is absent."""
        parts: list[str] = []
        offset = None
        while True:
            receipt = self.call("browser_read", target=target, attribute=attribute, format=format, offset=offset)
            if receipt.value is None:
                return None
            parts.append(receipt.value)
            if (offset := receipt.evidence.get("nextOffset")) is None:
                return "".join(parts)

    def evaluate(self, function: str, target: str | None = None) -> Any:  # noqa: ANN401 (the page's own JSON)
        """The value of JavaScript that only reads."""
        return self.call("browser_evaluate", function=function, target=target).value


def quote(text: str) -> str:
    """The text in double quotes, so that it stays text in a target: `f"button {quote(name)}"`."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(" " if character < " " else character for character in escaped) + '"'


def encode(message: Mapping[str, object]) -> bytes:
    """One line of JSON. A value that JSON lacks raises here, before anything is sent."""
    return json.dumps(message, allow_nan=False, ensure_ascii=False).encode() + b"\n"


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def _as_text(value: str | float | bool) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
