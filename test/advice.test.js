// The advice at the end of a replay: each kind where it applies, and where it does not.
import assert from "node:assert/strict";
import { test } from "node:test";
import { asLines, pausedTranscript } from "./support/recordings.js";
import { engine, Sandbox } from "./support/sandbox.js";

const steady = (count, minutes = 0.2) => Array(count).fill(minutes);

async function advice(t, ...transcripts) {
  const sandbox = new Sandbox(t);
  transcripts.forEach((text, i) => sandbox.write(`runs/${i}.jsonl`, text));
  const { stdout } = await sandbox.run(engine, ["replay", "--json", "runs"]);
  return Object.fromEntries(JSON.parse(stdout).advice.map((tip) => [tip.kind, tip]));
}

const near = (actual, expected) =>
  assert.ok(Math.abs(actual / expected - 1) < 0.03, `${actual} is not near ${expected}`);

// The transcripts hold about 100,000 tokens at $5 a million: $0.50 uncached.
test("the one-hour cache is advised for pauses that it would outlast", async (t) => {
  const { longerCache } = await advice(t, pausedTranscript(steady(4, 20)));
  near(longerCache.dollars, 0.5 * (5 * 1.25 - 2 - 4 * 0.1));
  assert.match(longerCache.setting, /"promptCacheTtl": "1h"/);
  for (const pauses of [steady(20), steady(4, 90)])
    assert.deepEqual(await advice(t, pausedTranscript(pauses)), {});
  const subagent = pausedTranscript(steady(4, 20), { isSidechain: true });
  assert.equal((await advice(t, subagent)).longerCache, undefined);
});

test("the five-minute cache is advised for work without pauses", async (t) => {
  const { shorterCache } = await advice(t, pausedTranscript(steady(5), { minutes: 60 }));
  near(shorterCache.dollars, 0.5 * (2 - 1.25));
  assert.deepEqual(await advice(t, pausedTranscript(steady(4, 20), { minutes: 60 })), {});
});

test("a warm cache is advised for pauses that a few renewals bridge, less their cost", async (t) => {
  const { warmCache } = await advice(t, pausedTranscript(steady(4, 7)));
  near(warmCache.dollars, 0.5 * (4 * (1.15 - 0.1) - 4 * 0.1));
  assert.match(warmCache.setting, /"keepCacheWarm": true/);
  assert.equal((await advice(t, pausedTranscript(steady(4, 50)))).warmCache, undefined);
});

test("a subagent's cache is kept warm too, but not after its last step", async (t) => {
  const { warmCache } = await advice(t, pausedTranscript(steady(4, 7), { isSidechain: true }));
  near(warmCache.dollars, 0.5 * 4 * (1.15 - 0.1));
});

test("the renewals are those that the engine would make under the user's options", async (t) => {
  const sandbox = new Sandbox(t);
  // After a reply without a call, the user is awaited, and a cold cache would bring a compaction.
  const answered = pausedTranscript(steady(4, 7)).replaceAll('"tool_use"', '"other"');
  const file = sandbox.write("a.jsonl", answered);
  const saved = async (options) => {
    const { stdout } = await sandbox.run(engine, ["replay", "--json", file, "--options", options]);
    return JSON.parse(stdout).advice.find(({ kind }) => kind === "warmCache").dollars;
  };
  near(await saved("{}"), 0.5 * (4 * (1.15 - 0.1) - 2 * 0.1));
  near(await saved('{"compaction": "off"}'), 0.5 * (4 * (1.15 - 0.1) - 3 * 0.1));
});

test("Pi's own warming is advised only where the usage shows that it is off", async (t) => {
  const session = (isWarm) =>
    asLines(
      [0, 1, 2, 3, 4].map((i) => {
        const cacheRead = isWarm && i > 0 ? 100_000 : 0;
        const usage = { cacheRead, cacheWrite: 100_030 - cacheRead, output: 15 };
        const timestamp = Date.UTC(2026, 2, 1, 0, 7 * i);
        const reply = { role: "assistant", model: "claude-opus-4-8", content: [] };
        return { type: "message", message: { ...reply, usage, timestamp } };
      }),
    );
  const { warmCache } = await advice(t, session(false));
  near(warmCache.dollars, 0.5 * (4 * (1.15 - 0.1) - 6 * 0.1));
  assert.match(warmCache.setting, /"cacheWarming": "idle"/);
  assert.deepEqual(await advice(t, session(true)), {});
});

const WORDS = "Use this whenever the user asks about orders, invoices or refunds. ".repeat(60);
const attachments = [
  {
    type: "skill_listing",
    content: `- pdf: ${WORDS}\n${WORDS}\n- deploy: ${WORDS}\n- kit:lint: ${WORDS}`,
  },
  { type: "mcp_instructions_delta", addedNames: ["claude.ai Shop"], addedBlocks: [WORDS] },
  { type: "deferred_tools_delta", addedNames: ["Monitor", "mcp__claude_ai_Shop__find"] },
];

test("servers, plugins and skills that no conversation used are named", async (t) => {
  const idle = pausedTranscript(steady(60), { attachments });
  const tips = await advice(t, idle);
  assert.match(tips.unusedServers.change, /: claude_ai_Shop\.$/);
  assert.match(tips.unusedPlugins.change, /: kit\.$/);
  assert.match(
    tips.unusedSkills.setting,
    /"skillOverrides": {"pdf":"user-invocable-only","deploy":/,
  );
  near(tips.unusedSkills.dollars, 3 * tips.unusedPlugins.dollars);

  const calls = [
    ["Skill", { skill: "pdf" }],
    ["Skill", { skill: "kit:format" }],
    ["mcp__claude_ai_Shop__find", {}],
  ];
  const prompt = "<command-name>/deploy</command-name>";
  assert.deepEqual(
    await advice(t, idle, pausedTranscript(steady(3), { calls, prompt, day: 2 })),
    {},
  );
  assert.deepEqual(await advice(t, pausedTranscript(steady(10), { attachments })), {});
});

test("only a very large file of instructions is named", async (t) => {
  const withFile = (content) =>
    pausedTranscript(steady(30), {
      attachments: [{ type: "instructions", files: [{ path: "/p/CLAUDE.md", content }] }],
    });
  const { largeInstructions } = await advice(t, withFile(WORDS.repeat(10)));
  const tokens = Number(
    largeInstructions.change.match(/^Halve \/p\/CLAUDE.md.* ([\d,]+) tokens/)[1].replace(",", ""),
  );
  near(largeInstructions.dollars, (tokens / 2) * 5e-6 * (1.25 + 30 * 0.1));
  assert.deepEqual(await advice(t, withFile(WORDS.repeat(3))), {});
});

test("the text ends with the advice", async (t) => {
  const sandbox = new Sandbox(t);
  const { stdout } = await sandbox.ctxfold(
    "replay",
    sandbox.write("a.jsonl", pausedTranscript(steady(4, 40))),
  );
  assert.match(
    stdout,
    /\n\$1\.9\d \(\d+\.\d%\) .*one-hour cache.*\n +In ~\/.claude\/settings.json.*\n$/,
  );
});
