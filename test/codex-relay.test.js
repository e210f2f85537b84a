// The relay of `ctxfold codex`, with requests made by hand. codex.test.js has the real host.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { buildSync } from "esbuild";
import { begin, item, listen, send, startRelay } from "./support/relay.js";
import { checkout, Sandbox } from "./support/sandbox.js";
import { hashIn, serviceLog, sourceFile } from "./support/workload.js";

const KEY = "sk-made-up-for-this-test";
const HEADERS = { "thread-id": "one", authorization: `Bearer ${KEY}`, "x-new": "yes" };
const START = [item.tools, item.said("developer", "Be brief"), item.said("user", "Run it")];
const ran = (step) => item.ran(`call_${step}`, "make", serviceLog(300, `job${step}`));
const bodyOf = (input) => `{"model":"gpt-6.3-astra","input":${JSON.stringify(input)},"new":1.0}`;

async function start(
  t,
  { reply = (response) => response.end(), server, sandbox = new Sandbox(t) } = {},
) {
  const received = [];
  const provider = await listen(async (request, response) => {
    received.push({ url: request.url, headers: request.headers, body: await buffer(request) });
    reply(response);
  }, server);
  t.after(() => provider.close().closeAllConnections());
  const run = async (args) => {
    const upstream = `${server ? provider.url.replace("http", "https") : provider.url}/own/v1`;
    const relay = await startRelay(sandbox.env, upstream, args);
    t.after(relay.end);
    relay.post = async (input, headers) => {
      await send(`${relay.base}/responses`, {
        headers: { ...HEADERS, ...headers },
        body: bodyOf(input),
      });
      return JSON.parse(received.at(-1).body).input;
    };
    return relay;
  };
  /** One request, through a relay of its own. */
  const post = async (input, binary, headers) => {
    sandbox.env.CTXFOLD_BINARY = binary;
    const relay = await run();
    const sent = await relay.post(input, headers);
    await relay.end();
    return sent;
  };
  return { sandbox, provider, received, run, post };
}

test("passes on bodies, headers, routes and errors as they are", async (t) => {
  const reply = (response) => response.writeHead(429, { "retry-after": "3" }).end("slow down");
  const { sandbox, received, run } = await start(t, { reply });
  const relay = await run();
  const spaced = bodyOf([...START, ...item.ran("c", "ls", "a\nb")]).replace(":", " : ");
  for (const [path, body, more] of [
    ["/responses", spaced],
    ["/responses", "no JSON"],
    ["/responses", Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0xff]), { "content-encoding": "zstd" }],
    ["/images?size=2", bodyOf([...START, ...ran(1)])],
  ]) {
    const answer = await send(relay.base + path, { headers: { ...HEADERS, ...more }, body });
    assert.deepEqual(
      [answer.status, answer.headers["retry-after"], `${answer.body}`],
      [429, "3", "slow down"],
    );
    const { url, headers, body: passed } = received.at(-1);
    assert.deepEqual([url, passed], [`/own/v1${path}`, Buffer.from(body)]);
    assert.deepEqual({ ...headers, ...HEADERS, ...more }, { ...headers });
  }
  hashIn((await relay.post([...START, ...ran(1)])).at(-1).output);
  assert.match(`${received.at(-1).body}`, /"new":1\.0}$/);

  assert.equal((await send(`${new URL(relay.base).origin}/own/v1/responses`)).status, 403);
  assert.equal((await send(relay.tools, { body: "{}" })).status, 403);
  const { status, stderr } = await relay.end();
  assert.equal(status, 7);
  const files = readdirSync(sandbox.home, { recursive: true }).map((path) =>
    join(sandbox.home, path),
  );
  for (const file of files.filter((file) => statSync(file).isFile()))
    assert.ok(!(readFileSync(file) + stderr).includes(KEY), file);
});

