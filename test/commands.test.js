// "/ctxfold off" and "/ctxfold on", in the real hosts whose commands cost no tokens.
import assert from "node:assert/strict";
import { test } from "node:test";
import { DshWeb } from "./support/dsh.js";
import { HOST_TEST } from "./support/host.js";
import { resultsOf } from "./support/model.js";
import { OpenCodeV2 } from "./support/opencode.js";
import { hashIn, serviceLog } from "./support/workload.js";

for (const Host of [OpenCodeV2, DshWeb]) {
  test(`switching folding in ${Host.name}`, HOST_TEST, async (t) => {
    const host = await Host.start(t);
    await host.serve?.();
    await host.prompt("Check the services", async (agent) => {
      const run = (name) => {
        host.write("run.sh", `cat <<END\n${serviceLog(300, name)}END\n`);
        return agent.call(...host.shellCall("sh run.sh"));
      };
      const view = await run("orders");
      await host.command("ctxfold", "off");
      assert.equal(await run("billing"), serviceLog(300, "billing"));
      await host.command("ctxfold", "on");
      hashIn(await run("stock"));

      const [first, last] = [agent.requests[0], agent.requests.at(-1)];
      assert.deepEqual([...resultsOf(last).values()].slice(0, 2), [
        view,
        serviceLog(300, "billing"),
      ]);
      assert.deepEqual(last.tools, first.tools);
      assert.doesNotMatch(JSON.stringify(last.messages), /\/ctxfold o|folding is/);
    });
  });
}
