// The rows that Google Benchmark measures: hot paths, and how their time grows.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { atMost, duration, figure, heading } from "./bench.js";

const MOST_GROWTH = 12;

/** By name, the median of some runs in random order. */
function measure(bench) {
  const flags = ["format=json", "min_time=0.05", "repetitions=7", "enable_random_interleaving"];
  const output = execFileSync(
    join(bench.build, "ctxfold_bench"),
    flags.map((flag) => `--benchmark_${flag}`),
    bench.sandbox(),
  );
  const runs = JSON.parse(output).benchmarks;
  runs.sort((a, b) => a.family_index - b.family_index);
  const medians = new Map();
  for (const run of runs) {
    if (run.error_occurred) throw new Error(`${run.name}: ${run.error_message}`);
    if (run.aggregate_name !== "median") continue;
    const name = run.run_name.replace("/real_time", "");
    const ms = (name === run.run_name ? run.cpu_time : run.real_time) / 1e6;
    medians.set(name, { ...run, ms });
  }
  return medians;
}

const words = (name) => name.replaceAll("_", " ");

const size = ({ bytes }) => `${figure(bytes / 1000)} kB`;

const speed = ({ ms, bytes }) => `${duration(ms)}, ${figure(bytes / ms / 1000)} MB/s`;

export function engineRows(bench) {
  const runs = measure(bench);
  const rows = [heading("Hot paths")];
  for (const [name, run] of runs) {
    if (name.includes("/")) continue;
    rows.push([`${words(name)}, ${size(run)}`, speed(run), "", "", ""]);
  }

  rows.push(heading("Folding an input, beside a tenth of it"));
  for (const [name, { large_ms: ms, bytes, growth, label }] of runs) {
    if (!name.startsWith("fold/")) continue;
    const title = `${words(name.split("/")[1])}, ${size({ bytes })}`;
    const large = speed({ ms, bytes }) + (label ? ` (${words(label)})` : "");
    rows.push([title, large, duration(ms / growth), ...atMost(growth, MOST_GROWTH)]);
  }

  const [long, short] = [runs.get("plan/5000").ms, runs.get("plan/500").ms];
  return [
    ...rows,
    heading("Planning 5,000 calls, beside 500"),
    ["all requests", duration(long), duration(short), ...atMost(long / short, MOST_GROWTH)],
  ];
}
