// The rows for `ctxfold compress` as a process: wall time and peak memory.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { atMost, duration, figure, heading, percentile } from "./bench.js";

const LARGEST_INPUT = 64 * 2 ** 20 - 50_000; // a sample runs a little over its size
const KINDS = "log search json json_line ndjson csv diff html python prose mixed".split(" ");

function run([program, ...args], sandbox) {
  const start = performance.now();
  const result = spawnSync(program, args, { ...sandbox, stdio: ["ignore", "ignore", "pipe"] });
  if (result.status !== 0) throw new Error(`${program} failed: ${result.error ?? result.stderr}`);
  return { ms: performance.now() - start, stderr: result.stderr };
}

/** The median times of two commands. They take turns, so that both meet the same load. */
function race(rounds, ours, theirs, sandboxFor) {
  const times = Array.from({ length: rounds }, () =>
    [ours, theirs].map((command) => run(command, sandboxFor()).ms),
  );
  const median = (side) =>
    percentile(
      times.map((round) => round[side]),
      50,
    );
  return [median(0), median(1)];
}

function memoryCells(bench, file) {
  // GNU time is small, whereas a child of this process would start from this process's peak.
  const { stderr } = run(["time", "-f", "%M", bench.engine, "compress", file], bench.sandbox());
  const peak = 1024 * Number(stderr.trim().split("\n").at(-1));
  const { size } = statSync(file);
  return {
    cells: [`${figure(peak / 1e6)} MB`, `input: ${figure(size / 1e6)} MB`],
    by: peak / size,
  };
}

export function commandRows(bench) {
  const compress = (file) => [bench.engine, "compress", file];
  const rows = [heading("`ctxfold compress`, start to exit")];

  // A new store each time: one that has the output already would only look it up.
  const log = bench.inputFile("log", 10_000_000);
  const [large, zstd] = race(15, compress(log), ["zstd", "-3", "-c", log], () => bench.sandbox());
  rows.push([
    "10 MB log",
    duration(large),
    `\`zstd -3\`: ${duration(zstd)}`,
    ...atMost(large / zstd, 3),
  ]);
  const { cells, by } = memoryCells(bench, log);
  rows.push(["10 MB log, peak memory", ...cells, ...atMost(by, 4)]);

  const sandbox = bench.sandbox();
  for (const [bytes, title] of [
    [300, "300-byte log, passed through"],
    [5_000, "5 kB log, folded, store in place"],
  ]) {
    const file = bench.inputFile("log", bytes);
    const [ours, node] = race(31, compress(file), [process.execPath, "-e", "0"], () => sandbox);
    rows.push([
      title,
      duration(ours),
      `\`node -e 0\`: ${duration(node)}`,
      ...atMost(ours / node, 0.2),
    ]);
  }

  rows.push(heading("Peak memory on the largest input"));
  for (const kind of KINDS) {
    const { cells, by } = memoryCells(bench, bench.inputFile(kind, LARGEST_INPUT));
    rows.push([kind.replace("_", " "), ...cells, figure(by), ""]);
  }
  return rows;
}
