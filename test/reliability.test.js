// The real engine on a real store, under kills, contention and failing disks.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { canMount, mounting } from "./support/mounts.js";
import { Sandbox } from "./support/sandbox.js";
import { seeded, tracedLog } from "./support/seeded.js";
import { sqlite, StdioEngine } from "./support/stdio.js";

const KILLS = Number(process.env.CTXFOLD_KILLS ?? 60);

function sandboxWithStore(t) {
  const sandbox = new Sandbox(t);
  const path = join(sandbox.root, "disk", "store.sqlite");
  mkdirSync(dirname(path));
  return { sandbox, path, options: { storage: { path } } };
}

/** `hashes` maps each hash that was handed out to the seed of its log. */
async function assertNothingLost({ sandbox, path, options }, hashes) {
  const reader = new StdioEngine(sandbox, options);
  for (const [hash, seed] of hashes) assert.equal(await reader.retrieve(hash), tracedLog(seed));
  await reader.close();
  assert.equal(sqlite(path, "PRAGMA integrity_check"), "ok");
  assert.equal(sqlite(path, "SELECT entries - (SELECT count(*) FROM originals) FROM usage"), "0");
}

/** The command line gives its input back, and one line that says why. */
async function assertPassesThrough({ sandbox, options }, why) {
  const file = sandbox.write("out.log", tracedLog("unchanged"));
  const { status, stdout, stderr } = await sandbox.ctxfold(
    "compress",
    file,
    "--options",
    JSON.stringify(options),
  );
  assert.deepEqual([status, stdout], [0, tracedLog("unchanged")]);
  assert.match(stderr, /^ctxfold: the input passes through unchanged: .*store\.sqlite: .*\n$/);
  assert.match(stderr, why);
}

test(`${KILLS} kills during writes lose no hash that was handed out`, async (t) => {
  const place = sandboxWithStore(t);
  const random = seeded("kills");
  const hashes = new Map();
  for (let round = 0; round < KILLS; round++) {
    const engine = new StdioEngine(place.sandbox, place.options);
    // More work than there is time for, with erasures so that checkpoints are cut short too.
    const replies = Array.from({ length: 24 }, async (_, i) => {
      if (i % 6 === 5) return engine.send({ op: "forget", conversation: "brief" });
      const seed = `${round}.${i}`;
      const reply = await engine.fold(tracedLog(seed), i % 6 === 4 ? "brief" : "a");
      if (reply.hash && i % 6 !== 4) hashes.set(reply.hash, seed);
      return reply;
    });
    await [engine.opened, ...replies][round < 3 ? 0 : random(13)];
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, random(2000) / 1000);
    engine.child.kill("SIGKILL");
    for (const { error } of await Promise.all(replies))
      assert.ok(!error || error === "the engine ended", error);
  }
  assert.ok(hashes.size >= KILLS);
  await assertNothingLost(place, hashes);
  t.diagnostic(`${hashes.size} hashes were handed out`);
});

test("eight processes on one new store lose nothing and all finish", async (t) => {
  const place = sandboxWithStore(t);
  const hashes = new Map();
  let slowest = 0;
  const work = async (_, worker) => {
    const engine = new StdioEngine(place.sandbox, place.options);
    for (let i = 0; i < 100; i++) {
      const seed = i % 4 === 0 ? `shared.${i}` : `${worker}.${i}`;
      const start = performance.now();
      const { hash, error } = await engine.fold(tracedLog(seed));
      slowest = Math.max(slowest, performance.now() - start);
      assert.ifError(error);
      hashes.set(hash, seed);
      if (i % 25 !== worker) continue;
      await engine.fold(tracedLog(`brief.${seed}`), `brief${worker}`);
      assert.deepEqual(await engine.send({ op: "forget", conversation: `brief${worker}` }), {});
    }
    await engine.close();
  };
  await Promise.all(Array.from({ length: 8 }, work));
  assert.equal(hashes.size, 8 * 75 + 25);
  await assertNothingLost(place, hashes);
  t.diagnostic(`the slowest of 800 folds took ${Math.round(slowest)} ms`);
});

