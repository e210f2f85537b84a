// The real hosts, with a model that binds its reasoning to all the text before it.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { DshWeb } from "../support/dsh.js";
import { HOST_TEST } from "../support/host.js";
import { resultsOf } from "../support/model.js";
import { OpenCodeV1, OpenCodeV2 } from "../support/opencode.js";
import { SigningProtocol } from "../support/signing.js";
import { hashIn, serviceLog, sourceFile } from "../support/workload.js";

/** The conversation comes close to this, so that any other model would get a batch. */
const CONTEXT_LIMIT = 80_000;
const STEPS = 24;

/** Reads, repeats, a noisy log, and then notes, which fill the window and cannot be folded. */
async function work(host, agent) {
  const reads = Array.from({ length: 10 }, (_, n) =>
    host.readCall(host.write(`part${n}.c`, sourceFile(n))),
  );
  const [first] = await agent.callAll(reads);
  const pointer = await agent.call(...reads[0]);
  assert.ok(pointer.length < first.length / 10, pointer);
  host.write("run.sh", `cat <<END\n${serviceLog(600)}END\n`);
  hashIn(await agent.call(...host.shellCall("sh run.sh")));
  await agent.call(...host.shellCall("echo '// changed' >>part1.c"));
  await agent.call(...reads[1]);
  for (let step = 0; step < STEPS; step++)
    await agent.call(...host.shellCall(`: ${`note ${step} `.repeat(350)}`));
  return reads;
}

for (const Host of [OpenCodeV1, OpenCodeV2, DshWeb]) {
  test(`bound reasoning in ${Host.name}`, HOST_TEST, async (t) => {
    const protocol = new SigningProtocol();
    const settings = { protocol, modelId: "claude-fable-5-2", contextLimit: CONTEXT_LIMIT };
    const host = await Host.start(t, settings);
    let reads;
    const { session } = await host.prompt(
      "Read",
      async (agent) => (reads = await work(host, agent)),
    );
    assert.deepEqual(protocol.losses, []);

    /** Restarts the host, and says whether a repeated read became a pointer. */
    const resume = async (read) => {
      let result;
      const script = async (agent) => {
        result = await agent.call(...read);
        await agent.call(...host.shellCall("echo done"));
      };
      const { requests } = await host.prompt("Go on", script, { session });
      assert.deepEqual(protocol.losses, []);
      assert.ok(resultsOf(requests.at(-1)).size > STEPS, "the host made no summary");
      return result.length < sourceFile(0).length / 10;
    };

    await t.test("after a restart", async () => assert.equal(await resume(reads[2]), true));

    await t.test("after a restart without an engine, and then with one again", async () => {
      host.env.CTXFOLD_BINARY = join(host.root, "absent");
      assert.equal(await resume(reads[3]), false);
      delete host.env.CTXFOLD_BINARY;
      assert.equal(await resume(reads[4]), true);
    });
    t.diagnostic(`${protocol.verified} signatures were checked`);
  });
}

test("the server notices the batch that an older model gets", HOST_TEST, async (t) => {
  const protocol = new SigningProtocol();
  const settings = { protocol, modelId: "claude-sonnet-4-5", contextLimit: CONTEXT_LIMIT };
  const host = await OpenCodeV2.start(t, settings);
  await host.prompt("Read", (agent) => work(host, agent)).catch(() => undefined);
  assert.match(protocol.losses[0], /HTTP 400|dropped/);
});
