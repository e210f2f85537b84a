// OpenCode v2 with `proxyUrl`: a Headroom-compatible server compresses in the engine's place.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { HOST_TEST } from "./support/host.js";
import { resultsOf } from "./support/model.js";
import { OpenCodeV2 } from "./support/opencode.js";
import { engine } from "./support/sandbox.js";
import { StandInV2 } from "./support/stand-ins.js";
import { hashIn, serviceLog, sourceFile } from "./support/workload.js";

const HASH = "0123456789ab";
const SHORT = `[300 lines compressed to 1. Retrieve more: hash=${HASH}]`;
const run = (name) => ["shell", { command: `./${name}` }, serviceLog(300, name)];
const [A, B] = [run("a"), run("b")];

function shorten({ messages }) {
  const short = (each) => (each.role === "tool" ? { ...each, content: SHORT } : each);
  return { messages: messages.map(short), tokens_saved: 1 };
}

/** `answer` returns the reply's body, or nothing if it has seen to the reply. */
async function startServer(t, answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push(request.method === "POST" ? await json(request) : request.url);
    const body = answer(requests.at(-1), response);
    if (body) response.end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { proxyUrl: `http://127.0.0.1:${server.address().port}`, requests };
}

/** The clock stands still. */
async function withServer(t, answer, options = {}) {
  const { proxyUrl, requests } = await startServer(t, answer);
  t.mock.timers.enable({ apis: ["Date"] });
  const host = await new StandInV2(t).start({ proxyUrl, minContextTokens: 1, ...options });
  return { host, requests };
}

test("in the real host, with the HEADROOM_ variables", HOST_TEST, async (t) => {
  const host = await OpenCodeV2.start(t);
  const answer = (request) => (request.messages ? shorten(request) : { original_content: A[2] });
  const { proxyUrl, requests } = await startServer(t, answer);
  Object.assign(host.env, { HEADROOM_PROXY_URL: proxyUrl, HEADROOM_MIN_CONTEXT_TOKENS: "100" });
  host.write("run.sh", `cat <<END\n${A[2]}END\n`);
  await host.prompt("Check the service", async (agent) => {
    assert.equal(await agent.call(...host.shellCall("sh run.sh")), SHORT);
    assert.equal(await agent.call("headroom_retrieve", { hash: HASH }), A[2]);
    assert.deepEqual([...resultsOf(agent.requests.at(-1)).values()], [SHORT, A[2]]);
  });
  assert.equal(requests.length, 2);
});

test("works with ctxfold serve", async (t) => {
  const host = new StandInV2(t);
  const { address } = await host.listen(engine, ["serve", "--port", "0"]);
  await host.start({ proxyUrl: address, minContextTokens: 1 });
  const [view] = await host.request([A]);
  assert.match(view, /ERROR a: connection/);
  assert.equal(await host.call("headroom_retrieve", { hash: hashIn(view) }), A[2]);
});

test("sends only large results that may change, under a neutral name", async (t) => {
  const { host, requests } = await withServer(t, shorten);
  const exact = ["read", "write", "edit", "patch", "skill", "headroom_retrieve"];
  const others = [
    ...exact.map((tool) => [tool, {}, A[2]]),
    ["shell", { command: "cat part.c" }, sourceFile(0)],
    ["shell", { command: "./small" }, "x".repeat(1999)],
  ];
  assert.deepEqual(await host.request([A, ...others]), [SHORT, ...others.map((step) => step[2])]);
  const [{ model, messages }] = requests;
  const call = { name: "opencode_tool_result", arguments: '{"originalToolName":"shell"}' };
  assert.equal(model, "m1");
  assert.deepEqual(messages, [
    {
      role: "assistant",
      content: null,
      tool_calls: [{ id: "step_0", type: "function", function: call }],
    },
    { role: "tool", tool_call_id: "step_0", content: A[2] },
  ]);
});

test("renameToolCalls: false sends the call as it was", async (t) => {
  const { host, requests } = await withServer(t, shorten, { renameToolCalls: false });
  await host.request([A]);
  const call = { name: "shell", arguments: '{"command":"./a"}' };
  assert.deepEqual(requests[0].messages[0].tool_calls[0].function, call);
});

test("waits for 10,000 tokens of context, and leaves out excluded providers", async (t) => {
  const options = { minContextTokens: undefined, excludeProviders: ["amazon-bedrock"] };
  const { host, requests } = await withServer(t, shorten, options);
  await host.request([A, B]);
  await host.request([A, B, run("c")], { providerID: "amazon-bedrock" });
  assert.equal(requests.length, 0);
  assert.deepEqual(await host.request([A, B, run("c")]), [SHORT, SHORT, SHORT]);
});

