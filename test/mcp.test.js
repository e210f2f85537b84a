import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { example } from "./helpers/manual.js";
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
