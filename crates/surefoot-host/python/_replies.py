"""What calls give back, and what they raise."""

from dataclasses import dataclass, field
from typing import Any, Literal

Outcome = Literal["verified", "delivered", "refused", "failed", "uncertain"]
Status = Literal["running", "waiting", "succeeded", "failed", "uncertain", "stopped"]


@dataclass(frozen=True)
class Receipt:
    """The record of one call: what was asked, what was read back, what was sent."""

    outcome: Outcome
    summary: str
    value: Any = None
    """What was read, or a page tool's output."""
    id: str | None = None
    code: str | None = None
    tab: str | None = None
    url: str | None = None
    tool: str = field(default="", repr=False)
    profile: str | None = field(default=None, repr=False)
    task: str | None = field(default=None, repr=False)
    evidence: dict[str, Any] = field(default_factory=dict, repr=False)
    writes: list[dict[str, Any]] = field(default_factory=list, repr=False)
    text: str = field(default="", repr=False)
    """The reply as an agent would read it."""


@dataclass(frozen=True)
class Run:
    """One execution of a program, as it stood when it was asked for."""

    id: str
    status: Status
    result: Any
    receipt: Receipt = field(repr=False)


class Error(Exception):
    """The base of all that this package raises."""


class ToolError(Error):
    """A call did not succeed. `code` says why."""

    def __init__(self, receipt: Receipt) -> None:
        super().__init__(receipt)
        self.receipt = receipt
        self.code = receipt.code

    def __str__(self) -> str:
        return f"{self.code}: {self.receipt.summary}"


class Refused(ToolError):
    """Nothing was sent."""


class Failed(ToolError):
    """It was sent, and the result is wrong."""


class Uncertain(ToolError):
    """It may have taken effect. Check the site before repeating it."""


def receipt_from(fields: dict[str, Any], text: str, value: object) -> Receipt:
    known = {name: value for name, value in fields.items() if name in Receipt.__dataclass_fields__}
    return Receipt(**{**known, "text": text, "value": value})


def checked(receipt: Receipt) -> Receipt:
    errors: dict[str, type[ToolError]] = {"refused": Refused, "failed": Failed, "uncertain": Uncertain}
    if receipt.outcome in errors:
        raise errors[receipt.outcome](receipt)
    return receipt
