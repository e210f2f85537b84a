// Compaction and a warm cache in the real Claude Code, against a model that checks its signatures.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ClaudeCode } from "../support/claude-code.js";
import { HOST_TEST, until } from "../support/host.js";
import { resultsOf, sharedMessages } from "../support/model.js";
import { POINTER, readTwice, shows } from "../support/scenarios.js";
import { SigningProtocol } from "../support/signing.js";
import { sourceFile } from "../support/workload.js";

const RECORD = /\[ctxfold: the conversation up to here[^\]]*hash=(\w{24})/;
const GUARD = ["--managed-settings", '{"permissions": {"deny": ["WebFetch"]}}'];
const allowed = "Bash,Edit,Write,Skill,TaskCreate";
const textOf = (request) => JSON.stringify(request.messages);

/** A small window makes a compaction due after a few reads. */
async function start(t, options, protocol = new SigningProtocol()) {
  const models = [{ match: "claude-*", contextLimit: 30_000 }];
  const host = await ClaudeCode.start(t, { options: { models, ...options }, protocol });
  host.write("CLAUDE.md", "Indent with two spaces.");
  return host;
}

/** Reads files of some 20,000 tokens in all, and ends with a few small steps. */
async function work(host, agent, first) {
  for (let part = first; part < first + 10; part++) {
    host.write(`part${part}.c`, sourceFile(part));
    await agent.call(...host.readCall(`part${part}.c`));
  }
  for (let i = 0; i < 2; i++) await agent.call(...host.shellCall(`echo step ${first + i}`));
}

function assertSameBytes(before, after) {
  assert.equal(sharedMessages(before, after), before.messages.length);
}

function assertNothingPaidOrRefused({ model }) {
  assert.deepEqual(
    model.sideRequests.filter(({ tools }) => tools?.length),
    [],
  );
  assert.deepEqual(
    model.protocol.losses.filter((loss) => !loss.endsWith("left out")),
    [],
  );
}

