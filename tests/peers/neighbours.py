"""How long one session's large input delays another session, in milliseconds.

neighbours.py COMMAND [PART_OF_A_CASE_NAME ...]

While a case runs, a second session is asked for its state again and again. "Delay" is the slowest answer. "Thread" is
the most CPU time that the shared thread spent on the way to one answer, which a busy machine hardly changes. The rest
of a delay is a large line that is ahead in stdin or stdout. Each figure is the median of three rounds.
SCALE=0.1 in the environment makes every input a tenth as large.
"""

from __future__ import annotations

import base64
import contextlib
import itertools
import json
import os
import random
import re
import statistics
import struct
import subprocess
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from driver import Rig, rig
from features import save_session
from model_server import SECTIONS, Handler, Json, Reply, Usage, in_order, sse, write_anthropic

SCALE = float(os.environ.get("SCALE", "1"))
MB = int(1_000_000 * SCALE)
MESSAGES = 2 * int(15_000 * SCALE)
ROUNDS = 3
HEAD_BYTES = 300


def stream_of(reply: Reply) -> bytes:
    return "".join(sse(event) for event in write_anthropic(reply, Usage(), 1)).encode()


SUMMARY = stream_of(Reply("\n\n".join(f"## {name}\nOne line." for name in SECTIONS)))


class Prepared(Handler):
    """Neither parses a request nor builds a reply, which would hold up the thread that measures."""

    streams: Iterator[bytes] = iter(())

    def do_POST(self) -> None:
        self.read_body()
        self.send(200, {"Content-Type": "text/event-stream"}, next(Prepared.streams, SUMMARY))


