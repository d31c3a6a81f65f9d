// RANG_BIN=../../target/release/rang node bench.js
import { performance } from "node:perf_hooks";
import { Client } from "rang-agent";
import { call, scratch } from "./test/support.js";

const [DELTAS, CALLS, RUNS] = [500_000, 500, 5];
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function measure(replies, work) {
  const figures = [];
  for (let run = 0; run < RUNS; run++) {
    const { options, remove } = scratch(replies);
    const agent = await Client.start({ ...options, args: ["--no-session"] });
    await agent.call("set_auto_compaction", { enabled: false });
    figures.push(await work(agent));
    await agent.close().then(remove);
  }
  return median(figures);
}

const rate = await measure(["a ".repeat(DELTAS)], async (agent) => {
  let [count, began] = [0, performance.now()];
  for await (const event of agent.stream("Go")) count += event.type === "message_update";
  return (count / (performance.now() - began)) * 1000;
});
const calls = Array.from({ length: CALLS }, (_, n) => call("echo", { n }));
const turn = await measure([...calls, "done"], async (agent) => {
  const moments = [];
  await agent.tool({ name: "echo", description: "Echoes", run: ({ n }) => moments.push(performance.now()) && n });
  await agent.run("Go");
  return median(moments.slice(1).map((moment, place) => moment - moments[place]));
});
console.log(`${Math.round(rate)} deltas a second, ${turn.toFixed(3)} ms from one tool call to the next`);