describe("Compaction in Claude Code", { timeout: 2 * HOST_TEST.timeout }, () => {
  test("happens twice, keeps every instruction, and holds across a resume and a fork", async (t) => {
    const host = await start(t);
    const engines = host.watchEngines();
    host.write("prod/CLAUDE.md", "Never restart the queue.");
    host.write("prod/queue.c", "int retries = 1;\n");
    host.write(
      ".claude/skills/ship/SKILL.md",
      "---\nname: ship\ndescription: Ships it\n---\nTag first.",
    );
    const { say, type, end } = host.converse({ allowed });
    await say("Fix the queue, and keep its API", async (agent) => {
      await agent.call(...host.readCall("prod/queue.c"));
      await agent.call(
        ...host.editCall("prod/queue.c", "retries = 1", "retries = backoff_limit(7)"),
      );
      await agent.call("Skill", { skill: "ship" });
      await agent.call("ToolSearch", { query: "select:TaskCreate" });
      await agent.call("TaskCreate", { subject: "Write the release note", description: "Short" });
      type("Do not touch prod");
      await until(
        async () =>
          (await agent.call(...host.shellCall("true"))) &&
          /touch prod/.test(textOf(agent.requests.at(-1))),
      );
      await work(host, agent, 1);
    });
    const standing = [
      "keep its API",
      "Do not touch prod",
      "Indent with two spaces",
      "Never restart the queue",
      "Tag first",
      "ship: Ships it",
      "Available agent types",
      "deferred tools are now available",
      "Write the release note",
    ];
    const hashes = [];
    let last;
    const turn = (first) => async (agent) => {
      const sent = textOf(agent.requests[0]);
      for (const words of standing) assert.ok(sent.includes(words), words);
      assert.equal(sent.split("Indent with two spaces").length, 2);
      assert.doesNotMatch(sent, /"thinking"|weights\[80\]/);
      assert.doesNotMatch(sent, /## User[^#]*(Tool loaded|Tag first)/);
      hashes.push(RECORD.exec(sent)[1]);
      const query = { hash: hashes.at(-1), query: "backoff_limit" };
      assert.match(await agent.call(host.retrieveTool, query), /retries = backoff_limit\(7\)/);
      if (first) await work(host, agent, first);
      process.kill(engines().at(-1), "SIGKILL");
      await agent.call(...host.readCall("prod/queue.c"));
      await agent.call(...host.editCall("prod/queue.c", "int", "long int"));
      assertSameBytes(agent.requests[0], (last = agent.requests.at(-1)));
    };
    const events = await say("Go on", turn(11));
    assert.match(JSON.stringify(events), /folded \d turns? into a record/);
    await say("And on", turn());
    await end();
    assert.notEqual(hashes[0], hashes[1]);
    assert.match(host.read("prod/queue.c"), /^long long int retries/);

    const session = events.at(-1).session_id;
    for (const fork of [true, false]) {
      const script = async (agent) => {
        assertSameBytes(last, agent.requests[0]);
        const query = { hash: hashes[1], query: "backoff_limit" };
        assert.match(await agent.call(host.retrieveTool, query), /backoff_limit\(7\)/);
      };
      await host.prompt("Once more", script, { session, fork });
    }
    assertNothingPaidOrRefused(host);
  });

  test("keeps plan mode, and gives a kept pointer its text back", async (t) => {
    const host = await start(t);
    const flags = ["--permission-mode", "plan"];
    const script = async (agent) => {
      await work(host, agent, 1);
      host.write("part1.c", sourceFile(1).replace("return total", "return -total"));
      assert.match(await agent.call(...host.readCall("part1.c")), POINTER);
    };
    const { session } = await host.prompt("Plan it", script, { flags });
    const {
      requests: [request],
    } = await host.prompt("Go on", () => undefined, { session, flags });
    assert.match(textOf(request), RECORD);
    assert.match(textOf(request), /Plan mode is active/);
    assert.ok(shows(request, 1));
    for (const result of resultsOf(request).values()) assert.doesNotMatch(result, POINTER);
    assertNothingPaidOrRefused(host);
  });

  test("happens on /ctxfold compact, in turn after turn", async (t) => {
    const host = await start(t, { models: [] });
    const { say, end } = host.converse();
    assert.match(JSON.stringify(await say("/ctxfold compact")), /nothing to compact/);
    for (const first of [1, 11, 21, 31]) {
      await say("Work", async (agent) => {
        assert.equal(RECORD.test(textOf(agent.requests[0])), first > 1);
        assert.doesNotMatch(textOf(agent.requests[0]), /weights\[80\]/);
        await work(host, agent, first);
      });
      if (first > 11) await say("/ctxfold");
      assert.match((await say("/ctxfold compact")).at(-1).result, /is compacted/);
      await say();
    }
    await end();
    assertNothingPaidOrRefused(host);
  });

  test("counts the host's own cost, and takes no credit for what a rewind drops", async (t) => {
    const host = await start(t, { models: [] });
    let { say, end } = host.converse();
    const gap = async () => {
      const report = (await say("/ctxfold")).at(-1).result;
      const [, sent, alone] = /had ([\d.]+)k tokens, and would have had ([\d.]+)k/.exec(report);
      return alone - sent;
    };
    for (const first of [1, 11]) {
      await say("Work", (agent) => work(host, agent, first));
      await say("/ctxfold compact");
      await say();
    }
    const { uuid } = (await say("Wait", () => undefined)).findLast(
      ({ type }) => type === "assistant",
    );
    const before = await gap();
    const last = (await say("More", (agent) => work(host, agent, 21))).at(-1);
    await end();
    const { dollars, compactions } = JSON.parse((await host.ctxfold("stats", "--json")).stdout);
    assert.equal(compactions, 2);
    assert.ok(Math.abs(dollars.inputWith + dollars.output - last.total_cost_usd) < 1e-4);

    const flags = ["--resume-session-at", uuid];
    ({ say, end } = host.converse({ session: last.session_id, flags }));
    await say("Wait", () => undefined);
    const after = await gap();
    await end();
    assert.ok(before > 20 && Math.abs(after - before) < 2, `${before}k, then ${after}k`);
  });

  test("never trips the host's guard against repeated compactions", async (t) => {
    const host = await start(t);
    const { say, end } = host.converse();
    const hashes = new Set();
    for (let turn = 0; turn < 9; turn++) {
      const events = await say(`Turn ${turn}\n${sourceFile(turn).repeat(8)}`, (agent) => {
        hashes.add(RECORD.exec(textOf(agent.requests[0]))?.[1]);
      });
      assert.equal(events.at(-1).is_error, false);
    }
    await end();
    assert.ok(hashes.size > 4, `${hashes.size - 1} compactions`);
    assertNothingPaidOrRefused(host);
  });

  test("adds the way back to the user's own /compact", async (t) => {
    const host = await start(t, { models: [] });
    const { say, end } = host.converse();
    await say("Keep the API", (agent) => work(host, agent, 1));
    await say("/compact");
    await say("Go on", async (agent) => {
      const [, added, hash] = /Objective[^]*(\[ctxfold[^]*?hash=(\w{24})[^]*)/.exec(
        textOf(agent.requests[0]),
      );
      assert.match(added, /Keep the API/);
      assert.match(await agent.call(host.retrieveTool, { hash, query: "step 1" }), /echo step 1/);
    });
    await end();
  });

  test("does not start under an organization's guard, or where the user turned it off", async (t) => {
    for (const isGuarded of [true, false]) {
      const host = await start(t);
      if (isGuarded) host.flags.push(...GUARD);
      else host.env.DISABLE_AUTO_COMPACT = "1";
      const first = await host.prompt("Work", (agent) => work(host, agent, 1));
      const script = async (agent) => {
        assert.doesNotMatch(await agent.call(...host.shellCall("env")), /AUTOCOMPACT_PCT/);
      };
      const { requests } = await host.prompt("Go on", script, first);
      assertSameBytes(first.requests.at(-1), requests[0]);
      assertNothingPaidOrRefused(host);
      assert.equal(/organization/.test((await host.ctxfold("doctor")).stdout), isGuarded);
    }
  });
});

/** Also answers the requests that only renew the cache, and notes when each request came. */
class WarmProtocol extends SigningProtocol {
  renewals = [];
  times = [];

  admit(request, response) {
    this.times.push(Date.now());
    if (!super.admit(request, response)) return false;
    if (request.max_tokens !== 1) return true;
    this.renewals.push(request);
    const usage = {
      input_tokens: 5,
      output_tokens: 1,
      cache_read_input_tokens: 3000,
      cache_creation_input_tokens: 0,
    };
    const content = [{ type: "text", text: "." }];
    if (request.stream)
      this.reply({ request, response }, { content: "." }, { prompt: 3000, cached: 3000 });
    else
      response.setHeader("content-type", "application/json").end(
        JSON.stringify({
          type: "message",
          role: "assistant",
          model: request.model,
          content,
          stop_reason: "max_tokens",
          usage,
        }),
      );
    return false;
  }
}

describe("A warm cache in Claude Code", { timeout: HOST_TEST.timeout }, () => {
  const LIFETIME_MS = 4000;
  const models = [{ match: "claude-*", cacheMinutes: LIFETIME_MS / 60_000 }];

  test("is renewed a few times in a pause and during a command, and changes no byte", async (t) => {
    const host = await start(
      t,
      { keepCacheWarm: true, compaction: "off", models },
      new WarmProtocol(),
    );
    const { renewals, times } = host.model.protocol;
    const { say, end } = host.converse();
    let last;
    await say("Work", async (agent) => {
      await readTwice(host, agent, 1);
      await agent.call(...host.shellCall(`sleep ${(1.3 * LIFETIME_MS) / 1000}`));
      assert.ok(renewals.splice(0).length > 0);
      last = agent.requests.at(-1);
    });
    await until(() => renewals.length >= 4);
    await sleep(1.2 * LIFETIME_MS);
    assert.equal(renewals.length, 4);
    for (let i = 1; i <= 4; i++) assert.ok(times.at(-i) - times.at(-i - 1) < LIFETIME_MS);
    for (const renewal of renewals) assertSameBytes(last, renewal);
    await say("Go on", (agent) => {
      assertSameBytes(last, agent.requests[0]);
      assert.equal(agent.requests[0].messages.length, last.messages.length + 2);
    });
    await end();
    assert.deepEqual(host.model.protocol.losses, []);
    assert.ok(JSON.parse((await host.ctxfold("stats", "--json")).stdout).renewals >= 5);
  });

  test("is not renewed unless the user asks for it", async (t) => {
    const host = await start(t, { models }, new WarmProtocol());
    host.write(".ctxfold.json", { keepCacheWarm: true });
    await host.prompt("Wait", (agent) => agent.call(...host.shellCall("sleep 5")));
    assert.deepEqual(host.model.protocol.renewals, []);
  });
});