class Client:
    """Keeps only the start of each line, so that a long one costs it little."""

    def __init__(self, made: Rig) -> None:
        argv = [*made.argv, "--mode", "rpc"]
        self.child = subprocess.Popen(argv, cwd=made.work, env=made.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.heads = self.read_heads()
        self.call("open_session")

    def read_heads(self) -> Iterator[bytes]:
        assert self.child.stdout
        head = b""
        while chunk := os.read(self.child.stdout.fileno(), 1 << 16):
            start = 0
            while (end := chunk.find(b"\n", start)) >= 0:
                yield head + chunk[start : min(end, start + HEAD_BYTES)]
                head = b""
                start = end + 1
            head = (head + chunk[start : start + HEAD_BYTES])[:HEAD_BYTES]

    def write(self, line: bytes) -> None:
        assert self.child.stdin
        self.child.stdin.write(line)
        self.child.stdin.flush()

    def read_until(self, mark: bytes) -> list[bytes]:
        """Returns the lines that a case could be waiting for."""
        seen = []
        for head in self.heads:
            if not head.startswith((b'{"type":"message_update"', b'{"type":"bash_execution_update"')):
                assert b'"success":false' not in head, head
                assert b'"outcome":"failed"' not in head, head
                seen.append(head)
                if mark in head:
                    return seen
        raise EOFError("the agent exited")

    def call(self, kind: str, **fields: Any) -> list[bytes]:
        self.write(line_of({"id": "call", "type": kind} | fields))
        return self.read_until(b'"id":"call"')

    def thread_ms(self) -> float:
        return int(Path(f"/proc/{self.child.pid}/task/{self.child.pid}/schedstat").read_text().split()[0]) / 1e6


def line_of(command: Json) -> bytes:
    return json.dumps(command).encode() + b"\n"


@dataclass
class Case:
    command: Json
    before: list[Json] = field(default_factory=lambda: [{"type": "new_session"}])
    replies: list[Reply] = field(default_factory=list)
    # What the client's own tool answers.
    tool_content: list[Json] | None = None


@dataclass
class Worst:
    delay_ms: float = 0
    thread_ms: float = 0


def measure(client: Client, case: Case) -> Worst:
    for command in case.before:
        client.call(command["type"], **command)
    Prepared.streams = iter([stream_of(reply) for reply in case.replies])
    line = line_of({"id": "case"} | case.command)
    end = b'"agent_settled"' if case.command["type"] in ("prompt", "boomerang") else b'"id":"case"'
    if case.tool_content:
        answer = line_of({"type": "tool_response", "content": case.tool_content})
        client.write(line)
        request = re.search(rb'"id":"[^"]+"', client.read_until(b'"tool_request"')[-1])
        assert request
        line = b"{" + request[0] + b"," + answer[1:]
    client.write(line)

    worst = Worst()
    # Some work, such as freeing memory, follows the last record.
    probes_left = 5
    has_ended = False
    while probes_left:
        thread_before = client.thread_ms()
        began = time.perf_counter()
        seen = client.call("get_state", sessionId="s1")
        delay_ms = 1000 * (time.perf_counter() - began)
        worst.delay_ms = max(worst.delay_ms, delay_ms)
        worst.thread_ms = max(worst.thread_ms, min(delay_ms, client.thread_ms() - thread_before))
        has_ended = has_ended or any(end in head for head in seen)
        probes_left -= has_ended
        time.sleep(0.001)
    return worst


def prompt(message: str = "Go on.", **fields: Any) -> Json:
    return {"type": "prompt", "message": message} | fields


def calling(tool: str, **arguments: Any) -> Case:
    return Case(prompt(), replies=[Reply(calls=[(tool, arguments)])])


def words(size: int) -> str:
    return "some words of text on a line of its own\n" * (size // 40)


def noisy_image(size: int) -> Json:
    """A PNG of about `size` bytes."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    side = int((size / 3) ** 0.5)
    noise = random.Random(0)
    pixels = zlib.compress(b"".join(b"\0" + noise.randbytes(3 * side) for _ in range(side)), 0)
    chunks = [b"IHDR" + struct.pack(">2I5B", side, side, 8, 2, 0, 0, 0), b"IDAT" + pixels, b"IEND"]
    data = b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))
    return {"type": "image", "mimeType": "image/png", "data": base64.b64encode(data).decode()}


def cases(made: Rig) -> dict[str, Callable[[], Case]]:
    numbers = itertools.count()

    def long_session() -> Json:
        path = save_session(made, made.root / f"long-{next(numbers)}.jsonl", MESSAGES)
        return {"type": "switch_session", "sessionPath": path}

    def in_long_session(kind: str, *before: Json, **fields: Any) -> Callable[[], Case]:
        return lambda: Case({"type": kind} | fields, [long_session(), *before])

    def client_tool(content: Json) -> Case:
        register = {"type": "register_tool", "name": "fetch", "description": "Fetches."}
        return Case(prompt(), [{"type": "new_session"}, register], [Reply(calls=[("fetch", {})])], [content])

    def edit() -> Case:
        (made.work / "edited.txt").write_text(words(10 * MB) + "the end\n")
        return calling("edit", path="edited.txt", edits=[{"oldText": "the end", "newText": "more"}])

    late_entry = f"{MESSAGES - 2:08x}"
    to_start = {"type": "navigate_tree", "entryId": f"{1:08x}"}
    queries = "messages entries tree session_stats fork_messages context last_assistant_text".split()
    return {
        **{f"30 MB session: get_{name}": in_long_session(f"get_{name}") for name in queries},
        "30 MB session: switch_session": lambda: Case(long_session(), [long_session()]),
        "30 MB session: new_session": in_long_session("new_session", {"type": "get_context"}),
        "30 MB session: fork": in_long_session("fork", entryId=late_entry),
        "30 MB session: clone": in_long_session("clone"),
        "30 MB session: navigate_tree": in_long_session("navigate_tree", to_start, entryId=late_entry),
        "30 MB session: export_html": in_long_session("export_html"),
        "30 MB session: compact": in_long_session("compact"),
        "30 MB session: first prompt": in_long_session("prompt", message="Go on."),
        "30 MB session: later prompt": in_long_session("prompt", {"type": "get_context"}, message="Go on."),
        "30 MB session: boomerang": in_long_session("boomerang", task="Look.", followUp=False),
        "10 MB prompt": lambda: Case(prompt(words(10 * MB))),
        "10 MB steer": lambda: Case({"type": "steer", "message": words(10 * MB)}),
        "10 MB append_entry": lambda: Case({"type": "append_entry", "customType": "note", "data": words(10 * MB)}),
        "10 MB send_message": lambda: Case({"type": "send_message", "customType": "note", "text": words(10 * MB)}),
        "10 MB image in a prompt": lambda: Case(prompt(images=[noisy_image(10 * MB)])),
        "10 MB image from a tool": lambda: client_tool(noisy_image(10 * MB)),
        "10 MB text from a tool": lambda: client_tool({"type": "text", "text": words(10 * MB)}),
        "4 MB reply in 100,000 deltas": lambda: Case(prompt(), replies=[Reply(words(4 * MB), deltas=MB // 10)]),
        "1 MB write": lambda: calling("write", path="written.txt", content=words(MB)),
        "edit in 10 MB": edit,
        "100 MB from the bash tool": lambda: calling("bash", command=f"yes | head -c {100 * MB}"),
        "100 MB from the bash command": lambda: Case({"type": "bash", "command": f"yes | head -c {100 * MB}"}),
    }


def main(command: str, wanted: list[str]) -> None:
    with rig(command, in_order(), window=100_000_000) as made, contextlib.ExitStack() as cleanup:
        made.model.RequestHandlerClass = Prepared
        models_file = made.agent_dir / "models.json"
        models = json.loads(models_file.read_text())
        models["providers"]["scripted"]["models"][0]["input"] = ["text", "image"]
        models_file.write_text(json.dumps(models))
        client = Client(made)
        cleanup.callback(client.child.kill)
        print(f"{'':45}{'delay':>10}{'thread':>10}")
        for name, make_case in cases(made).items():
            if wanted and not any(part in name for part in wanted):
                continue
            rounds = [measure(client, make_case()) for _ in range(ROUNDS)]
            delay_ms = statistics.median(worst.delay_ms for worst in rounds)
            thread_ms = statistics.median(worst.thread_ms for worst in rounds)
            print(f"{name:45}{delay_ms:10.1f}{thread_ms:10.1f}", flush=True)
            # The long sessions would add up to gigabytes.
            client.call("new_session")
            for path in list(made.root.rglob("*.jsonl")):
                path.unlink()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
