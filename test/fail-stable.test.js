// Whatever happens to the engine, what was sent goes out as it was. faults.test.js mixes the faults.
import assert from "node:assert/strict";
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Engines } from "./conformance/faults/engines.js";
import { until } from "./support/host.js";
import { loadV1, StandInV1 } from "./support/stand-ins.js";
import { BOUND, readCall, V1Session } from "./support/v1-session.js";
import { hashIn, serviceLog, sourceFile } from "./support/workload.js";

const read = (n) => readCall(`/project/part${n}.c`, sourceFile(n));
const isPointer = (text) => text.length < sourceFile(0).length / 10;
const stateOf = (host) => join(host.home, ".local/state/ctxfold");

function recordsOf(host) {
  const paths = existsSync(stateOf(host)) ? readdirSync(stateOf(host), { recursive: true }) : [];
  return paths
    .filter((path) => /-sent\/.*\.jsonl$/.test(path))
    .map((path) => join(stateOf(host), path));
}

/** Returns the last request. */
async function play(host, session, ...calls) {
  let sent;
  for (const call of calls) {
    await session.step(host, call);
    sent = await session.request(host);
  }
  return sent;
}

/** A conversation whose second result went out as a pointer. */
async function underWay(t, { options, model = BOUND } = {}) {
  const host = new StandInV1(t);
  const engines = host.watchEngines();
  await host.start(options);
  const session = new V1Session("ses_1", model);
  const sent = await play(host, session, read(0), read(0), read(1));
  assert.ok(isPointer(sent[1]));
  const binary = host.env.CTXFOLD_BINARY;
  return {
    host,
    session,
    sent,
    engine: () => engines().at(-1),
    loseEngine() {
      host.env.CTXFOLD_BINARY = join(host.root, "absent");
      process.kill(engines().at(-1), "SIGKILL");
    },
    restoreEngine: () => (host.env.CTXFOLD_BINARY = binary),
  };
}

test("without its engine a repeat goes out whole, and stays so once the engine is back", async (t) => {
  const { host, session, sent, loseEngine, restoreEngine } = await underWay(t);
  loseEngine();
  const during = await play(host, session, read(1));
  assert.deepEqual(during, [...sent, session.states[3].output]);
  restoreEngine();
  await host.start();
  assert.deepEqual(await session.request(host), during);
  const after = await play(host, session, read(0));
  assert.deepEqual(after.slice(0, -1), during);
  assert.ok(isPointer(after.at(-1)));
});

const lightCall = ["bash", { command: "true" }, "ok"];

test("a light step waits for no engine, and its request is counted all the same", async (t) => {
  const { host, session, sent, engine } = await underWay(t);
  process.kill(engine(), "SIGSTOP");
  const light = await play(host, session, lightCall);
  process.kill(engine(), "SIGCONT");
  assert.deepEqual(light, [...sent, "ok"]);
  const stats = host.hooks.tool.headroom_stats.execute({}, { sessionID: session.id });
  assert.match(await stats, /too_small 1/);
  assert.ok(isPointer((await play(host, session, read(1))).at(-1)));
  assert.deepEqual(host.warnings, []);
});

test("a large output counts as light only while it repeats nothing", async (t) => {
  const { host, session, sent, engine } = await underWay(t);
  const answer = ["bash", { command: "./describe" }, sourceFile(5).slice(0, 3000)];
  await session.step(host, answer);
  process.kill(engine(), "SIGSTOP");
  const light = await session.request(host);
  process.kill(engine(), "SIGCONT");
  assert.deepEqual([light, host.warnings], [[...sent, answer[2]], []]);
  assert.match((await play(host, session, answer)).at(-1), /same as/);
});

test("an engine that dies over a light step changes no bytes, and folding goes on", async (t) => {
  const { host, session, sent, engine } = await underWay(t);
  const first = engine();
  process.kill(first, "SIGSTOP");
  await play(host, session, lightCall);
  process.kill(first, "SIGKILL");
  const after = await play(host, session, lightCall, read(1));
  assert.deepEqual(after.slice(0, -1), [...sent, "ok", "ok"]);
  assert.ok(isPointer(after.at(-1)));
});