test("streams a reply, and passes on its cancellation and a signal", async (t) => {
  let closed;
  const reply = (response) => ((closed = once(response, "close")), response.write("data: {}\n\n"));
  const relay = await (await start(t, { reply })).run();
  const stream = await begin(`${relay.base}/responses`, { headers: HEADERS, body: bodyOf(START) });
  assert.equal(`${await once(stream, "data")}`, "data: {}\n\n");
  stream.destroy();
  await closed;
  relay.child.kill("SIGTERM");
  await once(relay.child, "exit");
  assert.equal((await relay.end()).status, "SIGTERM");
});

test("turns down the WebSocket for responses, and no other", async (t) => {
  const { provider, run } = await start(t);
  provider.on("upgrade", (_request, socket) => {
    socket.write(
      "HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n",
    );
    socket.once("data", (data) => socket.end(data));
  });
  const { base } = await run();
  const headers = { connection: "upgrade", upgrade: "websocket" };
  assert.equal((await send(`${base}/responses`, { method: "GET", headers })).status, 426);
  const [, socket] = await once(request(`${base}/live`, { headers }).end(), "upgrade");
  socket.write("hello");
  assert.equal(`${await buffer(socket)}`, "hello");
});

test("what was sent stays as it was, without an engine and after its return", async (t) => {
  const { sandbox, run } = await start(t);
  const input = [...START, ...ran(1)];
  let sent = [];
  const step = async (relay, folds, headers) => {
    const now = await relay.post(input, headers);
    assert.deepEqual(now.slice(0, sent.length), sent);
    assert.equal(now.at(-1).output !== input.at(-1).output, folds);
    sent = now;
    input.push(...ran(input.length));
  };
  for (const [binary, headers] of [
    [undefined],
    ["/missing"],
    [undefined],
    ["/missing", { "thread-id": "two", "x-codex-parent-thread-id": "one" }],
    [undefined, { "thread-id": "three", "x-codex-parent-thread-id": "two" }],
  ]) {
    sandbox.env.CTXFOLD_BINARY = binary;
    const relay = await run();
    for (let i = 0; i < 2; i++) await step(relay, !binary, headers);
    assert.equal((await relay.end()).stderr.match(/passes through/g)?.length, binary && 1);
  }
});

test("a fork sends what its parent sent, and not what the ledger holds", async (t) => {
  const { post } = await start(t);
  const input = [...START, ...ran(1)];
  assert.notDeepEqual(await post(input, undefined, { "thread-id": "other" }), input);
  assert.deepEqual(await post(input, "/missing"), input);
  input.push(item.said("assistant", "Done"), item.said("user", "Another way"));
  const metadata = JSON.stringify({ forked_from_thread_id: "one" });
  const headers = { "thread-id": "two", "x-codex-turn-metadata": metadata };
  assert.deepEqual(await post(input, undefined, headers), input);
});

test("a rewind past Codex's own compaction sends what went out before it", async (t) => {
  const { post } = await start(t);
  const fork = { "x-codex-turn-metadata": JSON.stringify({ forked_from_thread_id: "one" }) };
  const before = [...START, ...ran(1), ...ran(2), item.said("assistant", "Done")];
  const after = [...START, item.said("user", "A summary"), ...ran(3), ...ran(4), ...ran(5)];
  await post(before.slice(0, -3));
  const sent = await post(before.slice(0, -1));
  hashIn(sent[4].output);
  for (const [binary, headers] of [
    [],
    ["/missing"],
    [undefined, { ...fork, "thread-id": "two" }],
  ]) {
    await post(after);
    const rewound = await post([...before, item.said("user", "Again")], binary, headers);
    assert.deepEqual(rewound.slice(0, sent.length), sent);
  }
});

