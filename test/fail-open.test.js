// Whatever happens to the engine, output passes unchanged and the user is told once.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { until } from "./support/host.js";
import { engine } from "./support/sandbox.js";
import { StandInV1 } from "./support/stand-ins.js";
import { hashIn, serviceLog, sourceFile } from "./support/workload.js";

const LOG = serviceLog(300);
const READ = ["bash", { command: "cat part.c" }, sourceFile(0)];
const REAL = `exec '${engine}' "$@"`;
const HANG = "while read -r line; do :; done";

/** A host whose engine is a shell script, which `behave` sets for the engines started after it. */
function scripted(t) {
  const host = new StandInV1(t);
  const starts = host.write("starts", "");
  const body = host.write("body.sh", REAL);
  const script = `#!/bin/sh\necho $$ >>'${starts}'\n. '${body}'\n`;
  host.env.CTXFOLD_BINARY = host.write("engine", script, { mode: 0o755 });
  const engines = () => host.read(starts).split("\n").filter(Boolean).map(Number);
  return { host, engines, behave: (text) => host.write(body, text) };
}

function assertWarnedOnce(host, cause) {
  assert.equal(host.warnings.length, 1, host.warnings.join("\n"));
  assert.match(host.warnings[0], cause);
}

async function assertPassesThrough(host, cause) {
  for (let i = 0; i < 3; i++) {
    assert.equal(await host.shell(LOG), LOG);
    assert.deepEqual(await host.request([READ, READ]), [READ[2], READ[2]]);
  }
  assertWarnedOnce(host, cause);
}

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test("a sound engine changes both outputs, and starts only when it is needed", async (t) => {
  const { host, engines } = scripted(t);
  await host.start();
  assert.equal(await host.shell("ok\n"), "ok\n");
  assert.deepEqual(engines().filter(isRunning), []);
  hashIn(await host.shell(LOG));
  hashIn((await host.request([READ, READ]))[1]);
  await host.stop();
  assert.deepEqual(engines().filter(isRunning), []);
  assert.deepEqual(host.warnings, []);
});

test("a missing binary", async (t) => {
  const host = new StandInV1(t);
  host.env.CTXFOLD_BINARY = join(host.root, "absent");
  await assertPassesThrough(await host.start(), /no engine at .*absent.*build/);
});

test("a binary that cannot be run", async (t) => {
  const host = new StandInV1(t);
  host.env.CTXFOLD_BINARY = host.write("engine", "");
  await assertPassesThrough(await host.start(), /could not be started/);
});

test("an engine that hangs at start", async (t) => {
  const { host, behave } = scripted(t);
  host.env.CTXFOLD_DEADLINE_MS = "50";
  behave(HANG);
  await assertPassesThrough(await host.start(), /did not answer within 50 ms/);
});

test("an engine that hangs later is ended and replaced", async (t) => {
  const { host, engines, behave } = scripted(t);
  await host.start();
  t.mock.timers.enable({ apis: ["setTimeout"] });
  behave(HANG);
  const output = host.shell(LOG);
  while (engines().length < 2) await new Promise(setImmediate);
  // The deadline counts in slices, and a little longer for the frame's size.
  for (let second = 0; second <= 10; second++) t.mock.timers.tick(1001);
  t.mock.timers.reset();
  assert.equal(await output, LOG);
  await until(() => !isRunning(engines()[1]));

  behave(REAL);
  hashIn(await host.shell(LOG));
  assertWarnedOnce(host, /did not answer within 10000 ms/);
});

const GARBLE = { "not JSON": "{]", "no object": "null", "another call's reply": '{"id":99}' };
for (const [name, frame] of Object.entries(GARBLE)) {
  test(`a frame that is ${name}`, async (t) => {
    const { host, behave } = scripted(t);
    await host.start();
    behave(`while read -r line; do echo '${frame}'; done`);
    await assertPassesThrough(host, /garbled frame/);
  });
}

test("an engine that keeps crashing is started less and less often, and recovers", async (t) => {
  const { host, engines, behave } = scripted(t);
  await host.start();
  t.mock.timers.enable({ apis: ["Date"] });
  behave("exit 3");
  const startsAfter = async (ms) => {
    t.mock.timers.tick(ms);
    const before = engines().length;
    await assertPassesThrough(host, /the engine stopped \(exit status 3\)/);
    return engines().length - before;
  };
  assert.equal(await startsAfter(0), 2);
  for (const pause of [500, 2000, 8000, 32_000, 60_000, 60_000])
    assert.deepEqual([await startsAfter(pause - 1), await startsAfter(1)], [0, 1]);
  const reply = await host.call("headroom_retrieve", { hash: "0".repeat(24) });
  assert.match(reply, /not available.*rerun the tool/);

  behave(REAL);
  t.mock.timers.tick(60_000);
  hashIn(await host.shell(LOG));
});

test("a store that cannot be opened", async (t) => {
  const host = new StandInV1(t);
  const path = join(host.write("file", ""), "store.sqlite");
  await assertPassesThrough(await host.start({ storage: { path } }), /store/);
});

test("CTXFOLD_DISABLE=1 starts nothing and registers nothing", async (t) => {
  const { host, engines } = scripted(t);
  host.env.CTXFOLD_DISABLE = "1";
  await host.start({ profile: "not even read" });
  assert.deepEqual([host.hooks, engines(), host.warnings], [{}, [], []]);
});

test("invalid configuration is refused at start, with the key and its values", async (t) => {
  const host = new StandInV1(t);
  const cause = /profile must be one of coding, legacy, lossless/;
  await assert.rejects(host.start({ profile: "fast" }), cause);
  assertWarnedOnce(host, cause);
});

test("a project file that breaks during a run", async (t) => {
  const host = await new StandInV1(t).start();
  host.write(".ctxfold.json", "{ broken");
  await assertPassesThrough(host, /\.ctxfold\.json: invalid JSON on line 1/);
});