test("a light step that has outlasted the cache waits for its batch", async (t) => {
  const { host, session } = await underWay(t, { model: { id: "claude-sonnet-4-6" } });
  const before = await play(host, session, ...Array(4).fill(lightCall));
  await session.step(host, lightCall);
  session.messages.at(-1).info.time.completed += 2 * 3600_000;
  assert.ok((await session.request(host)).join().length < before.join().length / 2);
});

async function startChild({ hooks }, id, parent) {
  const info = { id, parentID: parent.id };
  await hooks.event({ event: { type: "session.created", properties: { info } } });
  return new V1Session(id, parent.model);
}

for (const engine of ["with", "without"]) {
  test(`a compaction undone after a restart ${engine} an engine brings the older views back`, async (t) => {
    const { host, session, sent, loseEngine } = await underWay(t);
    const whole = [...session.messages];
    session.messages.splice(1, 2);
    assert.equal((await session.request(host)).length, 1);
    if (engine === "without") loseEngine();
    await host.start();
    await session.request(host);
    await host.start();
    session.messages = whole;
    assert.deepEqual(await session.request(host), sent);
  });
}

async function forkOf(host, session) {
  const fork = await startChild(host, "ses_2", session);
  fork.messages = session.messages.map(({ info, parts }) => ({
    info: { ...info, sessionID: fork.id },
    parts,
  }));
  return fork;
}

test("a fork that has never had an engine keeps its parent's views over a restart", async (t) => {
  const { host, session, sent, loseEngine } = await underWay(t);
  loseEngine();
  await host.start();
  const fork = await forkOf(host, session);
  assert.deepEqual(await fork.request(host), sent);
  await host.start();
  assert.deepEqual(await fork.request(host), sent);
});

test("a fork sends what its parent sent, and not a decision that never went out", async (t) => {
  const engines = new Engines();
  const { host, session } = await underWay(t);
  engines.repliesToLose = 2;
  const sent = await play(host, session, read(2));
  assert.equal(sent.at(-1), session.states.at(-1).output);
  await host.start();
  const fork = await forkOf(host, session);
  assert.deepEqual(await fork.request(host), sent);
});

test("a subagent that starts without an engine can retrieve once it is back", async (t) => {
  const { host, session, sent, loseEngine, restoreEngine } = await underWay(t);
  loseEngine();
  const subagent = await startChild(host, "ses_2", session);
  restoreEngine();
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + 60_000 });
  await play(host, subagent, read(3));
  assert.match(await subagent.retrieve(host, hashIn(sent[1])), /weights\[80\]/);
});

test("a stall of the host is not held against the engine", async (t) => {
  const { host, session, engine } = await underWay(t);
  t.mock.timers.enable({ apis: ["setTimeout", "Date"] });
  const sound = engine();
  process.kill(sound, "SIGSTOP");
  const request = session.request(host);
  for (let stall = 0; stall < 20; stall++) {
    await new Promise(setImmediate);
    t.mock.timers.tick(60_000);
  }
  process.kill(sound, "SIGCONT");
  await request;
  t.mock.timers.reset();
  assert.deepEqual([engine(), host.warnings], [sound, []]);
});

const RESTARTS = {
  "no engine": [/no engine at/, undefined, ({ loseEngine }) => loseEngine()],
  "an invalid option": [/profile must be one of coding, legacy, lossless/, { profile: "fast" }],
  "a broken project file": [/invalid JSON/, {}, ({ host }) => host.write(".ctxfold.json", "{ x")],
};

for (const [name, [cause, options, prepare]] of Object.entries(RESTARTS)) {
  test(`a restart with ${name} keeps the bytes and the tools, and says why`, async (t) => {
    const scene = await underWay(t, { options: { extraTools: ["headroom_compress"] } });
    const { host, session, sent } = scene;
    const tools = Object.keys(host.hooks.tool);
    prepare?.(scene);
    await host.start(options);
    assert.match(host.warnings.join("\n"), cause);
    assert.deepEqual(Object.keys(host.hooks.tool), tools);
    const log = ["bash", { command: "./run" }, serviceLog(400)];
    assert.deepEqual(await play(host, session, log), [...sent, log[2]]);
    assert.equal(host.warnings.filter((warning) => cause.test(warning)).length, 1);
  });
}

