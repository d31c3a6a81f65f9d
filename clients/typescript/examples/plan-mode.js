#!/usr/bin/env node
// An extension: after /plan the model can look but not touch, until the user approves its plan with /go.
import { Extension } from "rang-agent";

const LOOKING = ["read", "grep", "find", "ls"];
const agent = await Extension.connect();

// The mode is kept in the session, so it outlasts a reload or a restart.
const isPlanning = async () => {
  const { entries } = await agent.call("get_entries");
  return entries.findLast((entry) => entry.customType === "plan-mode")?.data === true;
};
const setPlanning = (data) => agent.call("append_entry", { customType: "plan-mode", data });

await agent.command("plan", "Plan without changing anything", async (request) => {
  await setPlanning(true);
  if (request) await agent.call("prompt", { message: request });
});
await agent.command("go", "Carry out the plan", async () => {
  await setPlanning(false);
  await agent.call("prompt", { message: "The plan is approved. Carry it out." });
});
await agent.hook("before_run", async () => {
  if (await isPlanning()) return { message: "Plan mode: change nothing, and answer with a numbered plan." };
});
await agent.hook("tool_call", async ({ toolName }) => {
  if (!LOOKING.includes(toolName) && (await isPlanning())) return { block: "plan mode allows only reading" };
});
await agent.serve();