test("a compaction keeps the host's instructions, drops old reasoning, and lasts", async (t) => {
  const { sandbox, run } = await start(t);
  const input = [...START];
  for (let i = 0; i < 90; i++)
    input.push(item.reasoning(`r${i}`), ...item.ran(`c${i}`, `cat ${i}.c`, sourceFile(i)));
  input.splice(9, 0, item.said("developer", "Ask before you push"));
  input.push(
    item.reasoning("last"),
    item.said("assistant", "Done"),
    item.said("user", "Now the docs"),
  );
  const relay = await run();
  const sent = await relay.post(input);
  assert.ok(sent.length < 30, `${sent.length} items`);
  assert.deepEqual(sent.slice(0, 3), [...START.slice(0, 2), input[9]]);
  assert.match(sent[3].content[0].text, /^\[ctxfold[^]*Run it[^]*cat 0\.c/);
  assert.deepEqual(sent.slice(-4), [...input.slice(-5, -3), ...input.slice(-2)]);
  assert.ok(sent.every(({ type }) => type !== "reasoning"));

  const params = {
    name: "headroom_retrieve",
    arguments: { hash: /hash=(\w{24})/.exec(sent[3].content[0].text)[1], query: "part3(" },
    _meta: { threadId: "one" },
  };
  const body = JSON.stringify({ id: 1, method: "tools/call", params });
  const found = await send(relay.tools, {
    headers: { authorization: `Bearer ${relay.token}` },
    body,
  });
  assert.match(`${found.body}`, /part3/);
  await relay.end();

  for (const binary of ["/missing", undefined]) {
    sandbox.env.CTXFOLD_BINARY = binary;
    const added = [item.reasoning("new"), ...item.ran(`in_${binary}`, "ls", "docs")];
    const again = await run();
    input.push(...added);
    sent.push(...added);
    assert.deepEqual(await again.post(input), sent);
    await again.end();
  }
});

test("reaches a TLS server through the user's proxy, and only if it is trusted", async (t) => {
  const sandbox = new Sandbox(t);
  const make =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  await sandbox.run("openssl", make.split(" "));
  const server = createServer({ key: sandbox.read("key"), cert: sandbox.read("cert") });
  const { provider, received, run } = await start(t, { server, sandbox });
  const tunnels = [];
  const proxy = await listen(() => assert.fail("the proxy saw a request"));
  t.after(() => proxy.close());
  proxy.on("connect", ({ url, headers }, socket) => {
    tunnels.push([url, headers["proxy-authorization"]]);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    const far = connect(provider.address().port, "127.0.0.1");
    for (const end of [socket, far]) end.on("error", () => undefined);
    socket.pipe(far).pipe(socket);
  });
  const status = async (env) => {
    Object.assign(sandbox.env, env);
    const relay = await run();
    const { status } = await send(`${relay.base}/responses`, {
      headers: HEADERS,
      body: bodyOf(START),
    });
    await relay.end();
    return status;
  };
  assert.deepEqual([await status({}), received.length], [502, 0]);
  assert.equal(await status({ CODEX_CA_CERTIFICATE: join(sandbox.project, "cert") }), 200);
  assert.equal(await status({ https_proxy: proxy.url.replace("//", "//me:a%40b@") }), 200);
  assert.equal(await status({ NO_PROXY: "example.test, 127.0.0.0/8" }), 200);
  assert.deepEqual(tunnels, [[new URL(provider.url).host, `Basic ${btoa("me:a@b")}`]]);
});

test("chooses the provider by the credential, where the user has named none", async () => {
  const entryPoints = [join(checkout, "adapters/codex/upstream.ts")];
  const [{ text }] = buildSync({ entryPoints, format: "esm", write: false }).outputFiles;
  const { usualUpstream } = await import(`data:text/javascript,${encodeURIComponent(text)}`);
  const hosts = [HEADERS, { "chatgpt-account-id": "a" }, { authorization: "Bearer eyJx" }];
  assert.deepEqual(
    hosts.map((headers) => usualUpstream(headers).host),
    ["api.openai.com", "chatgpt.com", "chatgpt.com"],
  );
});

test("leaves other commands and providers to Codex", async (t) => {
  const { run } = await start(t);
  for (const [args, said] of [
    [["-c", "a=b", "login"], /^$/],
    [["exec", "--oss", "go"], /without ctxfold.*--oss/],
  ]) {
    const relay = await run(args);
    assert.deepEqual(relay.args, args);
    assert.match((await relay.end()).stderr, said);
  }
});
