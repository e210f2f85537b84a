// A fold takes at most eight times the memory of its input, whatever the input's shape.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import { Sandbox } from "./support/sandbox.js";
import { StdioEngine } from "./support/stdio.js";

const BYTES = Number(process.env.CTXFOLD_SHAPE_MEGABYTES ?? 8) << 20;
const linuxOnly = { skip: process.platform !== "linux" && "reads /proc" };

/** A different word of five letters for each number. */
const word = (i) =>
  (i + 26 ** 4).toString(26).replace(/\d/g, (digit) => String.fromCharCode(113 + Number(digit)));

function fill(start, unit, end = "") {
  const parts = [start];
  for (let i = 0, size = 0; size < BYTES; i++) size += parts[parts.push(unit(i)) - 1].length;
  return parts.join("") + end;
}

const TOO_DENSE = {
  "an array of zeros": () => fill("[", () => "0,", "0]"),
  "empty objects on one line": () => fill("", () => "{}"),
  "lines of one letter": () => fill("", () => "a\n"),
};

// Each is about as dense as the limit allows.
const DENSE = {
  "zeros after a header": () => fill("HTTP/2 200\n\n[", () => "0,", "0]\n"),
  "an array of numbers": () => fill("[", (i) => `${1e14 + i},`, "0]"),
  "a map of names": () => fill("{", (i) => `"${word(i)}":${1e6 + i},`, '"end":0}'),
  "small records": () => fill("", (i) => `{"error":"${word(i)} lost"}\n`),
  "records on one line": () => fill("", (i) => `{"name":"${word(i)}","n":${1e12 + i}}`),
  "a record of many words": () => fill('{"a":1}\n{"b":[', (i) => `"${word(i)}-abc",`, "0]}\n"),
  "short rows": () => fill("name,size\n", (i) => `${word(i)},${1e8 + i}\n`),
  "distinct log entries": () => fill("", (i) => `INFO sent ${word(i)}\n`),
  "matches in many files": () => fill("", (i) => `${word(i)}.c:1:found!\n`),
  "a patch of many hunks": () =>
    fill("--- a/a\n+++ b/a\n", () => "@@ -1 +1 @@\n-the words that were\n+the words that are\n"),
  "short sentences": () => fill("", (i) => (i % 9 ? "It is so. " : "We all go to the old mill. ")),
};

function peakBytes(engine) {
  return 1024 * readFileSync(`/proc/${engine.child.pid}/status`, "utf8").match(/VmHWM:\s*(\d+)/)[1];
}

for (const [name, generate] of Object.entries({ ...TOO_DENSE, ...DENSE })) {
  test(name, linuxOnly, async (t) => {
    const engine = new StdioEngine(new Sandbox(t));
    await engine.opened;
    const [text, idle] = [generate(), peakBytes(engine)];
    const { reason, strategy } = await engine.send({
      op: "fold",
      conversation: "a",
      tool: "bash",
      text,
    });
    const times = (peakBytes(engine) - idle) / text.length;
    t.diagnostic(`${times.toFixed(1)} times the input; ${strategy ?? ""} ${reason}`);
    assert.equal(reason === "too_dense", name in TOO_DENSE);
    assert.ok(times <= 8);
  });
}
