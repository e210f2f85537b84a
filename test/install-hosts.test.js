// What `ctxfold install` writes, as the real hosts read it.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Dsh } from "./support/dsh.js";
import { HOST_TEST, installed } from "./support/host.js";
import { OpenCodeV1, OpenCodeV2 } from "./support/opencode.js";
import { engine } from "./support/sandbox.js";
import { pack } from "./support/tarball.js";
import { hashIn, serviceLog } from "./support/workload.js";

async function assertFolds(host, name) {
  const print = `node -e 'process.stdout.write(fs.readFileSync("orders.log"))' && true`;
  host.write("orders.log", serviceLog(600));
  await host.prompt("Why do orders fail?", async (agent) => {
    assert.ok(hashIn(await agent.call(...host.shellCall(print))));
  });
  const { stdout } = await host.run(engine, ["doctor"]);
  assert.match(
    stdout,
    new RegExp(`${name} hooks last fired: tool result (?!never).*history (?!never)`),
  );
  assert.doesNotMatch(stdout, /^warn/m);
}

test("OpenCode v1, for the user, in a config with comments", HOST_TEST, async (t) => {
  const host = await OpenCodeV1.start(t, { plugin: null });
  const file = join(host.configFolder, "opencode.json");
  host.write(file, `// mine\r\n${host.read(file).slice(0, -1)},\r\n}\r\n`);
  await host.run(engine, ["install", "opencode"]);
  await assertFolds(host, "opencode-v1");
});

test("OpenCode v2, for a project that has the tarball", HOST_TEST, async (t) => {
  const host = await OpenCodeV2.start(t, { plugin: null });
  host.write("package.json", {});
  await host.run("npm", ["install", "--offline", "--ignore-scripts", await pack(host)]);
  await host.run("node_modules/.bin/ctxfold", ["install", "--project"]);
  assert.deepEqual(JSON.parse(host.read("opencode.json")), { plugin: ["./node_modules/ctxfold"] });
  await assertFolds(host, "opencode-v2");
});

test("DeepSeek Harness", HOST_TEST, async (t) => {
  const host = await Dsh.start(t, { plugin: null });
  symlinkSync(installed("dsh/node_modules/@deepseek-ai/dsh/lib/bin.js"), join(host.root, "dsh"));
  host.env.PATH += `:${host.root}`;
  const say = async (...args) => (await host.run(engine, args)).stdout;
  assert.match(await say("install", "--dry-run"), /^dsh: would run dsh plugin --profile web add/m);
  await say("install", "--profile", "headless");
  assert.match(await say("install", "dsh"), /^dsh: already installed in profile headless/);
  await assertFolds(host, "dsh");
  await say("uninstall", "dsh");
  assert.doesNotMatch(host.read(join(host.dshHome, "profiles/headless/package.json")), /ctxfold/);
});
