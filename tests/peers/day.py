"""Bills a working day in which the user pauses, tests take minutes, the cache expires and files are needed again.

The scripted model looks at its context, and reads a file again if its text is gone. The agent's clock runs 60 times as
fast as the real one, through libfaketime. The unit of the bill is one uncached input token.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import random
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from driver import Rig, rig
from model_server import CACHE_LOOK_BACK, MAX_BREAKPOINTS, SECTIONS, Json, PromptCache, Reply, Request, Usage, blocks_of

CLOCK_FACTOR = 60
SECONDS_PER_REPLY = 6
MINUTES_AFTER_LAST_PROMPT = 45
PAUSES = {"mixed": (0.5, 1, 1, 2, 3, 7, 12, 35), "short": (0.5, 1, 2), "long": (7, 12, 20)}
LIFETIMES = {"short": 300, "long": 3600}
PRICES = {"input": 5, "output": 25, "cacheRead": 0.5, "cacheWrite": 6.25}
# An entry for an hour costs twice the input price, where the bill has counted 1.25 times.
LONG_SURCHARGE = 0.75


@dataclass
class Work:
    """One prompt, and what the model does for it."""

    text: str
    minutes_before: float = 0
    reads: list[str] = field(default_factory=list)
    edits: list[str] = field(default_factory=list)
    test_minutes: list[float] = field(default_factory=list)


@dataclass
class Day:
    lines_by_file: dict[str, int] = field(default_factory=dict)
    prompts: list[Work] = field(default_factory=list)

    def add_files(self, names: list[str], dice: random.Random, shortest: int, longest: int) -> list[str]:
        for name in names:
            self.lines_by_file[name] = dice.randint(shortest, longest)
        return names


def varied_day(dice: random.Random, pauses: tuple[float, ...]) -> Day:
    """Twelve tasks on files of their own, which also need some shared ones. Half of them lead to a question."""
    day = Day()
    shared = day.add_files([f"core_{n}" for n in range(7)], dice, 150, 450)
    day.prompts.append(Work("Get to know this project.", reads=shared))
    last_files = shared
    for task in range(12):
        files = day.add_files([f"part_{task}_{n}" for n in range(dice.randint(4, 12))], dice, 100, 500)
        work = Work(f"Fix the retry bug in part {task}", reads=dice.sample(shared, 2))
        if dice.random() < 0.4:
            work.reads += dice.sample(last_files, 3)
        work.reads += files
        for _ in range(dice.choice((1, 1, 2))):
            work.test_minutes.append(dice.choice((0, 0, 0, 1, 6)))
        work.edits = dice.sample(files, dice.randint(2, 4))
        work.minutes_before = dice.choice(pauses)
        day.prompts.append(work)
        if dice.random() < 0.5:
            day.prompts.append(Work(f"Why did {work.edits[0]} change?", dice.choice(pauses), work.edits[:1]))
        last_files = files
    return day


def steady_day(dice: random.Random, pauses: tuple[float, ...], files_per_prompt: int, shift: int) -> Day:
    """Twenty small changes. Each needs the files of the one before, except for `shift` new ones."""
    day = Day()
    files = day.add_files([f"file_{n}" for n in range(files_per_prompt + 20 * shift)], dice, 150, 450)
    for number in range(20):
        needed = files[number * shift :][:files_per_prompt]
        work = Work(f"Make change {number}", dice.choice(pauses), needed, needed[:2])
        if needed and dice.random() < 0.6:
            work.test_minutes.append(dice.choice((0, 0, 1, 6)))
        day.prompts.append(work)
    return day


SHAPES: dict[str, Callable[[random.Random, tuple[float, ...]], Day]] = {
    "varied": varied_day,
    "drifting": lambda dice, pauses: steady_day(dice, pauses, 8, 1),
    "same-files": lambda dice, pauses: steady_day(dice, pauses, 10, 0),
    "talk": lambda dice, pauses: steady_day(dice, pauses, 0, 0),
}


def definition(name: str, line: int) -> str:
    return f"def {name}_step_{line:03}(state): return state.advance({line})\n"


class ScriptedModel:
    def __init__(self, day: Day) -> None:
        self.day = day
        self.steps: deque[tuple[str | None, Reply | None]] = deque()
        self.edits_made: dict[str, int] = {}
        self.renewals = 0
        self.summaries = 0

    def take_up(self, work: Work) -> None:
        """Each step is a file that has to be in view, and what to do once it is."""
        self.steps.extend((name, None) for name in work.reads)
        for name in work.edits:
            line = 7 + self.edits_made.get(name, 0)
            self.edits_made[name] = line - 6
            change = {"oldText": f"advance({line})\n", "newText": f"advance({line}, keep_retries=True)\n"}
            self.steps.append((name, Reply(calls=[("edit", {"path": f"{name}.py", "edits": [change]})])))
        for minutes in work.test_minutes:
            command = {"command": f"make test WAIT={60 * minutes}", "timeout": 3000}
            self.steps.append((None, Reply(calls=[("bash", command)])))
        self.steps.append((None, Reply("The count of retries now outlasts a new connection. " * 10)))

    def answer(self, request: Request) -> Reply:
        if request.body["max_tokens"] == 1:
            self.renewals += 1
            return Reply(".")
        if request.wants_summary:
            self.summaries += 1
            notes = "Something that is worth remembering.\n" * 20
            summary = "\n".join(f"## {title}\n{notes}" for title in SECTIONS)
            return Reply(summary, delay=5 * SECONDS_PER_REPLY / CLOCK_FACTOR)
        reply = self.next_step(request.text)
        reply.delay = SECONDS_PER_REPLY / CLOCK_FACTOR
        return reply

    def next_step(self, context: str) -> Reply:
        while self.steps:
            name, reply = self.steps[0]
            if name and definition(name, self.day.lines_by_file[name] // 2) not in context:
                return Reply(calls=[("read", {"path": f"{name}.py"})])
            self.steps.popleft()
            if reply:
                return reply
        return Reply("Noted.")


@dataclass
class Prefix:
    """A request up to and including one block."""

    key: bytes
    tokens: int
    marker: Json | None


def prefixes(body: Json) -> list[Prefix]:
    blocks = [("tool", tool) for tool in body.get("tools", [])]
    for message in [{"role": "system", "content": body.get("system", [])}, *body["messages"]]:
        blocks += [(message["role"], block) for block in blocks_of(message)]
    digest = hashlib.sha256(body["model"].encode())
    found = [Prefix(b"", 0, None)]
    for role, block in blocks:
        unmarked = dict(block)
        marker = unmarked.pop("cache_control", None)
        encoded = json.dumps(unmarked, ensure_ascii=False).encode()
        digest.update(role.encode() + encoded)
        found.append(Prefix(digest.digest(), found[-1].tokens + len(encoded) // 4, marker))
    return found


class TimedCache(PromptCache):
    """Anthropic's cache. A hit renews every entry that it contains."""

    def __init__(self) -> None:
        self.lifetime: dict[bytes, int] = {}
        self.expiry: dict[bytes, float] = {}
        self.long_lived_tokens = 0

    def meter(self, body: Json) -> Usage:
        now = CLOCK_FACTOR * time.monotonic()
        parts = prefixes(body)
        marked = {place: part.marker for place, part in enumerate(parts) if part.marker}
        if len(marked) > MAX_BREAKPOINTS:
            raise ValueError("too many cache markers")
        alive = [place for place, part in enumerate(parts) if self.expiry.get(part.key, 0) > now]
        found = [place for place in alive if any(0 <= mark - place < CACHE_LOOK_BACK for mark in marked)]
        hit = max(found, default=0)
        long_lived = hit
        for place, marker in marked.items():
            is_long = place > hit and marker.get("ttl") == "1h"
            if is_long:
                long_lived = place
            if place not in alive:
                self.lifetime[parts[place].key] = LIFETIMES["long" if is_long else "short"]
        for place in list(marked) + [place for place in alive if place <= hit]:
            self.expiry[parts[place].key] = now + self.lifetime[parts[place].key]
        read, cached = parts[hit].tokens, parts[max(marked, default=0)].tokens
        self.long_lived_tokens += parts[long_lived].tokens - read
        return Usage(fresh=parts[-1].tokens - cached, cache_read=read, cache_write=cached - read)


