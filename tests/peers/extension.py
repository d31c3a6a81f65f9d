"""Times what one of pi's extensions costs: the first answer of a new process, and a hook on each tool call.

extension.py NAME=COMMAND ...

Source peers.sh first. The programs take turns, so that other work on the machine slows them alike.
"""

from __future__ import annotations

import contextlib
import os
import statistics
import sys
import time
from dataclasses import dataclass, field

from driver import Agent, Rig, rig
from model_server import Reply, in_order

HOMES = 7
LATER_STARTS = 3
CALLS = 20
ROUNDS = 40
IDLE = "export default (pi) => pi.registerCommand('idle', { handler() {} });"
HOOK = "export default (pi) => { pi.registerCommand('idle', { handler() {} }); pi.on('tool_call', () => {}); };"


@dataclass
class Contender:
    """A program, and its samples in milliseconds."""

    name: str
    command: str
    first_starts: list[float] = field(default_factory=list)
    later_starts: list[float] = field(default_factory=list)
    hook_costs: list[float] = field(default_factory=list)


def new_home(stack: contextlib.ExitStack, command: str, extension: str) -> Rig:
    made = stack.enter_context(rig(command, lambda _: Reply("Hello")))
    made.env["PATH"] += os.pathsep + os.path.dirname(os.environ["PI_BIN"])
    (made.root / "extension.ts").write_text(extension)
    (made.work / "note").write_text("A note")
    return made


def start(made: Rig) -> Agent:
    return made.start("-e", str(made.root / "extension.ts"))


def check_loaded(agent: Agent) -> None:
    names = [command["name"] for command in agent.data("get_commands", timeout=120)["commands"]]
    assert "idle" in names, "the extension was not loaded"


def first_answer(made: Rig) -> float:
    agent = start(made)
    agent.prompt("Hello", timeout=120)
    elapsed = time.perf_counter() - agent.started
    check_loaded(agent)
    agent.end_input()
    return 1000 * elapsed


def per_call(made: Rig, agent: Agent) -> float:
    """Milliseconds for a turn with one small read."""
    agent.data("new_session", timeout=120)
    check_loaded(agent)
    calls = [Reply(calls=[("read", {"path": "note", "limit": limit})]) for limit in range(1, CALLS + 1)]
    made.model.policy = in_order(*calls)
    began = time.perf_counter()
    agent.prompt("Read it", timeout=120)
    return 1000 * (time.perf_counter() - began) / CALLS


def time_starts(contenders: list[Contender]) -> None:
    """The first start is in a new home, where no compiled code is cached."""
    with contextlib.ExitStack() as stack:
        homes = [(contender, new_home(stack, contender.command, HOOK)) for contender in contenders]
        for contender, made in homes:
            contender.first_starts.append(first_answer(made))
        for _ in range(LATER_STARTS):
            for contender, made in homes:
                contender.later_starts.append(first_answer(made))


def time_hook(contender: Contender) -> None:
    """Each sample compares a short run with the hook to one without, which follows at once."""
    with contextlib.ExitStack() as stack:
        hooked = new_home(stack, contender.command, HOOK)
        idle = new_home(stack, contender.command, IDLE)
        hooked_agent = start(hooked)
        idle_agent = start(idle)
        for _ in range(ROUNDS):
            contender.hook_costs.append(per_call(hooked, hooked_agent) - per_call(idle, idle_agent))


def summary(samples: list[float], decimals: int) -> str:
    low, median, high = (f"{value:.{decimals}f}" for value in statistics.quantiles(samples, n=4))
    return f"{median} ({low} to {high})"


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    contenders = []
    for argument in sys.argv[1:]:
        name, command = argument.split("=", 1)
        contenders.append(Contender(name, command))
    for _ in range(HOMES):
        time_starts(contenders)
    for contender in contenders:
        time_hook(contender)

    print("Milliseconds: the median, and the range of the middle half")
    print(f"{'':8}{'first start':>24}{'later starts':>24}{'a hook adds':>24}")
    for contender in contenders:
        first = summary(contender.first_starts, 0)
        later = summary(contender.later_starts, 0)
        hook = summary(contender.hook_costs, 2)
        print(f"{contender.name:8}{first:>24}{later:>24}{hook:>24}")


if __name__ == "__main__":
    main()
