// A program's own scorer for Kompress, through the JavaScript API.
import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { example } from "./helpers/manual.js";
import { openIn } from "./support/api.js";
import { checkout, Sandbox } from "./support/sandbox.js";
import { hashIn, serviceLog } from "./support/workload.js";

const NOUNS = "boat sailor market bridge village lantern captain wagon miller tide".split(" ");
const sentence = (i) =>
  `The keeper told the ${NOUNS[i % 10]} that the harbour by the ${NOUNS[Math.floor(i / 10)]} would be shut for the storm.`;
const prose = Array.from({ length: 100 }, (_, i) => sentence(i) + (i % 5 === 4 ? "\n\n" : " "));
const report = (time) => ({ tool: "notes", text: `${prose.join("")}It was so at ${time}.\n` });
const options = { textStrategy: "kompress", kompress: { chunkWords: 500 } };

async function openWith(t, scorer, env) {
  const warnings = [];
  const settings = { options, scorer, report: (_level, message) => warnings.push(message) };
  return { conversation: (await openIn(t, settings, env)).conversation("c"), warnings };
}

test("the manual's example runs", async (t) => {
  const sandbox = new Sandbox(t);
  mkdirSync(join(sandbox.project, "node_modules"));
  symlinkSync(checkout, join(sandbox.project, "node_modules/ctxfold"));
  sandbox.write("article.txt", report("dawn").text);
  sandbox.write("example.mjs", example("api.md", "js"));
  const { stdout, stderr } = await sandbox.run(process.execPath, ["example.mjs"]);
  assert.match(stdout, /^harbour harbour harbour /m);
  assert.doesNotMatch(stdout, /\bthe\b/);
  assert.equal(stderr, "");
});

test("a score comes whole or in its two parts, and other calls wait their turn", async (t) => {
  const SCORES = { harbour: 0.6, shut: { keep: 0.6, span: 1 }, keeper: { keep: 0.6, span: 0 } };
  const chunks = [];
  const { conversation, warnings } = await openWith(t, async (words) => {
    chunks.push(words.length);
    await new Promise(setImmediate);
    return words.map((word) => SCORES[word] ?? 0);
  });
  const [first, log, second] = await Promise.all([
    conversation.fold(report("dawn")),
    conversation.fold({ tool: "logs", text: serviceLog(400) }),
    conversation.fold(report("dusk")),
  ]);
  for (const { text } of [first, second]) assert.match(text, /^harbour shut\sharbour shut\s/m);
  hashIn(log.text);
  assert.equal((await conversation.retrieve(second.hash)).text, report("dusk").text);
  assert.deepEqual([Math.max(...chunks), warnings], [500, []]);
});

const FAULTS = {
  throws: [/no model/, () => Promise.reject(new Error("no model"))],
  "gives too few scores": [/one score for each word/, () => [1]],
  "gives a score out of range": [
    /from 0 to 1/,
    (words) => new Float64Array(words.length).fill(NaN),
  ],
  "never answers": [/the scorer did not answer/, () => new Promise(() => undefined), "1500"],
};

for (const [name, [cause, scorer, deadline]] of Object.entries(FAULTS)) {
  test(`if it ${name}, the output passes unchanged and other folds go on`, async (t) => {
    const { conversation, warnings } = await openWith(t, scorer, { CTXFOLD_DEADLINE_MS: deadline });
    assert.deepEqual(await conversation.fold(report("dawn")), { text: report("dawn").text });
    hashIn((await conversation.fold({ tool: "logs", text: serviceLog(400) })).text);
    assert.equal(warnings.length, 1);
    assert.match(warnings[0], cause);
  });
}
