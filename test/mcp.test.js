import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { example } from "./helpers/manual.js";
import { installed } from "./support/host.js";
import { checkout, engine, Sandbox } from "./support/sandbox.js";
import { hashIn, retrieveAll, serviceLog } from "./support/workload.js";

test("the official client, configured as in the manual", async (t) => {
  const sandbox = new Sandbox(t);
  const { ctxfold } = JSON.parse(example("server.md", "json")).mcpServers;
  const env = { ...sandbox.env, PATH: `${join(checkout, "bin")}:${sandbox.env.PATH}` };
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ ...ctxfold, env, cwd: sandbox.project }));
  t.after(() => client.close());
  const outcome = async (name, args) => {
    const { content, isError } = await client.callTool({ name, arguments: args });
    return { text: content[0].text, isError };
  };
  const call = async (name, args) => {
    const { text, isError } = await outcome(name, args);
    assert.equal(isError, false, text);
    return text;
  };

  await client.ping();
  const names = (await client.listTools()).tools.map(({ name }) => name);
  assert.deepEqual(names, ["headroom_compress", "headroom_retrieve", "headroom_stats"]);

  const log = serviceLog(3000, "订单 😀");
  const view = await call("headroom_compress", { content: log });
  assert.ok(view.length < log.length / 10);
  const hash = hashIn(view);
  assert.equal(await retrieveAll({ call }, hash), log);
  assert.match(await call("headroom_retrieve", { hash, query: "request 1234 " }), /request 1234 /);
  assert.equal(await call("headroom_compress", { content: "short \ud83d" }), "short \ufffd");
  assert.match(await call("headroom_stats"), /1 original/);

  await t.test("retrieves what the command line folded", async () => {
    const other = serviceLog(600, "billing");
    const { stdout } = await sandbox.ctxfold("compress", sandbox.write("billing.log", other));
    assert.equal(await retrieveAll({ call }, hashIn(stdout)), other);
  });

  await t.test("marks misses and wrong arguments as errors", async () => {
    for (const [name, args, reason] of [
      ["headroom_retrieve", { hash: "0".repeat(24) }, /not found/],
      ["headroom_retrieve", { hash, mode: "all" }, /summary/],
      ["headroom_compress", {}, /must be given/],
    ]) {
      const { text, isError } = await outcome(name, args);
      assert.ok(isError, text);
      assert.match(text, reason);
    }
    await assert.rejects(outcome("headroom_read", {}), { code: -32602 });
    await assert.rejects(client.listResources(), { code: -32601 });
  });
});

test("older clients, batches and garbled lines", (t) => {
  const { env, project } = new Sandbox(t);
  const message = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
  const input = [
    message(0, "initialize", { protocolVersion: "2025-03-26" }),
    message(undefined, "notifications/initialized"),
    "{garbled",
    "7",
    `[${message("a", "ping")},${message(undefined, "notifications/cancelled")}]`,
  ].join("\r\n");
  const output = execFileSync(engine, ["mcp"], { env, cwd: project, input, encoding: "utf8" });
  const [opened, garbled, invalid, ...rest] = output
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.deepEqual([opened.id, opened.result.protocolVersion], [0, "2025-03-26"]);
  assert.deepEqual([garbled.error.code, invalid.error.code], [-32700, -32600]);
  assert.deepEqual(rest, [[{ jsonrpc: "2.0", id: "a", result: {} }]]);
});

test("the official client of the 2026-07-28 revision, however it negotiates", async (t) => {
  const load = createRequire(installed("agents/package.json"));
  const newer = {
    ...load("@modelcontextprotocol/client"),
    ...load("@modelcontextprotocol/client/stdio"),
  };
  const { env, project: cwd } = new Sandbox(t);
  for (const [mode, version] of [
    [{ pin: "2026-07-28" }, "2026-07-28"],
    ["auto", "2026-07-28"],
    ["legacy", "2025-11-25"],
  ]) {
    const client = new newer.Client(
      { name: "test", version: "1" },
      { versionNegotiation: { mode } },
    );
    await client.connect(
      new newer.StdioClientTransport({ command: engine, args: ["mcp"], env, cwd }),
    );
    t.after(() => client.close());
    assert.equal(client.getNegotiatedProtocolVersion(), version);
    assert.equal(client.getServerVersion().name, "ctxfold");
    assert.equal((await client.listTools()).tools.length, 3);
    const call = async (name, args) =>
      (await client.callTool({ name, arguments: args })).content[0].text;
    const log = serviceLog(600);
    assert.equal(
      await retrieveAll({ call }, hashIn(await call("headroom_compress", { content: log }))),
      log,
    );
  }
});

test("a client that has named a version must name one that is served, every time", (t) => {
  const { env, project: cwd } = new Sandbox(t);
  const meta = (version, capabilities = {}) => ({
    "io.modelcontextprotocol/protocolVersion": version,
    "io.modelcontextprotocol/clientCapabilities": capabilities,
  });
  const input = [
    ["tools/list"],
    ["tools/list", meta("2026-07-28")],
    ["tools/list", meta("2099-01-01")],
    ["tools/list", meta("2026-07-28", null)],
    ["tools/list"],
    ["ping", meta("2026-07-28")],
    ["initialize"],
    ["tools/list"],
  ]
    .map(([method, _meta], id) => JSON.stringify({ jsonrpc: "2.0", id, method, params: { _meta } }))
    .join("\n");
  const output = execFileSync(engine, ["mcp"], { env, cwd, input, encoding: "utf8" });
  const replies = output
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.deepEqual(
    replies.map(({ error }) => error?.code ?? 0),
    [0, 0, -32022, -32602, -32602, -32601, 0, 0],
  );
  const { resultType, ttlMs, cacheScope } = replies[1].result;
  assert.deepEqual([resultType, ttlMs > 0, cacheScope], ["complete", true, "private"]);
  assert.deepEqual(replies[2].error.data, { supported: ["2026-07-28"], requested: "2099-01-01" });
  assert.deepEqual(Object.keys(replies[7].result), ["tools"]);
});
