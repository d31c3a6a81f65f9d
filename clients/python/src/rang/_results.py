"""What a run comes to, and what can go wrong."""

from dataclasses import dataclass
from typing import Any, Self

from .protocol import ErrorCode, Event, Handoff, Outcome, Verification


@dataclass
class Result:
    outcome: Outcome = "completed"
    error: str | None = None
    text: str = ""
    """The model's last words."""
    output: Any = None
    """The answer as data, if there was an output schema."""
    verification: Verification | None = None
    handoff: Handoff | None = None
    """What a task did."""

    @property
    def ok(self) -> bool:
        return self.outcome == "completed"

    @property
    def changed_files(self) -> list[str]:
        """The files that a task changed. Empty for a prompt, which has no handoff."""
        return self.handoff["changedFiles"] if self.handoff else []

    def _see(self, event: Event) -> None:
        if event["type"] == "message_end":
            message: Any = event["message"]
            if message["role"] == "assistant":
                self.text = "".join(b["text"] for b in message["content"] if b["type"] == "text") or self.text
        elif event["type"] == "boomerang_end":
            self.handoff = event["handoff"]
        elif event["type"] == "agent_settled":
            self.outcome, self.error = event["outcome"], event.get("error")
            self.output, self.verification = event.get("output"), event.get("verification")

    def _checked(self, check: bool) -> Self:
        if check and not self.ok:
            raise RunFailed(self)
        return self


class RangError(Exception):
    """The base of this package's errors. They can be pickled."""


@dataclass(eq=False)
class CommandError(RangError):
    """rang refused a command."""

    command: str
    code: ErrorCode
    message: str

    def __str__(self) -> str:
        return f"{self.command}: {self.message} ({self.code})"


@dataclass(eq=False)
class RunFailed(RangError):
    """A run or task ended in any way but `completed`."""

    result: Result

    def __str__(self) -> str:
        return f"{self.result.outcome}: {self.result.error or 'the run did not complete'}"


class ServerDied(RangError):
    """rang did not start, or has ended. The message has its exit status and the end of its stderr."""