test("with an invalid option, hashes still lead to their originals", async (t) => {
  const { host, session, sent } = await underWay(t);
  await host.start({ profile: "fast" });
  assert.match(await session.retrieve(host, hashIn(sent[1])), /offsets\[159\]/);
});

test("a store that is lost changes no byte and leaves no hash dead", async (t) => {
  const { host, session, sent } = await underWay(t);
  await host.stop();
  for (const name of readdirSync(stateOf(host)).filter((name) =>
    /sqlite3?(-wal|-shm)?$/.test(name),
  ))
    rmSync(join(stateOf(host), name));
  await host.start();
  assert.deepEqual(await session.request(host), sent);
  assert.match(await session.retrieve(host, hashIn(sent[1])), /offsets\[159\]/);
});

test("an engine with its store in memory dies, and no byte changes or reaches the disk", async (t) => {
  const { host, session, sent, engine } = await underWay(t, {
    options: { storage: { kind: "memory" } },
  });
  process.kill(engine(), "SIGKILL");
  assert.deepEqual(await session.request(host), sent);
  assert.match(await session.retrieve(host, hashIn(sent[1])), /offsets\[159\]/);
  await host.stop();
  assert.equal(existsSync(stateOf(host)), false);
});

test("a window that could not save its request does not undo a later window's record", async (t) => {
  const { host, loseEngine, restoreEngine } = await underWay(t);
  const session = new V1Session("ses_2", BOUND);
  loseEngine();
  await host.stop();
  const first = await loadV1(host.project);
  await play(first, session, read(3));
  restoreEngine();
  await host.start();
  const sent = await play(host, session, read(3));
  loseEngine();
  await host.start();
  await first.hooks.dispose();
  assert.ok(isPointer(sent[1]));
  assert.deepEqual(await session.request(host), sent);
});

test("a history that another window has shortened goes on from what that one sent", async (t) => {
  const { host, session, restoreEngine } = await underWay(t);
  await host.start();
  const recordFile = () => statSync(recordsOf(host)[0]).ino;
  const before = recordFile();
  await session.request(host);
  await until(() => recordFile() !== before);
  host.env.CTXFOLD_BINARY = join(host.root, "absent");
  const other = await loadV1(host.project);
  session.messages.splice(1);
  const sent = await play(other, session, read(3), read(3));
  await other.hooks.dispose();
  restoreEngine();
  assert.ok(!isPointer(sent[1]));
  assert.deepEqual(await session.request(host), sent);
});

const LOSSES = {
  clears: (session) => (session.states[0].time.compacted = 1),
  drops: (session) => session.messages.splice(1, 1),
};

for (const [name, lose] of Object.entries(LOSSES)) {
  test(`no pointer dangles if the host ${name} its target while there is no engine`, async (t) => {
    const { host, session, loseEngine } = await underWay(t, { options: { lineNumbers: "full" } });
    loseEngine();
    lose(session);
    assert.deepEqual(
      await session.request(host),
      session.states.map(({ output }) => output),
    );
  });
}

test("a pointer into a call's arguments goes when the host empties them", async (t) => {
  const { host, session } = await underWay(t);
  const input = { filePath: "/project/part5.c", content: sourceFile(5) };
  const sent = await play(host, session, ["write", input, "Wrote file successfully."], read(5));
  assert.ok(isPointer(sent.at(-1)));
  input.content = "";
  assert.match((await session.request(host)).at(-1), /offsets\[1159\]/);
});

