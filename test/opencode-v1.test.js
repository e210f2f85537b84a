import assert from "node:assert/strict";
import { test } from "node:test";
import { HOST_TEST } from "./support/host.js";
import { checkEngineKill, checkMainJob } from "./support/main-job.js";
import { OpenCodeV1 } from "./support/opencode.js";
import { pack } from "./support/tarball.js";
import { hashIn, MCP_LOGS, MCP_SERVER, retrieveAll } from "./support/workload.js";

test("OpenCode v1, with the packed tarball", HOST_TEST, async (t) => {
  const host = await OpenCodeV1.start(t);
  const mcp = { service: { type: "local", command: MCP_SERVER } };
  host.configure({ plugin: `ctxfold@file:${await pack(host)}`, config: { mcp } });
  let log, hash;

  const { session } = await host.prompt("Fix the build", async (agent) => {
    ({ log, hash } = await checkMainJob(t, host, agent));

    await t.test("folds an MCP result", async () => {
      const view = await agent.call("service_logs");
      assert.match(view, /ERROR billing: connection to the ledger was refused/);
      assert.equal(await retrieveAll(agent, hashIn(view)), MCP_LOGS.join("\n\n"));
    });
  });

  const engines = host.watchEngines();
  host.env.OPENCODE_EXPERIMENTAL_CODE_MODE = "true";
  const resume = async (agent) => {
    await t.test("retrieves after a restart, and goes on after the engine is killed", () =>
      checkEngineKill(agent, engines, hash),
    );

    await t.test(
      "in code mode, gives a script the exact result, and folds the script's",
      async () => {
        const view = await agent.call("execute", { code: "return await tools.service.logs({})" });
        assert.equal(await retrieveAll(agent, hashIn(view)), MCP_LOGS.join("\n"));
      },
    );
  };
  const { stderr } = await host.prompt("Go on", resume, { session });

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
