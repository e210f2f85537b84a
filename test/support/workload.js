// Real commands with long output, and the model's side of a retrieval.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";

export const BUILD_ERROR = /unit\.c:\d+:\d+: error: .*retry_limit/;

/** Sets up a C build that fails near the top of 2,000 lines of warnings. Returns its command. */
export function failingBuild(sandbox) {
  const step = (i) => `int step_${i}(void) { int spare_${i}; return ${i}; }`;
  const lines = Array.from({ length: 700 }, (_, i) => step(i));
  lines.splice(3, 0, "int retries(void) { return retry_limit; }");
  sandbox.write("unit.c", lines.join("\n") + "\n");
  return "cc -Wall -fsyntax-only unit.c 2>&1";
}

/** What a command prints, from a run of its own. */
export async function outputOf(sandbox, command) {
  return (await sandbox.spawn("sh", ["-c", command])).stdout;
}

/** A service's log of `count` lines, with one error in the middle. */
export function serviceLog(count, name = "orders") {
  const line = (i) =>
    i === count >> 1
      ? `2025-03-01T10:00:00Z ERROR ${name}: connection to the ledger was refused`
      : `2025-03-01T10:00:00Z INFO ${name}: request ${i} served in ${(i * 7) % 90} ms`;
  return Array.from({ length: count }, (_, i) => line(i)).join("\n") + "\n";
}

export function hashIn(view) {
  const hash = view.match(/\b[0-9a-f]{24}\b/g)?.at(-1);
  assert.ok(hash, `no hash in:\n${view.slice(0, 500)}\n…\n${view.slice(-500)}`);
  return hash;
}

/** Follows the pages of a full retrieval, and joins them. */
export async function retrieveAll(agent, hash) {
  let original = "";
  for (let page = 1; ; page++) {
    const reply = await agent.call("headroom_retrieve", { hash, mode: "full", page });
    const footer = reply.match(/\n\[page (\d+) of (\d+);[^\n]*\]$/);
    original += reply.slice(0, footer?.index);
    if (!footer || footer[1] === footer[2]) return original;
  }
}

/** The command line of a server whose tool `logs` returns these two texts. */
export const MCP_SERVER = [
  process.execPath,
  fileURLToPath(new URL("mcp-server.js", import.meta.url)),
];
export const MCP_LOGS = [serviceLog(200, "orders"), serviceLog(200, "billing")];

/** About 3,000 tokens of C that repeat nothing in another `part`. */
export function sourceFile(part) {
  const body = (i) => `  total = total * ${part + 3} + weights[${i}] - offsets[${part * 200 + i}];`;
  const lines = Array.from({ length: 160 }, (_, i) => body(i));
  return [`int part${part}(int total) {`, ...lines, "  return total;", "}", ""].join("\n");
}
