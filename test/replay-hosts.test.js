// Replays of what the real hosts export, held against the requests that reached the model.
import { encode } from "gpt-tokenizer/encoding/o200k_base";
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { Dsh } from "./support/dsh.js";
import { HOST_TEST } from "./support/host.js";
import { textOf } from "./support/model.js";
import { OpenCodeV1, OpenCodeV2 } from "./support/opencode.js";
import { engine } from "./support/sandbox.js";
import { failingBuild, hashIn, sourceFile } from "./support/workload.js";

const sum = (values) => values.reduce((total, value) => total + value, 0);

function tokensSent(requests) {
  const messages = requests.flatMap(({ messages }) => messages.slice(1));
  return sum(messages.map((message) => encode(textOf(message)).length));
}

function assertNear(estimate, real) {
  assert.ok(Math.abs(estimate / real - 1) < 0.15, `${estimate} estimated, ${real} real`);
}

async function figures(host, ...args) {
  return JSON.parse((await host.run(engine, [...args, "--json"])).stdout);
}

async function work(host, agent) {
  const read = host.readCall(host.write("part.c", sourceFile(1)));
  const [build] = await agent.callAll([host.shellCall(failingBuild(host)), read]);
  await agent.call(...host.readCall("missing.c"));
  await agent.call(...read);
  return build;
}

async function recordOpenCode(Host, t) {
  const host = await Host.start(t, { plugin: null });
  const { session, requests } = await host.prompt("Fix it", (agent) => work(host, agent));
  return { host, requests, path: host.write("export.json", await host.export(session)) };
}

/** With the host's default of compressed logs. */
async function recordDsh(t) {
  const host = await Dsh.start(t, { plugin: null });
  const path = join(host.root, "logs");
  await host.configure({
    plugin: null,
    rows: [{ id: "session-persistence-jsonl", config: { root: path } }],
  });
  const args = [host.script, "--profile", host.profile, "Fix it"];
  const { requests } = await host.play("node", args, (agent) => work(host, agent));
  return { host, requests, path };
}

for (const [format, record] of [
  ["opencode-v1", (t) => recordOpenCode(OpenCodeV1, t)],
  ["opencode-v2", (t) => recordOpenCode(OpenCodeV2, t)],
  ["dsh", recordDsh],
]) {
  test(`replays what ${format} recorded`, HOST_TEST, async (t) => {
    const { host, requests, path } = await record(t);
    const replay = await figures(host, "replay", path, "--prefix-tokens", "0");
    t.diagnostic(`${replay.tokensSentWithout} tokens estimated, ${tokensSent(requests)} sent`);
    assert.deepEqual(replay.skipped, []);
    assert.deepEqual(
      replay.byConversation.map((one) => one.format),
      [format],
    );
    assert.equal(replay.requests, requests.length);
    assertNear(replay.tokensSentWithout, tokensSent(requests));
    assert.deepEqual(replay.byStrategy.map(({ name }) => name).sort(), ["log", "pointer"]);
    assert.ok(replay.inputBillSavedPct > 50);
    // Each host has cut the build's log. OpenCode keeps the whole where a replay looks for it.
    assert.equal(/1 result had been cut by the host/.test(replay.notes.join()), format === "dsh");
  });
}

test("a run with ctxfold is counted, and its export replays alike", HOST_TEST, async (t) => {
  const host = await OpenCodeV1.start(t);
  const { session, requests } = await host.prompt("Fix it", async (agent) => {
    const hash = hashIn(await work(host, agent));
    await agent.call("headroom_retrieve", { hash, query: "retry_limit" });
  });
  const exported = await host.export(session);
  const stats = await figures(host, "stats");
  assert.deepEqual(
    stats.byHost.map(({ name }) => name),
    ["opencode-v1"],
  );
  assert.deepEqual([stats.requests, stats.extraTurns], [requests.length - 1, 1]);
  const rates = stats.byStrategy.map(({ name, retrievalRatePct }) => [name, retrievalRatePct]);
  assert.deepEqual(Object.fromEntries(rates), { log: 100, pointer: 0 });
  // No request follows the last step, so ctxfold never learns of its usage.
  const usage = JSON.parse(exported).messages.flatMap(({ info }) => info.tokens ?? []);
  assert.equal(stats.reportedCachedTokens, sum(usage.slice(0, -1).map(({ cache }) => cache.read)));

  const replay = await figures(host, "replay", host.write("export.json", exported));
  assert.match(replay.notes.join(), /1 result had been folded already: .* recorded original size/);
  assert.deepEqual([replay.requests, replay.extraTurns], [stats.requests, 1]);
  const saved = ({ byTool }) =>
    sum(
      byTool
        .filter(({ name }) => ["bash", "read"].includes(name))
        .map((tool) => tool.tokensSentWithout - tool.tokensSentWith),
    );
  assertNear(saved(replay), saved(stats));
});
