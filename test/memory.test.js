// How much memory a long-lived engine keeps.
import assert from "node:assert/strict";
import test from "node:test";
import { Sandbox } from "./support/sandbox.js";
import { tracedLog } from "./support/seeded.js";
import { StdioEngine } from "./support/stdio.js";
import { serviceLog } from "./support/workload.js";

const CALLS = Number(process.env.CTXFOLD_CALLS ?? 6000);
// Of conversations that run side by side. Many short ones soon fill every bounded table.
const STEPS = [30, 4, 4, 2, 2, 2, 2, 2, 1, 1];
const IDLE_MEGABYTES = 20;
const linuxOnly = { skip: process.platform !== "linux" && "reads /proc" };

/** Each step is a fold and a plan. Every other result is a read, for the planner to work on. */
async function converse(engine, conversation, steps) {
  let messages = [{ role: "user", parts: [{ type: "text", text: "Find the slow request." }] }];
  for (let step = 0; step < steps; step++) {
    const text = tracedLog(`${conversation}.${step}`, 60);
    const tool = step % 2 ? "read" : "bash";
    const call = { tool, callId: `${conversation}.${step}`, arguments: '{"filePath":"a.log"}' };
    const folded = await engine.send({ op: "fold", conversation, text, ...call });
    assert.equal(folded.reason, step % 2 ? "preserved" : "folded");
    messages.push({
      role: "assistant",
      parts: [{ type: "tool", text: folded.view ?? text, ...call }],
    });
    const plan = await engine.send({ op: "plan", conversation, kept: step && step + 1, messages });
    assert.ok(plan.replacements && !plan.outOfSync && !plan.warning, JSON.stringify(plan));
    messages = [];
  }
}

test(`the engine stays small and flat over ${CALLS} calls`, linuxOnly, async (t) => {
  const engine = new StdioEngine(new Sandbox(t));
  await engine.opened;
  const sizes = [engine.residentMegabytes()];
  const rounds = CALLS / STEPS.reduce((calls, steps) => calls + 2 * steps, 0);
  for (let round = 1; round <= rounds; round++) {
    await Promise.all(STEPS.map((steps, i) => converse(engine, `${round}.${i}`, steps)));
    if (round % Math.ceil(rounds / 10) === 0) sizes.push(engine.residentMegabytes());
  }
  t.diagnostic(`MB at the start and at each tenth: ${sizes.map((mb) => mb.toFixed(1)).join(" ")}`);
  assert.ok(Math.max(...sizes) < IDLE_MEGABYTES);
  assert.ok(sizes.at(-1) - sizes[5] < 1.5, "the second half adds next to nothing");
});

test("the engine gives back the memory that large outputs took", linuxOnly, async (t) => {
  const engine = new StdioEngine(new Sandbox(t));
  for (const lines of [150_000, 100_000, 50_000]) {
    const { hash } = await engine.fold(serviceLog(lines));
    assert.match(await engine.retrieve(hash, "a", { query: "ledger" }), /ERROR orders/);
  }
  await engine.fold("The reply to this shows that the engine has tidied up.");
  t.diagnostic(`${engine.residentMegabytes().toFixed(1)} MB`);
  assert.ok(engine.residentMegabytes() < IDLE_MEGABYTES);
});

test("a frame past 256 MiB is refused in 1 GiB, and the next is served", linuxOnly, async (t) => {
  const engine = new StdioEngine(new Sandbox(t), {}, ["prlimit", `--as=${1 << 30}`, "--cpu=10"]);
  const chunk = Buffer.alloc(1 << 20, "x");
  for (let i = 0; i < 300; i++) engine.child.stdin.write(chunk);
  assert.match((await engine.send({})).error, /limit of 256 MiB/);
  assert.equal((await engine.fold(serviceLog(200))).reason, "folded");
});
