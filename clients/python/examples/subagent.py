#!/usr/bin/env python3
"""An extension that lets the model hand a job to a session with an empty context."""

import asyncio

import rang


async def main():
    async with rang.AsyncExtension() as agent:

        async def subagent(job: str) -> str:
            """Give a self-contained job to another agent, and get its report. Several can run at once."""
            # An abort cancels this function, which closes the session.
            async with await agent.open_session() as helper:
                return (await helper.run(job)).text

        await agent.tool(subagent, timeout_ms=30 * 60_000)
        await agent.serve()


asyncio.run(main())
