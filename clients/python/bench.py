"""RANG_BIN=../../target/release/rang python bench.py"""

import asyncio
import itertools
import json
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

import rang

DELTAS, CALLS, RUNS = 500_000, 500, 5


def options(folder, replies):
    lines = (json.dumps({"type": "message", "message": {"role": "assistant", "content": reply}}) for reply in replies)
    Path(folder, "replies.jsonl").write_text("\n".join(lines))
    return {"cwd": folder, "model": "replay:replies.jsonl", "args": ["--no-session", "--agent-dir", f"{folder}/agent"]}


def blocking(options):
    moments = []
    with rang.Client(**options) as agent:
        agent.set_auto_compaction(False)
        agent.tool(lambda n: moments.append(perf_counter()), name="echo")
        began = perf_counter()
        return sum(event["type"] == "message_update" for event in agent.stream("Go")) / (
            perf_counter() - began
        ), moments


async def with_asyncio(options):
    moments, count = [], 0

    async def echo(n: int):
        moments.append(perf_counter())

    async with rang.AsyncClient(**options) as agent:
        await agent.set_auto_compaction(False)
        await agent.tool(echo)
        began = perf_counter()
        async for event in agent.stream("Go"):
            count += event["type"] == "message_update"
        return count / (perf_counter() - began), moments


def measure(client, replies):
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as folder:
            yield client(options(folder, replies))


calls = [[{"type": "toolCall", "id": f"call{n}", "name": "echo", "arguments": {"n": n}}] for n in range(CALLS)]
for name, client in {"blocking": blocking, "asyncio": lambda options: asyncio.run(with_asyncio(options))}.items():
    rate = median(rate for rate, _ in measure(client, ["a " * DELTAS]))
    turn = median(median(b - a for a, b in itertools.pairwise(at)) for _, at in measure(client, [*calls, "done"]))
    print(f"{name}: {rate:.0f} deltas a second, {turn * 1000:.3f} ms from one tool call to the next")
