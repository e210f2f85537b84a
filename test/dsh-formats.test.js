// Each session format of DeepSeek Harness, against a strict fake. dsh.test.js has the real host.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { FakeDsh } from "./support/dsh-fake.js";
import { hashIn, serviceLog, sourceFile } from "./support/workload.js";

const LOG = serviceLog(400);
const RUN = ["bash", { command: "./run" }, LOG];
const cat = (n) => ["bash", { command: `cat part${n}.c` }, sourceFile(n)];
const original = (host, session, view) =>
  host.call(session, "headroom_retrieve", { hash: hashIn(view), mode: "full" });

/** Returns each request. */
async function play(host, session, steps) {
  const requests = [];
  for (const step of steps) {
    await host.step(session, ...step);
    requests.push(await host.request(session));
  }
  return requests;
}

const rewrites = (requests) =>
  requests.filter((sent, i) => requests[i - 1]?.some((text, at) => text !== sent[at])).length;

const FORMATS = {
  "0.1.0": { version: 0, hasEventAt: false },
  "0.1.2": { version: 0 },
  "0.1.3": { version: 2 },
  "0.1.5": { version: 3 },
  "0.1.7 and later": { version: 4 },
};

for (const [release, header] of Object.entries(FORMATS)) {
  test(`${release}: folds, points, batches, and holds across a restart`, async (t) => {
    const host = await new FakeDsh(t).start();
    host.contextWindow = 50_000;
    const session = host.session(header);
    const reads = Array.from({ length: 16 }, (_, n) => cat(n));
    const requests = await play(host, session, [RUN, cat(0), ...reads]);
    const [view, , pointer] = requests[2];
    assert.equal(await original(host, session, view), LOG);
    assert.equal(await original(host, session, pointer), sourceFile(0));
    assert.ok(rewrites(requests) > 0);

    const events = session.length;
    await host.start();
    assert.deepEqual(await host.request(session), requests.at(-1));
    assert.deepEqual([session.length, host.warnings], [events, []]);
  });
}

test("a fork that names no parent keeps its views, and retrieves them", async (t) => {
  const host = await new FakeDsh(t).start();
  const parent = host.session({ version: 4 });
  const sent = (await play(host, parent, [RUN, cat(0), cat(0)])).at(-1);
  const fork = parent.fork("session-2");
  assert.deepEqual(await host.request(fork), sent);
  assert.equal(await original(host, fork, sent[0]), LOG);
  assert.equal(await original(host, fork, sent[2]), sourceFile(0));
  const stranger = host.session({ id: "session-3", version: 4 });
  assert.match(await original(host, stranger, sent[0]), /another conversation/);
});

test("the log's views stay when all of ctxfold's files are lost", async (t) => {
  const host = await new FakeDsh(t).start();
  host.route = { provider: "anthropic", model: "claude-fable-5-2" };
  const session = host.session({ version: 4 });
  const sent = (await play(host, session, [cat(0), cat(0), cat(1)])).at(-1);
  await host.stop();
  rmSync(join(host.home, ".local/state"), { recursive: true });
  await host.start();
  assert.deepEqual(await host.request(session), sent);
  assert.equal(await original(host, session, sent[1]), sourceFile(0));
  assert.deepEqual((await play(host, session, [cat(2)]))[0].slice(0, -1), sent);

  session.pruneResult(0);
  assert.equal((await host.request(session))[1], sourceFile(0), "a pointer's target has gone");
});

test("a restart without an engine keeps the tools and the log", async (t) => {
  const host = await new FakeDsh(t).start();
  const session = host.session({ version: 4 });
  const sent = (await play(host, session, [cat(0), cat(0)])).at(-1);
  host.env.CTXFOLD_BINARY = join(host.root, "absent");
  await host.start();
  assert.deepEqual(await host.request(session), sent);
  assert.match(await original(host, session, sent[1]), /not available.*rerun the tool/);
  assert.equal(host.warnings.length, 1);
});

test("an unknown model with signed reasoning gets no batch", async (t) => {
  const host = await new FakeDsh(t).start();
  Object.assign(host, { contextWindow: 50_000, route: { provider: "gateway", model: "large" } });
  const reads = (more) => Array.from({ length: 16 }, (_, n) => [...cat(n), more]);
  const batches = async (id, more) =>
    rewrites(await play(host, host.session({ id, version: 4 }), reads(more)));
  assert.ok((await batches("plain", {})) > 0);
  assert.equal(await batches("signed", { signature: "c2ln" }), 0);
});

test("an image that the host took out does not come back with a pointer", async (t) => {
  const host = await new FakeDsh(t).start();
  const session = host.session({ version: 4 });
  await play(host, session, [cat(0)]);
  await host.step(session, ...cat(0), { blocks: [{ type: "image" }] });
  session.offloadImages();
  hashIn((await host.request(session))[1]);
  assert.deepEqual(session.results()[1][1], { type: "image", offloaded: true });
});

test("a command that is still running keeps the name of its job", async (t) => {
  const host = await new FakeDsh(t).start();
  const session = host.session({ version: 4 });
  const remark = "[still running after 60000ms; moved to background job j1]";
  const step = [RUN[0], RUN[1], LOG + remark, { value: { jobId: "j1", output: LOG } }];
  const [[view]] = await play(host, session, [step]);
  assert.ok(view.endsWith(`]\n${remark}`), view);
  assert.equal(await original(host, session, view), LOG);
});

const UNKNOWN = {
  "a newer format": [/session format is 5/, (host) => host.session({ version: 5 })],
  "a log that cannot be read": [
    /another interface/,
    (host) => Object.assign(host.session({ version: 4 }), { eventAt: undefined }),
  ],
};

for (const [name, [cause, make]] of Object.entries(UNKNOWN)) {
  test(`with ${name}, says so once and changes nothing`, async (t) => {
    const host = await new FakeDsh(t).start();
    const requests = await play(host, make(host), [RUN, cat(0), cat(0)]);
    assert.deepEqual(requests.at(-1), [LOG, sourceFile(0), sourceFile(0)]);
    assert.equal(host.warnings.length, 1);
    assert.match(host.warnings[0], cause);
  });
}
