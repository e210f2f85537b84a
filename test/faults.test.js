// Random conversations under random faults. test/faults/run.js has the checks.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { canMount, mounting } from "./support/mounts.js";
import { checkout, Sandbox } from "./support/sandbox.js";

const FAULTS = Number(process.env.CTXFOLD_FAULTS ?? 150);
const SEED = process.env.CTXFOLD_SEED ?? "faults";

test(`${FAULTS} faults change no sent byte outside a batch, and kill no hash`, async (t) => {
  const sandbox = new Sandbox(t);
  const disk = (sandbox.env.XDG_STATE_HOME = join(sandbox.root, "disk"));
  mkdirSync(disk);
  const run = [process.execPath, join(checkout, "test/faults/run.js"), SEED, `${FAULTS}`];
  const [program, ...args] = canMount
    ? [...mounting("-t tmpfs -o size=16m none", disk), ...run, disk]
    : run;
  const { stdout } = await sandbox.run(program, args);
  t.diagnostic(stdout.trim());
  const { faults, hashes, batches } = JSON.parse(stdout);
  assert.ok(faults >= FAULTS && hashes > 0 && batches > 0, stdout);
});
