import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { Dsh } from "./support/dsh.js";
import { HOST_TEST } from "./support/host.js";
import { checkMainJob } from "./support/main-job.js";
import { pack } from "./support/tarball.js";
import { BUILD_ERROR, hashIn, retrieveAll, serviceLog } from "./support/workload.js";

test("DeepSeek Harness, with the packed tarball", HOST_TEST, async (t) => {
  const host = await Dsh.start(t);
  await host.configure({ plugin: await pack(host), options: { maxSearchMatchesPerFile: 60 } });

  await host.prompt("Fix the build", async (agent) => {
    const { hash, view } = await checkMainJob(t, host, agent);

    await t.test("keeps the exit status", () => {
      assert.match(view, /\]\n\[exit code: 1\]$/);
    });

    await t.test("retrieves by id, with or without hr:", async () => {
      for (const id of [hash, `hr:${hash}`])
        assert.match(await agent.call("headroom_retrieve", { id, query: "limit" }), BUILD_ERROR);
    });

    await t.test("folds both streams of a command as one original", async () => {
      const [out, error] = [serviceLog(2000, "out"), serviceLog(2000, "error")];
      host.write("run.sh", `cat <<END\n${out}END\ncat >&2 <<END\n${error}END\n`);
      const view = await agent.call(...host.shellCall("sh run.sh"));
      assert.match(view, /ERROR out: [^]*ERROR error: /);
      assert.equal(await retrieveAll(agent, hashIn(view)), `${out}[stderr]\n${error}`);
    });

    await t.test("keeps every match of a search that the host cut", async () => {
      const view = await agent.call("grep", { pattern: "spare_", include: "unit.c" });
      const original = await retrieveAll(agent, hashIn(view));
      assert.equal(original.match(/^Line \d+: int step_/gm).length, 700);
      assert.doesNotMatch(view, /could not be saved/);
    });

    await t.test("lets a forked subagent retrieve", async () => {
      const started = host.model.nextAgent();
      const report = agent.call("subagent_fork", host.subagentCall("Look again")[1]);
      const fork = await Promise.race([started, report.then(assert.fail)]);
      const reply = await fork.call("headroom_retrieve", { hash, query: "retry_limit" });
      fork.finish();
      await report;
      assert.match(reply, BUILD_ERROR);
    });
  });
});

test("dsh-headroom's options and tools, in code mode", HOST_TEST, async (t) => {
  const options = { markerStyle: "compact", extraTools: ["headroom_compress"], pointers: false };
  const host = await Dsh.start(t, { options });
  host.env.DSH_TOOLS_MODE = "both";
  const log = serviceLog(300);
  host.write("run.sh", `cat <<END\n${log}END\n`);

  await host.prompt("Check the service", async (agent) => {
    const runCode = (code) => agent.call("run_code", { code, description: "Run a script" });
    const shell = (command) =>
      `return (await tools.bash({ command: "${command}", description: "Run" })).stdout.text`;

    await t.test("headroom_compress folds a text, with a compact marker", async () => {
      const view = await agent.call("headroom_compress", { text: log });
      assert.match(view, /ERROR orders[^]*\n\[ctxfold hash=\w{24}\]$/);
      assert.equal(await retrieveAll(agent, hashIn(view)), log);
    });

    await t.test("folds what a script returns", async () => {
      assert.equal(await retrieveAll(agent, hashIn(await runCode(shell("sh run.sh")))), log);
    });

    await t.test("leaves a file that a script read exact", async () => {
      assert.equal(await runCode(shell("cat run.sh")), host.read("run.sh"));
    });
  });
});

const SETBACKS = {
  "a missing binary": [/ctxfold: there is no engine at/g, {}, "absent"],
  "invalid configuration": [/ctxfold: .*markerStyle.*full, compact/g, { markerStyle: "tiny" }],
};

for (const [name, [message, options, binary]] of Object.entries(SETBACKS)) {
  test(`DeepSeek Harness starts and ends with ${name}`, HOST_TEST, async (t) => {
    const host = await Dsh.start(t, { options });
    if (binary) host.env.CTXFOLD_BINARY = join(host.root, binary);
    host.write("run.sh", `cat <<END\n${serviceLog(300)}END\n`);
    const { stderr } = await host.prompt("Check the service", async (agent) => {
      assert.equal(await agent.call(...host.shellCall("sh run.sh")), serviceLog(300));
    });
    assert.equal(stderr.match(message)?.length, 1, stderr);
  });
}