def set_up(made: Rig, day: Day) -> None:
    path = made.agent_dir / "models.json"
    config = json.loads(path.read_text())
    for model in config["providers"]["scripted"]["models"]:
        model.update(cost=PRICES, promptCache=LIFETIMES)
    path.write_text(json.dumps(config))
    files = {"Makefile": "test:\n\t@sleep $(WAIT); seq -f 'test_retry_keeps_its_counter_%g ... ok' 400\n"}
    for name, lines in day.lines_by_file.items():
        files[f"{name}.py"] = "".join(definition(name, line) for line in range(lines))
    made.commit(files)
    made.env["LD_PRELOAD"] = str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")))
    made.env["FAKETIME"] = f"+0 x{CLOCK_FACTOR}"


def pause(minutes: float) -> None:
    time.sleep(minutes * 60 / CLOCK_FACTOR)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="the agent")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--window", type=int, default=200_000)
    parser.add_argument("--shape", choices=SHAPES, default="varied")
    parser.add_argument("--pauses", choices=PAUSES, default="mixed")
    parser.add_argument("--boomerang", action="store_true", help="send each change as a task")
    args = parser.parse_args()

    day = SHAPES[args.shape](random.Random(args.seed), PAUSES[args.pauses])
    model = ScriptedModel(day)
    cache = TimedCache()
    with rig(args.command, model.answer, window=args.window) as made:
        made.model.cache = cache
        set_up(made, day)
        agent = made.start()
        for work in day.prompts:
            pause(work.minutes_before)
            model.take_up(work)
            agent.prompt(f"/boomerang {work.text}" if args.boomerang and work.edits else work.text, timeout=120)
            assert not model.steps, f"the agent stopped in the middle of {work.text!r}"
        pause(MINUTES_AFTER_LAST_PROMPT)
        assert not made.model.refusals, made.model.refusals
        edits = made.git("diff").count("\n+def ")
        assert edits == sum(model.edits_made.values()), "an edit is missing"
        usages = [request.usage for request in made.model.requests]
    figures = {
        "bill": round(sum(usage.bill for usage in usages) + LONG_SURCHARGE * cache.long_lived_tokens),
        "requests": len(usages),
        "renewals": model.renewals,
        "summaries": model.summaries,
        "largest context": max(usage.context for usage in usages),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