test("a corrupt store says what to do, and doing it is enough", async (t) => {
  const place = sandboxWithStore(t);
  const { sandbox, path, options } = place;
  const first = new StdioEngine(sandbox, options);
  await first.fold(tracedLog(1));
  await first.close();
  sqlite(path, "PRAGMA wal_checkpoint(TRUNCATE)");
  const sound = readFileSync(path);
  const advice = /move it away with its -wal and -shm files/;
  for (const from of [0, 3 * 4096]) {
    const damaged = Buffer.from(sound).fill(0xa5, from);
    writeFileSync(path, damaged);
    await assertPassesThrough(place, advice);
    assert.ok(readFileSync(path).equals(damaged));
  }

  const engine = new StdioEngine(sandbox, options);
  assert.match((await engine.fold(tracedLog(2))).error, advice);
  renameSync(dirname(path), join(sandbox.root, "damaged"));
  await assertNothingLost(place, [[(await engine.fold(tracedLog(2))).hash, 2]]);
});

test("a locked store stops folding but not retrieval, until the lock goes", async (t) => {
  const place = sandboxWithStore(t);
  place.options.storage.busyTimeoutMs = 20;
  const engine = new StdioEngine(place.sandbox, place.options);
  const { hash } = await engine.fold(tracedLog(1));
  const locker = spawn("sqlite3", [place.path]);
  place.sandbox.adopt(locker, once(locker, "close"));
  locker.stdin.write(".timeout 60000\nBEGIN IMMEDIATE; SELECT 'locked';\n");
  await once(locker.stdout, "data");

  await assertPassesThrough(place, /locked by another process .*busyTimeoutMs/);
  assert.match((await engine.fold(tracedLog(2))).error, /database is locked/);
  assert.equal(await engine.retrieve(hash), tracedLog(1));
  locker.stdin.end();
  while ((await engine.fold(tracedLog(2))).error) await sleep(50);
});

const mounts = { skip: !canMount && "needs user namespaces" };

test("a full disk hands out no hash that it cannot keep, and room ends it", mounts, async (t) => {
  const { sandbox, path, options } = sandboxWithStore(t);
  const engine = new StdioEngine(
    sandbox,
    options,
    mounting("-t tmpfs -o size=4m none", dirname(path)),
  );
  await engine.opened;
  const ballast = `/proc/${engine.child.pid}/root${dirname(path)}/ballast`;
  assert.throws(() => writeFileSync(ballast, Buffer.alloc(5 << 20)), { code: "ENOSPC" });
  assert.match((await engine.fold(tracedLog(0))).error, /disk is full|No space left/);

  writeFileSync(ballast, Buffer.alloc(3 << 20));
  const hashes = [];
  let reply;
  while ((reply = await engine.fold(tracedLog(hashes.length))).hash) hashes.push(reply.hash);
  assert.match(reply.error, /disk is full/);
  assert.ok(hashes.length > 5);
  for (const [seed, hash] of hashes.entries())
    assert.equal(await engine.retrieve(hash), tracedLog(seed));

  rmSync(ballast);
  assert.equal(
    await engine.retrieve((await engine.fold(tracedLog("room"))).hash),
    tracedLog("room"),
  );
});

test("a read-only folder stops folding but not retrieval", mounts, async (t) => {
  const { sandbox, path, options } = sandboxWithStore(t);
  const writer = new StdioEngine(sandbox, options);
  const { hash } = await writer.fold(tracedLog(1));
  await writer.close();
  const readOnly = mounting('-o bind,ro "$0"', dirname(path));

  const engine = new StdioEngine(sandbox, options, readOnly);
  assert.match((await engine.fold(tracedLog(2))).error, /readonly database/);
  assert.equal(await engine.retrieve(hash), tracedLog(1));
  const storage = { path: join(dirname(path), "new", "store.sqlite") };
  const homeless = new StdioEngine(sandbox, { storage }, readOnly);
  assert.match((await homeless.fold(tracedLog(2))).error, /Read-only file system/);
});
