// Random conversations under random faults. test/faults/run.js has the checks.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { canMount, mounting } from "./support/mounts.js";
import { checkout, Sandbox } from "./support/sandbox.js";

const FAULTS = Number(process.env.CTXFOLD_FAULTS ?? 150);
const SEED = process.env.CTXFOLD_SEED ?? "faults";

/** A run mostly waits for deadlines, so several go side by side, each on a machine of its own. */
const RUNS = FAULTS > 1000 ? 4 : 2;

async function run(t, seed) {
  const sandbox = new Sandbox(t);
  const disk = (sandbox.env.XDG_STATE_HOME = join(sandbox.root, "disk"));
  mkdirSync(disk);
  const command = [
    process.execPath,
    join(checkout, "test/faults/run.js"),
    seed,
    `${FAULTS / RUNS}`,
  ];
  const [program, ...args] = canMount
    ? [...mounting("-t tmpfs -o size=16m none", disk), ...command, disk]
    : command;
  return JSON.parse((await sandbox.run(program, args)).stdout);
}

test(`${FAULTS} faults change no sent byte outside a batch, and kill no hash`, async (t) => {
  const runs = await Promise.all(Array.from({ length: RUNS }, (_, i) => run(t, `${SEED}-${i}`)));
  const seen = {};
  for (const [name, count] of runs.flatMap(Object.entries)) seen[name] = (seen[name] ?? 0) + count;
  t.diagnostic(JSON.stringify(seen));
  assert.ok(seen.faults >= FAULTS && seen.hashes > 0 && seen.batches > 0);
});
