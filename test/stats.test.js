// The commands with which an owner looks into the store: stats, list, explain and purge.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { engine, Sandbox } from "./support/sandbox.js";
import { hashIn, serviceLog } from "./support/workload.js";

const NAMES = ["orders", "billing"];

async function storeOfTwoLogs(t) {
  const sandbox = new Sandbox(t);
  const print = async (...args) => (await sandbox.run(engine, args)).stdout;
  const json = async (...args) => JSON.parse(await print(...args, "--json"));
  const views = [];
  for (const name of NAMES)
    views.push(await print("compress", sandbox.write(name, serviceLog(400, name))));
  const listed = async () => (await json("list")).map(({ hash }) => hash);
  return { sandbox, print, json, listed, views, hashes: views.map(hashIn) };
}

test("stats adds up separate runs, net of retrievals", async (t) => {
  const { print, json, hashes } = await storeOfTwoLogs(t);
  await print("retrieve", hashes[0]);
  await print("explain", hashes[1]);
  const stats = await json("stats");
  assert.deepEqual([stats.folds, stats.retrievals, stats.store.originals], [2, 1, 2]);
  assert.equal(
    stats.netTokensFolded,
    stats.tokensBefore - stats.tokensAfter - stats.retrievedTokens,
  );
  assert.ok(stats.retrievedTokens > 0.45 * stats.tokensBefore);
  assert.equal(stats.inputBillSavedPct, null);
  const text = await print("stats");
  assert.match(
    text,
    /no bill to estimate[^]*\n\d{4}-\d\d-\d\d [^]*\ncli [^]*\nbash [^]*\nlog .* 50\.0%/,
  );
});

test("looking creates no store", async (t) => {
  const sandbox = new Sandbox(t);
  assert.match((await sandbox.ctxfold("stats")).stdout, /Nothing has been counted/);
  assert.match((await sandbox.ctxfold("list")).stdout, /No originals/);
  assert.match((await sandbox.ctxfold("purge", "--all")).stdout, /Erased 0 originals/);
  assert.match((await sandbox.ctxfold("explain", "0".repeat(24))).stderr, /no record of it/);
  assert.deepEqual(readdirSync(sandbox.home), []);
});

test("list shows the last used first", async (t) => {
  const { print, json, listed, hashes } = await storeOfTwoLogs(t);
  assert.deepEqual(await listed(), hashes.toReversed());
  assert.match(
    await print("list", "--limit", "1"),
    RegExp(`^Hash.*\n${hashes[1]} .* bash +log .*\n$`),
  );
  assert.deepEqual(await json("list", "--conversation", "another"), []);
});

test("explain sets the original beside the view", async (t) => {
  const { print, json, views, hashes } = await storeOfTwoLogs(t);
  const text = await print("explain", hashes[0].toUpperCase());
  assert.match(text, /Rule +default\nStrategy +log\nReason +folded on arrival/);
  assert.match(text, /\n201 .*ledger was refused +│ .*ledger was refused\n/);
  assert.match(text, /\n100 - .*request 99 served.*│\n/);
  assert.doesNotMatch(await print("explain", hashes[0], "--brief"), /request 99 served/);
  const { original, view } = await json("explain", hashes[0]);
  assert.deepEqual([original, `${view}\n`], [serviceLog(400, NAMES[0]), views[0]]);
});

test("purge erases only what it is told to", async (t) => {
  const { sandbox, print, json, listed, hashes } = await storeOfTwoLogs(t);
  assert.equal((await sandbox.ctxfold("purge")).status, 2);
  assert.equal((await sandbox.ctxfold("purge", hashes[0], "--all")).status, 2);
  assert.match(
    (await sandbox.ctxfold("purge", hashes[0], "0".repeat(24))).stderr,
    /nothing was erased/,
  );
  await print("purge", "--older-than", "1");
  await print("purge", "--conversation", "another");
  assert.equal((await listed()).length, 2);

  assert.equal(await print("purge", hashes[0]), "Erased 1 original.\n");
  assert.deepEqual(await listed(), [hashes[1]]);
  assert.match((await sandbox.ctxfold("retrieve", hashes[0])).stderr, /it was deleted/);
  assert.equal((await json("stats")).folds, 2);
  await print("purge", "--stats");
  assert.deepEqual([(await json("stats")).folds, await listed()], [0, [hashes[1]]]);
  await print("purge", "--conversation", "cli");
  assert.deepEqual(await listed(), []);
});

test("purge --all leaves no trace of the text in the files", async (t) => {
  const { sandbox, print } = await storeOfTwoLogs(t);
  const folder = join(sandbox.home, ".local/state/ctxfold");
  const bytes = () =>
    Buffer.concat(readdirSync(folder).map((name) => readFileSync(join(folder, name))));
  const ZSTD_FRAME = Buffer.from("28b52ffd", "hex");
  assert.ok(bytes().includes(ZSTD_FRAME));
  assert.equal(await print("purge", "--all"), "Erased 2 originals and the counts.\n");
  assert.ok(!bytes().includes(ZSTD_FRAME) && !bytes().includes("bash"));
});
