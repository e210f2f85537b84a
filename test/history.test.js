// The planner in the real hosts, judged by the requests that reach the model.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Dsh, DshWeb } from "./support/dsh.js";
import { HOST_TEST } from "./support/host.js";
import { resultsOf } from "./support/model.js";
import { OpenCodeV1, OpenCodeV2 } from "./support/opencode.js";
import { hashIn, retrieveAll, sourceFile } from "./support/workload.js";

const CONTEXT_LIMIT = 60_000;
/** A first read then arrives as the host gave it, which is what its retrieval is compared with. */
const WHOLE_READS = { lineNumbers: "full" };
const MOST_STEPS = 30;

/** The system prompt is left out, since it holds the date. */
const conversationOf = ({ messages }) => messages.slice(1).map((each) => JSON.stringify(each));

/** The positions of the requests that do not start with the whole request before them. */
function rewrites(requests) {
  const texts = requests.map(conversationOf);
  const extends_ = (i) => i === 0 || texts[i - 1].every((text, j) => text === texts[i][j]);
  return [...texts.keys()].filter((i) => !extends_(i));
}

async function takeSmallSteps(host, agent) {
  for (const word of ["one", "two", "three"]) await agent.call(...host.shellCall(`echo ${word}`));
}

/** Tool inputs are never folded, so this gives no cause for a further batch. */
function fillWindow(host, agent, step) {
  return agent.call(...host.shellCall(`: ${`note ${step} `.repeat(1000)}`));
}

async function checkBatch(t, host, agent) {
  const { requests } = agent;
  const reads = Array.from({ length: 10 }, (_, n) =>
    host.readCall(host.write(`part${n}.c`, sourceFile(n))),
  );
  const [first] = await agent.callAll(reads);

  await t.test("a repeated read arrives as a pointer", async () => {
    const second = await agent.call(...reads[0]);
    assert.ok(second.length < first.length / 10, second);
    assert.equal((await host.ctxfold("retrieve", hashIn(second))).stdout, first);
  });

  for (let step = 0; step < MOST_STEPS && rewrites(requests).length === 0; step++)
    await fillWindow(host, agent, step);
  const batch = requests.length - 1;
  await takeSmallSteps(host, agent);

  await t.test("the prefix is stable but for one batch", (t) => {
    assert.deepEqual(rewrites(requests), [batch]);
    assert.ok(batch > 3, `a batch in request ${batch}`);
    const [before, after] = [batch - 1, batch].map((i) => JSON.stringify(requests[i]).length);
    t.diagnostic(`request ${batch} has ${after} characters, after ${before}`);
    assert.ok(after < before);
  });

  await t.test("the batch folds several results, and each comes back exact", async () => {
    const [before, after] = [batch - 1, batch].map((i) => resultsOf(requests[i]));
    const folded = [...before].filter(([id, text]) => after.get(id).length < text.length / 2);
    assert.ok(folded.length > 1);
    for (const [id, text] of folded) {
      const { stdout } = await host.ctxfold("retrieve", hashIn(after.get(id)));
      assert.equal(stdout, text);
    }
  });
}

for (const Host of [OpenCodeV1, OpenCodeV2, DshWeb]) {
  test(`history in ${Host.name}`, HOST_TEST, async (t) => {
    const host = await Host.start(t, { contextLimit: CONTEXT_LIMIT, options: WHOLE_READS });
    const first = await host.prompt("Read the sources", (agent) => checkBatch(t, host, agent));

    await t.test("the prefix is stable after a restart", async () => {
      const script = (agent) => takeSmallSteps(host, agent);
      const { requests } = await host.prompt("Go on", script, { session: first.session });
      assert.deepEqual(rewrites([first.requests.at(-1), ...requests]), []);
    });
  });
}

test("a pointer is repaired when DeepSeek Harness prunes its target", HOST_TEST, async (t) => {
  const host = await Dsh.start(t, {
    contextLimit: 30_000,
    options: { ...WHOLE_READS, invalidation: "off" },
  });
  const read = (n) => host.readCall(host.write(`part${n}.c`, sourceFile(n)));
  await host.prompt("Read the sources", async (agent) => {
    const results = () => [...resultsOf(agent.requests.at(-1)).values()];
    const [first] = await agent.callAll([0, 1, 2, 3].map(read));
    hashIn(await agent.call(...read(0)));
    for (let step = 0; step < MOST_STEPS && results()[0] === first; step++)
      await fillWindow(host, agent, step);
    assert.match(results()[0], /tool result middle pruned/);
    assert.equal(results()[4], first);
  });
});

for (const Host of [OpenCodeV2, Dsh]) {
  test(
    `a summary in ${Host.name} shares the cache, and hashes outlive it`,
    HOST_TEST,
    async (t) => {
      const host = await Host.start(t, {
        contextLimit: 30_000,
        options: { ...WHOLE_READS, invalidation: "off" },
        // With less room, OpenCode leaves the oldest messages out of the request for a summary.
        config: { compaction: { buffer: 12_000 } },
      });
      const read = host.readCall(host.write("part.c", sourceFile(0).slice(0, 3000)));
      await host.prompt("Read the source", async (agent) => {
        const [first, pointer] = [await agent.call(...read), await agent.call(...read)];
        const summary = () =>
          host.model.sideRequests.find((request) => resultsOf(request).size > 0);
        for (let step = 0; step < MOST_STEPS && !summary(); step++)
          await fillWindow(host, agent, step);
        assert.deepEqual([...resultsOf(summary()).values()].slice(0, 2), [first, pointer]);
        assert.ok(![...resultsOf(agent.requests.at(-1)).values()].includes(first));
        assert.equal(await retrieveAll(agent, hashIn(pointer)), first);
      });
    },
  );
}
