// Usage: bun host.js PLUGIN CONVERSATIONS
// Calls a plugin's hooks as OpenCode v1 does, and prints the milliseconds that each call took.
import { readFileSync } from "node:fs";

const MODEL = {
  providerID: "anthropic",
  cost: { input: 3, output: 15, cache: { read: 0.3, write: 3.75 } },
  limit: { context: 1_000_000 },
};

const [plugin, script] = process.argv.slice(2);
const { default: exported } = await import(plugin);
const ignore = async () => {};
const hooks = await (exported.server ?? exported)({
  client: { app: { log: ignore }, tui: { showToast: ignore } },
  directory: process.cwd(),
  worktree: process.cwd(),
});
const played = { output: [], history: [], changed: 0 };

async function timed(times, hook, ...args) {
  const start = performance.now();
  await hooks[hook](...args);
  times.push(performance.now() - start);
}

async function converse(sessionID, calls) {
  const request = {
    info: { id: "request", role: "user", sessionID },
    parts: [{ id: "text", type: "text", text: "Find out why the parcel invoice test fails." }],
  };
  await hooks["chat.message"]?.({ sessionID }, { message: request.info, parts: request.parts });
  const history = [request];
  for (const [step, { tool, args, output }] of calls.entries()) {
    // The host loads the messages anew for each request.
    const messages = structuredClone(history);
    await timed(played.history, "experimental.chat.messages.transform", {}, { messages });
    await hooks["chat.params"]?.({ sessionID, agent: "build", model: MODEL }, { options: {} });

    const callID = `${sessionID}_${step}`;
    const result = { title: tool, output, metadata: tool === "bash" ? { exit: 0 } : {} };
    await timed(played.output, "tool.execute.after", { tool, sessionID, callID, args }, result);
    if (result.output !== output) played.changed++;
    const state = { status: "completed", input: args, time: {}, ...result };
    history.push({
      info: { id: `step_${callID}`, role: "assistant", sessionID },
      parts: [{ id: `part_${callID}`, type: "tool", sessionID, callID, tool, state }],
    });
  }
}

for (const [number, calls] of JSON.parse(readFileSync(script, "utf8")).entries())
  await converse(`session_${number}`, calls);
await hooks.dispose?.();
console.log(JSON.stringify(played));
