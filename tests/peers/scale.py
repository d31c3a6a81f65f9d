"""rang alone under load: many sessions, many turns, and tickets in a large repository.

scale.py COMMAND [PART ...]
"""

from __future__ import annotations

import itertools
import resource
import statistics
import sys
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from driver import Agent, rig
from model_server import SECTIONS, Reply, Request, Usage, in_order, sse, write_anthropic

Figures = dict[str, float]


class Drip(BaseHTTPRequestHandler):
    """Streams 20 deltas a second until the agent hangs up."""

    def log_message(self, *_: Any) -> None:
        pass

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in write_anthropic(Reply("word " * 2000, deltas=2000), Usage(), 1):
            self.wfile.write(sse(event).encode())
            time.sleep(0.05)


class DripServer(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, *_: Any) -> None:
        pass


def ask(agent: Agent, message: str, **fields: Any) -> None:
    agent.run("prompt", message=message, **fields)
    agent.seen.clear()


def live_sessions(command: str) -> Figures:
    server = DripServer(("127.0.0.1", 0), Drip)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    slow = {"baseUrl": f"http://127.0.0.1:{server.server_port}", "api": "anthropic-messages", "models": [{"id": "m"}]}
    with rig(command, in_order()) as made:
        agent = made.start()
        agent.data("register_provider", name="slow", config=slow)
        sessions = [agent.data("open_session")["sessionId"] for _ in range(1000)]
        for session in sessions:
            ask(agent, "hi", sessionId=session)
        silent = set(sessions[:200])
        for session in silent:
            agent.data("set_model", sessionId=session, provider="slow", modelId="m")
            agent.data("prompt", sessionId=session, message="go on")
        while silent:
            record = agent.until(lambda r: r["type"] in ("message_update", "agent_settled"))
            assert record["type"] == "message_update", record
            silent.discard(record["sessionId"])
        aborts = []
        for session in sessions[:20]:
            agent.data("get_state")
            began = time.perf_counter()
            agent.data("abort", sessionId=session)
            aborts.append(1000 * (time.perf_counter() - began))
        return {
            "1,000 sessions, 200 streaming, MB": agent.memory_mb(),
            "abort among them, median ms": statistics.median(aborts),
            "abort among them, slowest of 20, ms": max(aborts),
        }


def turns(command: str) -> Figures:
    summary = "\n\n".join(f"## {name}\nOne line." for name in SECTIONS)
    figures = {}
    with rig(
        command, lambda r: Reply(summary if r.wants_summary else "word " * 400), "openai-completions", 32_000
    ) as made:
        agent = made.start()
        for turn in range(1, 10_001):
            ask(agent, f"Question {turn}")
            made.model.requests.clear()
            if turn in (1000, 10_000):
                figures[f"after {turn:,} turns with compaction, MB"] = agent.memory_mb("VmRSS")
    return figures


def churn(command: str) -> Figures:
    figures = {}
    with rig(command, in_order()) as made:
        agent = made.start()
        for count in range(1, 10_001):
            session = agent.data("open_session")["sessionId"]
            ask(agent, "hi", sessionId=session)
            agent.data("close_session", sessionId=session)
            made.model.requests.clear()
            if count in (1000, 10_000):
                figures[f"after {count:,} opened, used and closed sessions, MB"] = agent.memory_mb("VmRSS")
    return figures


def tickets(command: str) -> Figures:
    """The time from one finished unit to the next, so it includes the scripted model and the unit's commands."""

    def work(request: Request) -> Reply:
        name = request.text.split("Write ")[1].split()[0]
        return (
            Reply("Done.")
            if request.messages[-1].role == "tool"
            else Reply(calls=[("bash", {"command": f"date > {name}"})])
        )

    with rig(command, work) as made:
        made.commit({f"src/{i % 200}/{i}.txt": f"line {i}\n" * 100 for i in range(10_000)})
        units = [{"id": f"u{i}", "objective": f"Write u{i}", "verify": [f"test -s u{i}"]} for i in range(30)]
        agent = made.start()
        agent.data("ticket_create", title="Many units", plan={"units": units}, autoApprove=["plan", "diff"])
        times = []
        for done in range(1, len(units) + 1):
            while (card := agent.event("ticket_update", timeout=120))["unitsDone"] < done:
                assert card["state"] != "blocked", card
            times.append(time.perf_counter())
        gaps = [1000 * (later - earlier) for earlier, later in itertools.pairwise(times)]
        return {
            "ticket unit in 10,000 files, median ms": statistics.median(gaps),
            "ticket unit in 10,000 files, slowest of 29, ms": max(gaps),
        }


PARTS: list[Callable[[str], Figures]] = [live_sessions, turns, churn, tickets]

if __name__ == "__main__":
    # The usual limit of a login shell, which the agent inherits.
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    for part in (part for part in PARTS if not sys.argv[2:] or part.__name__ in sys.argv[2:]):
        for name, value in part(sys.argv[1]).items():
            print(f"{name:55}{value:10.1f}", flush=True)