test("a plan that outlasts the deadline is made in steps", async (t) => {
  const host = new StandInV1(t);
  const session = new V1Session("ses_1");
  for (let n = 0; n < 150; n++) await session.step({ hooks: {} }, read(n));
  await host.start();
  const whole = await session.request(host);
  assert.ok(whole.filter((text) => text.includes("hash=")).length > 100);
  await host.start({ storage: { kind: "memory" } });
  // The engine alone gets the short limit, so that a busy machine cannot fail the test.
  const filter = `sed -u 's/"timeLimitMs":[0-9]*/"timeLimitMs":1/' | tee '${host.root}/frames'`;
  const engine = new URL("../build/ctxfold", import.meta.url).pathname;
  host.env.CTXFOLD_BINARY = host.write("engine", `#!/bin/sh\n${filter} | '${engine}' "$@"\n`, {
    mode: 0o755,
  });
  const inSteps = await session.request(host);
  assert.ok(inSteps.filter((text) => text.includes("hash=")).length > 100);
  assert.match(host.read("../frames"), /"op":"resume"/);
  assert.deepEqual(host.warnings, []);
});

test("the record of a request is owner-only, and holds no result that went out whole", async (t) => {
  const { host } = await underWay(t, { options: { lineNumbers: "full" } });
  await host.stop();
  const [record] = recordsOf(host);
  assert.deepEqual(
    [record, join(record, "..")].map((path) => statSync(path).mode & 0o777),
    [0o600, 0o700],
  );
  assert.doesNotMatch(host.read(record), /offsets\[100\]/);
});

test("the record grows by what each request adds, and a line that was cut short is left out", async (t) => {
  const { host, session, loseEngine } = await underWay(t);
  const saved = async (lines) => {
    await until(() => recordsOf(host).some((path) => host.read(path).split("\n").length > lines));
    return host.read(recordsOf(host)[0]);
  };
  const before = await saved(1);
  const sent = await play(host, session, read(1));
  const after = await saved(before.split("\n").length);
  assert.ok(after.startsWith(before) && isPointer(sent.at(-1)));
  loseEngine();
  await host.stop();
  host.write(recordsOf(host)[0], `${after}{"stamp":"a","res`);
  await host.start();
  assert.deepEqual(await session.request(host), sent);
});

const ERASURES = {
  "its conversation": ({ host, session }) => session.delete(host),
  "purge HASH": ({ host, sent }) => host.ctxfold("purge", hashIn(sent[1])),
  "purge --conversation": ({ host }) => host.ctxfold("purge", "--conversation", "ses_1"),
  "purge --all": ({ host }) => host.ctxfold("purge", "--all"),
};

for (const [name, erase] of Object.entries(ERASURES)) {
  test(`the record of a request goes with ${name}`, async (t) => {
    const scene = await underWay(t);
    const { host } = scene;
    await play(host, new V1Session("ses_2"), read(7), read(7));
    await host.start();
    assert.equal(recordsOf(host).length, 2);
    await erase(scene);
    const left = recordsOf(host).map(
      (path) => JSON.parse(host.read(path).split("\n")[0]).conversation,
    );
    assert.deepEqual(left, name === "purge --all" ? [] : ["ses_2"]);
  });
}

test("a running host does not write a purged view from before a compaction again", async (t) => {
  const { host, session, sent } = await underWay(t);
  const holdsView = () => recordsOf(host).some((path) => host.read(path).includes(hashIn(sent[1])));
  session.messages.splice(1, 2);
  await play(host, session, read(2), read(2));
  await host.start();
  const { ino } = statSync(recordsOf(host)[0]);
  await session.request(host);
  await until(() => statSync(recordsOf(host)[0]).ino !== ino);
  assert.ok(holdsView());
  await host.ctxfold("purge", hashIn(sent[1]));
  await play(host, session, read(3), read(3));
  await host.start();
  assert.deepEqual([recordsOf(host).length, holdsView()], [1, false]);
});

for (const [name, damage] of Object.entries({
  "cut short": '{"format":1,"res',
  "of another shape": '{"format":1,"stamp":"a","results":[null]}\n',
})) {
  test(`a record that is ${name} leaves the ledger to speak`, async (t) => {
    const { host, session, sent } = await underWay(t);
    await host.stop();
    host.write(recordsOf(host)[0], damage);
    await host.start();
    assert.deepEqual([await session.request(host), host.warnings], [sent, []]);
  });
}
