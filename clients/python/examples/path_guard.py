#!/usr/bin/env python3
"""An extension that keeps `edit` and `write` away from some files. It does not see what a command writes."""

from pathlib import Path

import rang

PROTECTED = ("*.lock", ".env*", "migrations/*")
agent = rang.Extension()


@agent.hook("tool_call", tools=["edit", "write"])
def guard(call):
    path = Path(call["args"]["path"].removeprefix("@")).expanduser().resolve()
    if any(path.match(pattern) for pattern in PROTECTED):
        return {"block": f"{path.name} is protected"}


agent.serve()