test("replays answers, and asks at most every three seconds", async (t) => {
  const { host, requests } = await withServer(t, shorten);
  assert.deepEqual(await host.request([A]), [SHORT]);
  t.mock.timers.tick(2999);
  assert.deepEqual(await host.request([A, B]), [SHORT, B[2]]);
  t.mock.timers.tick(1);
  assert.deepEqual(await host.request([A, B]), [SHORT, SHORT]);
  assert.deepEqual(await host.request([B]), [B[2]], "the same id with another text");
  assert.deepEqual(
    requests.map(({ messages }) => messages.length),
    [2, 2],
  );
});

test("on a bound model, a result that went out stays as it was, after a restart too", async (t) => {
  const { proxyUrl, requests } = await startServer(t, shorten);
  t.mock.timers.enable({ apis: ["Date"] });
  const options = { proxyUrl, minContextTokens: 1 };
  const host = await new StandInV2(t).start(options);
  const request = (steps) => host.request(steps, { id: "claude-fable-5-2" });
  assert.deepEqual(await request([A]), [SHORT]);
  assert.deepEqual(await request([A, B]), [SHORT, B[2]], "too soon to ask again");
  t.mock.timers.tick(3000);
  assert.deepEqual(await request([A, B, run("c")]), [SHORT, B[2], SHORT]);
  await host.start(options);
  assert.deepEqual(await request([A, B, run("c"), run("d")]), [SHORT, B[2], SHORT, SHORT]);
  assert.deepEqual(
    requests.map(({ messages }) => messages.length),
    [2, 2, 2],
  );
});

const changed = (change) => (request) => {
  const reply = shorten(request);
  Object.assign(reply.messages[1], change);
  return reply;
};

const BAD_REPLIES = {
  "an error status": (_, response) => void response.writeHead(503).end("{}"),
  "a redirect": (_, response) => void response.writeHead(307, { location: "/elsewhere" }).end(),
  "no JSON": (_, response) => void response.end("<html>"),
  "a lost message": (request) => shorten({ messages: request.messages.slice(1) }),
  "another role": changed({ role: "user" }),
  "another call id": changed({ tool_call_id: "other" }),
  "a blank result": changed({ content: " " }),
};

for (const [name, answer] of Object.entries(BAD_REPLIES)) {
  test(`after ${name}, changes nothing, says so once, and asks again only with news`, async (t) => {
    const { host, requests } = await withServer(t, answer);
    for (const steps of [
      [A, B],
      [A, B],
      [A, B, A],
    ]) {
      assert.deepEqual(
        await host.request(steps),
        steps.map((step) => step[2]),
      );
      t.mock.timers.tick(3000);
    }
    assert.equal(requests.length, 2);
    assert.equal(host.warnings.length, 1);
    assert.match(host.warnings[0], /the server at http:\/\/127.0.0.1:\d+ failed/);
  });
}

test("gives up on a silent server after timeoutMs", async (t) => {
  const { host } = await withServer(t, () => undefined, { timeoutMs: 20 });
  assert.deepEqual(await host.request([A]), [A[2]]);
  assert.match(host.warnings[0], /timeout/);
});

test("keeps a result that got no shorter, and does not send it again", async (t) => {
  const { host, requests } = await withServer(t, changed({ content: `${A[2]} and more` }));
  assert.deepEqual(await host.request([A, B]), [A[2], SHORT]);
  t.mock.timers.tick(3000);
  assert.deepEqual(await host.request([A, B]), [A[2], SHORT]);
  assert.equal(requests.length, 1);
});

test("ignores a reply that saves no tokens", async (t) => {
  const { host } = await withServer(t, (request) => ({ ...shorten(request), tokens_saved: 0 }));
  assert.deepEqual(await host.request([A]), [A[2]]);
});

test("retrieves from the server, and explains a miss", async (t) => {
  const { host, requests } = await withServer(t, (url, response) =>
    url === `/v1/retrieve/${HASH}`
      ? { original_content: A[2] }
      : void response.writeHead(404).end(),
  );
  const retrieve = (hash) => host.call("headroom_retrieve", { hash });
  assert.equal(await retrieve(HASH), A[2]);
  assert.match(await retrieve("f".repeat(24)), /expired.*rerun the tool/);
  assert.match(await retrieve("../stats"), /12 to 24 hex digits/);
  assert.equal(requests.length, 2);
});

test("refuses a server that is not local, unless allowRemote is set", async (t) => {
  const host = new StandInV2(t);
  host.env.HEADROOM_PROXY_URL = "https://localhost.invalid"; // never contacted
  await assert.rejects(host.start(), /localhost\.invalid.*set allowRemote/);
  assert.equal(host.tools.size, 0);
  await assert.rejects(host.start({ proxyUrl: "localhost:8787" }), /http or https/);
  host.env.HEADROOM_ALLOW_REMOTE = "true";
  assert.deepEqual([...(await host.start()).tools.keys()], ["headroom_retrieve"]);
});
