// The rows for whole hooks under Bun, transport and store included, beside opencode-headroom.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { atLeast, duration, heading, percentile } from "./bench.js";

const CONVERSATIONS = 6;
const CALLS = 100;
const ROUNDS = 3;
const SHELL_OUTPUTS = "test_run log json diff test_run csv ndjson".split(" ");

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Bun's own launcher needs an install script, so this finds the build that npm chose. */
function findBun() {
  const builds = here("node_modules/@oven");
  const paths = readdirSync(builds).map((build) => join(builds, build, "bin", "bun"));
  return paths.sort((a, b) => a.length - b.length).find(existsSync);
}

/** In every ten calls: four reads, two edits, a search, a short command and two long ones. */
function makeCall(bench, conversation, step) {
  const seed = conversation * CALLS + step;
  const file = conversation * CALLS + Math.floor(step / 10) + ((step * 7) % 6);
  const filePath = `src/part_${file}.py`;
  const action = "read grep read edit long read short edit read long".split(" ")[step % 10];
  if (action === "grep")
    return { tool: "grep", args: { pattern: "find" }, output: bench.input("search", 2_500, seed) };
  if (action === "short")
    return { tool: "bash", args: { command: "git status" }, output: "Clean." };
  if (action === "long") {
    const kind = SHELL_OUTPUTS[seed % SHELL_OUTPUTS.length];
    const output = bench.input(kind, 1_500 << (seed % 6), seed);
    return { tool: "bash", args: { command: `make ${kind}` }, output };
  }
  const lines = bench.input("python", 2_000 << (file % 4), file).split("\n");
  if (action === "edit") {
    const args = { filePath, oldString: lines[5], newString: "    pass" };
    return { tool: "edit", args, output: "Edit applied successfully." };
  }
  const listing = lines.map((line, i) => `${i + 1}: ${line}\n`).join("");
  const output = `<path>${filePath}</path>\n<type>file</type>\n<content>\n${listing}</content>`;
  return { tool: "read", args: { filePath }, output };
}

const sum = (values) => values.reduce((a, b) => a + b, 0);

export function hookRows(bench) {
  const times = (length, make) => Array.from({ length }, (_, i) => make(i));
  const script = join(bench.scratch, "conversations.json");
  const conversations = times(CONVERSATIONS, (c) => times(CALLS, (i) => makeCall(bench, c, i)));
  writeFileSync(script, JSON.stringify(conversations));

  const plugins = [here("../index.js"), "@dahuangggg/opencode-headroom"];
  const play = (plugin) => {
    const args = ["--no-install", here("host.js"), plugin, script];
    const played = JSON.parse(execFileSync(findBun(), args, bench.sandbox()));
    // A plugin that fails open is very quick.
    if (played.changed === 0) throw new Error(`${plugin} changed no output`);
    return played;
  };
  const rounds = times(ROUNDS, () => plugins.map(play));

  const row = (title, read, least) => {
    const median = (side) =>
      percentile(
        rounds.map((round) => read(round[side])),
        50,
      );
    const [ours, theirs] = [median(0), median(1)];
    return [title, duration(ours), duration(theirs), ...atLeast(theirs / ours, least)];
  };
  return [
    heading(`Hooks under Bun, beside opencode-headroom (times faster)`),
    row(`all of ${CONVERSATIONS * CALLS} calls`, (run) => sum(run.output) + sum(run.history), 6),
    row("output hook, p99", (run) => percentile(run.output, 99), 8),
    row("history hook, p50", (run) => percentile(run.history, 50), 6),
  ];
}
