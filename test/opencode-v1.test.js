import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { HOST_TEST } from "./support/host.js";
import { OpenCodeV1 } from "./support/opencode.js";
import { checkout } from "./support/sandbox.js";
import {
  BUILD_ERROR,
  failingBuild,
  hashIn,
  outputOf,
  retrieveAll,
  serviceLog,
} from "./support/workload.js";

test("OpenCode v1", HOST_TEST, async (t) => {
  const command = [process.execPath, join(checkout, "test/support/mcp-server.js")];
  const host = await OpenCodeV1.start(t, {
    config: { mcp: { service: { type: "local", command } } },
  });
  const engines = host.watchEngines();
  const build = failingBuild(host);
  const log = await outputOf(host, build);
  let hash;

  const { session, stderr } = await host.prompt("Fix the build", async (agent) => {
    await t.test("folds a build log that the host cut, and shows its early error", async () => {
      const lines = log.split("\n");
      assert.ok(lines.length > 2000 && lines.findIndex((line) => BUILD_ERROR.test(line)) < 50);
      const view = await agent.call(...host.shellCall(build));
      assert.match(view, BUILD_ERROR);
      assert.ok(view.length < log.length / 10, `${view.length} of ${log.length} characters`);
      hash = hashIn(view);
    });

    await t.test("gives the exact original back", async () => {
      assert.equal(await retrieveAll(agent, hash), log);
    });

    await t.test("leaves reads exact, by tool and by shell", async () => {
      const source = host.read("unit.c");
      const [read, printed] = await agent.callAll([
        host.readCall("unit.c"),
        host.shellCall("cat " + host.write("other.c", source.replaceAll("step", "stage"))),
      ]);
      const lines = [...read.matchAll(/^\d+: (.*\n)/gm)].map(([, line]) => line);
      assert.equal(lines.join(""), source);
      assert.equal(printed, host.read("other.c"));
    });

    await t.test("folds an MCP result", async () => {
      const view = await agent.call("service_logs");
      assert.match(view, /ERROR billing: connection to the ledger was refused/);
      const original = `${serviceLog(200, "orders")}\n\n${serviceLog(200, "billing")}`;
      assert.equal(await retrieveAll(agent, hashIn(view)), original);
    });

    await t.test("lets a subagent retrieve its parent's original", async () => {
      const started = host.model.nextAgent();
      const report = agent.call(...host.subagentCall(`Look at ${hash}`));
      const helper = await started;
      const reply = await helper.call("headroom_retrieve", { hash, query: "retry_limit" });
      helper.finish("It is undeclared.");
      assert.match(await report, /It is undeclared/);
      assert.match(reply, BUILD_ERROR);
    });

    await t.test("goes on after the engine is killed", async () => {
      const killed = engines().at(-1);
      process.kill(killed, "SIGKILL");
      const reply = await agent.call("headroom_retrieve", { hash, query: "retry_limit" });
      assert.match(reply, BUILD_ERROR);
      assert.notEqual(engines().at(-1), killed);
    });
  });

  await t.test("says once that the engine stopped", () => {
    assert.equal(stderr.match(/ctxfold: the engine stopped/g)?.length, 1);
  });

  await t.test("erases a session's originals with it", async () => {
    assert.equal((await host.ctxfold("retrieve", hash)).stdout, log);
    await host.delete(session);
    const { status, stderr } = await host.ctxfold("retrieve", hash);
    assert.notEqual(status, 0);
    assert.match(stderr, /rerun/i);
  });
});
