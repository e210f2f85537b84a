import assert from "node:assert/strict";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { claudeCodeTranscript, longWork, openAiMessages } from "../support/recordings.js";
import { engine, Sandbox } from "../support/sandbox.js";

const calls = longWork(60);

/** In kB, as Linux reports it shortly before the end. */
async function peakMemory(sandbox, path) {
  const running = sandbox.spawn(engine, ["replay", path, "--json"]);
  let peak = 0;
  const watch = setInterval(() => {
    const status = readFileSync(`/proc/${running.child.pid}/status`, "utf8");
    peak = Number(status.match(/VmHWM:\s*(\d+)/)?.[1] ?? peak);
  }, 20);
  running.child.on("exit", () => clearInterval(watch));
  const result = await running;
  return { peak, conversations: JSON.parse(result.stdout).conversations };
}

test(
  "ten times the conversations take no more memory",
  { skip: process.platform !== "linux" },
  async (t) => {
    const sandbox = new Sandbox(t);
    const list = `${JSON.stringify(openAiMessages(calls))}\n`;
    const peaks = [];
    for (const count of [10, 100]) {
      for (let n = 0; n < count; n++) {
        sandbox.write(
          `${count}/${n}.jsonl`,
          claudeCodeTranscript(calls, { start: 1e12 + n * 1e6 }),
        );
        appendFileSync(join(sandbox.project, `${count}/all.jsonl`), list);
      }
      const { peak, conversations } = await peakMemory(sandbox, `${count}`);
      assert.equal(conversations, 2 * count);
      peaks.push(peak);
    }
    t.diagnostic(`peaks of ${peaks.join(" and ")} kB`);
    assert.ok(peaks[1] < 1.25 * peaks[0]);
  },
);
