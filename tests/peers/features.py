"""Times rang's commands and tools at a usual size and at ten times that, in milliseconds.

features.py COMMAND [PART ...]
"""

from __future__ import annotations

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from driver import Agent, Rig, rig
from model_server import APIS, SECTIONS, Json, Reply, in_order

Timings = Iterator[tuple[str, float]]


def timed(agent: Agent, kind: str, **fields: Any) -> float:
    """Until the response has arrived whole. Parsing it is left out."""
    began = time.perf_counter()
    agent.send({"id": "timed", "type": kind} | fields)
    while b'"id":"timed"' not in (line := agent.lines.get(timeout=120))[:200]:
        assert line, "the agent exited"
    took = 1000 * (time.perf_counter() - began)
    assert b'"success":true' in line[:200], line[:400]
    return took


def timed_run(agent: Agent, message: str) -> float:
    began = time.perf_counter()
    assert agent.prompt(message, timeout=300)[-1]["outcome"] == "completed", agent.seen[-1]
    return 1000 * (time.perf_counter() - began)


def save_session(made: Rig, path: Path, messages: int) -> str:
    stamp = {"timestamp": "2026-01-01T00:00:00.000Z"}
    lines: list[Json] = [{"type": "session", "version": 3, "id": path.stem, "cwd": str(made.work)} | stamp]
    for i in range(messages):
        text = f'Step {i}: the `parser` now reads **é** and "quotes".\n' * (30 if i % 2 else 2)
        message = {"role": ["user", "assistant"][i % 2], "content": [{"type": "text", "text": text}]}
        entry = {"type": "message", "id": f"{i:08x}", "parentId": f"{i - 1:08x}" if i else None, "message": message}
        lines.append(entry | stamp)
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return str(path)


def session(command: str, scale: int) -> Timings:
    summary, count = "\n\n".join(f"## {name}\nOne line." for name in SECTIONS), 1000 * scale
    with rig(command, lambda _: Reply(summary), "openai-completions", 10_000_000) as made:
        agent, path = made.start(), save_session(made, made.root / "long.jsonl", count)
        commands: list[tuple[str, Json]] = [
            ("switch_session", {"sessionPath": path}),
            *((f"get_{name}", {}) for name in "messages entries tree session_stats fork_messages context".split()),
            ("export_html", {}),
            ("clone", {}),
            ("fork", {"entryId": f"{count - 2:08x}"}),
            ("navigate_tree", {"entryId": f"{count - 5:08x}"}),
        ]
        for kind, fields in commands:
            yield f"{kind}, 1,000 messages", timed(agent, kind, **fields)
        before = agent.cpu_seconds()
        timed(agent, "compact")
        yield "compact, 1,000 messages (CPU)", 1000 * (agent.cpu_seconds() - before)
        began = time.perf_counter()
        subprocess.run([*made.argv, "--export", path], cwd=made.work, env=made.env, check=True, capture_output=True)
        yield "rang --export, 1,000 messages", 1000 * (time.perf_counter() - began)


def saved(command: str, scale: int) -> Timings:
    with rig(command, in_order()) as made:
        for i in range(100 * scale):
            save_session(made, made.root / "saved" / f"{i}.jsonl", 40)
        agent = made.start("--session-dir", str(made.root / "saved"))
        yield "list_saved_sessions, 100 files", timed(agent, "list_saved_sessions")


def tools(command: str, scale: int) -> Timings:
    edit = [{"oldText": "let value_20000 =", "newText": "let renamed ="}]
    calls: list[tuple[str, str, Json]] = [
        ("grep, 5,000 files", "grep", {"pattern": r"fn handler_4999\b", "path": "src"}),
        ("find, 5,000 files", "find", {"pattern": "**/4999.rs"}),
        ("read at the end of 1 MB", "read", {"path": "big.rs", "offset": 25_000 * scale - 10}),
        # The first change of a run waits for the checkpoint, which a real model's thinking would hide.
        ("first checkpoint, 5,000 files", "write", {"path": "note.txt", "content": "A note."}),
        ("edit in 1 MB", "edit", {"path": "big.rs", "edits": edit}),
    ]
    with rig(command, in_order(*(Reply(calls=[call[1:]]) for call in calls))) as made:
        for i in range(5000 * scale):
            (folder := made.work / "src" / str(i // 50)).mkdir(parents=True, exist_ok=True)
            (folder / f"{i}.rs").write_text(f"fn handler_{i}() {{}}\n" + "// some words of comment\n" * 80)
        (made.work / "big.rs").write_text(
            "".join(f'let value_{i} = compute("input {i}");\n' for i in range(25_000 * scale))
        )
        ends = [
            r for r in made.start("--tools", "+grep,+find").prompt("work", 120) if r["type"] == "tool_execution_end"
        ]
        for (name, *_), end in zip(calls, ends, strict=True):
            assert not end["isError"], end
            yield name, end["durationMs"]


def skills(command: str, scale: int) -> Timings:
    with rig(command, in_order()) as made:
        for i in range(50 * scale):
            (folder := made.agent_dir / "skills" / f"skill-{i}").mkdir(parents=True)
            (folder / "SKILL.md").write_text(
                f"---\nname: skill-{i}\ndescription: Does job {i}.\n---\n" + "A step.\n" * 200
            )
        agent = made.start()
        agent.data("get_state")
        yield "start, 50 skills", 1000 * (time.perf_counter() - agent.started)
        yield "reload, 50 skills", timed(agent, "reload")


def rethrow(command: str, scale: int) -> Timings:
    with rig(command, in_order(), "openai-completions") as made:
        agent = made.start()
        timed_run(agent, f"/boomerang Improve it --rethrow {min(100 * scale, 999)}")
        yield "rethrow 100, or 999 (CPU)", 1000 * agent.cpu_seconds()


def providers(command: str, scale: int) -> Timings:
    deltas = 5000 * scale
    for api, *_ in APIS.values():
        with rig(command, in_order(Reply("ok"), Reply("word " * deltas, deltas=deltas)), api, 10_000_000) as made:
            agent = made.start("--session", save_session(made, made.root / "long.jsonl", 1000 * scale))
            for name in ("encode 1,000 messages", "parse 5,000 deltas"):
                agent.data("get_state")
                before = agent.cpu_seconds()
                timed_run(agent, "go on")
                yield f"{api}: {name} (CPU)", 1000 * (agent.cpu_seconds() - before)


PARTS: list[Callable[[str, int], Timings]] = [session, saved, tools, skills, rethrow, providers]

if __name__ == "__main__":
    print(f"{'':55}{'usual':>10}{'ten times':>10}")
    for part in (part for part in PARTS if not sys.argv[2:] or part.__name__ in sys.argv[2:]):
        usual, large = (dict(part(sys.argv[1], scale)) for scale in (1, 10))
        for name, value in usual.items():
            print(f"{name:55}{value:10.1f}{large[name]:10.1f}", flush=True)
