import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { example } from "./helpers/manual.js";
import { openIn } from "./support/api.js";
import { checkout, Sandbox } from "./support/sandbox.js";
import { pack } from "./support/tarball.js";
import { hashIn, serviceLog } from "./support/workload.js";

test("the manual's example compiles against the tarball's types, and runs", async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write("package.json", { type: "module" });
  await sandbox.run("npm", ["install", "--offline", "--ignore-scripts", await pack(sandbox)]);
  sandbox.write("example.ts", example("api.md", "ts"));
  const misuse = `// @ts-expect-error\nvoid (await open()).conversation("c").fold({ text: 1 });`;
  sandbox.write("misuse.ts", `import { open } from "ctxfold/api";\n${misuse}`);
  const flags = ["--strict", "--module", "nodenext", "--target", "es2022", "--skipDefaultLibCheck"];
  await sandbox.run(join(checkout, "node_modules/.bin/tsc"), [...flags, "example.ts", "misuse.ts"]);
  const { stdout, stderr } = await sandbox.run(process.execPath, ["example.js"]);
  assert.match(stdout, /hash=\w{24}\]\n[^]*INFO request 450 served/);
  assert.equal(stderr, "");
});

test("an original belongs to its conversation and those linked to it", async (t) => {
  const ctxfold = await openIn(t);
  const [parent, child] = ["parent", "child"].map(ctxfold.conversation);
  const log = serviceLog(5000);
  const { hash } = await parent.fold({ tool: "logs", text: log });
  assert.deepEqual(await parent.retrieve(hash), { found: true, text: log });
  assert.deepEqual(await parent.fold({ tool: "read", text: log }), { text: log });
  assert.match((await child.retrieve(hash)).text, /another conversation/);
  await child.link("parent");
  assert.equal((await child.retrieve(hash)).found, true);
  await Promise.all([parent.forget(), child.forget()]);
  assert.equal((await parent.retrieve(hash)).found, false);
  await assert.rejects(parent.fold({ tool: "logs" }), TypeError);
});

test("plan replaces a repeated read, and leaves the caller's history alone", async (t) => {
  const conversation = (await openIn(t)).conversation("c");
  const text = serviceLog(200);
  const read = (callId) => ({
    role: "assistant",
    parts: [{ type: "tool", callId, tool: "read", arguments: { path: "a.txt" }, text }],
  });
  const history = [{ role: "user", parts: [{ type: "text", text: "Go" }] }, read("1")];
  assert.deepEqual(await conversation.plan(history), history);
  history.push(read("2"));
  const planned = await conversation.plan(history);
  assert.ok(planned[2].parts[0].text.length < text.length / 10);
  assert.deepEqual(history[2], read("2"));
  assert.deepEqual(await conversation.plan(history), planned);
});

test("a conversation can stop folding, and refuses to write its own gaps", async (t) => {
  const ctxfold = await openIn(t);
  const [one, other] = ["one", "other"].map(ctxfold.conversation);
  const fold = async (conversation, name) =>
    (await conversation.fold({ tool: "logs", text: serviceLog(400, name) })).text;
  const view = await fold(one, "a");
  await one.plan([{ role: "assistant", parts: [{ type: "tool", tool: "logs", text: view }] }]);
  const write = { tool: "write", arguments: { filePath: "a.log", content: view } };
  assert.match(await one.checkCall(write), /headroom_retrieve/);
  assert.equal(await other.checkCall(write), undefined);

  assert.equal(await one.setFolding(false), true);
  assert.equal(await fold(one, "b"), serviceLog(400, "b"));
  hashIn(await fold(other, "b"));
  await one.setFolding(true);
  hashIn(await fold(one, "c"));
});

test("invalid options are refused", async (t) => {
  await assert.rejects(openIn(t, { options: { maxRows: 0 }, report() {} }), /maxRows must be/);
});

test("without an engine, text passes through with one warning", async (t) => {
  const warnings = [];
  const report = (_level, message) => warnings.push(message);
  const ctxfold = await openIn(t, { report }, { CTXFOLD_BINARY: "/nonexistent" });
  const conversation = ctxfold.conversation("c");
  const text = serviceLog(600);
  assert.deepEqual(await conversation.fold({ tool: "logs", text }), { text });
  assert.equal((await conversation.retrieve("0".repeat(24))).found, false);
  assert.deepEqual([ctxfold.active, ctxfold.tools, warnings.length], [false, [], 1]);
});

test("a rewind past a record brings the older views back when the engine is gone", async (t) => {
  const ctxfold = await openIn(t, { report() {} });
  const conversation = ctxfold.conversation("c");
  const say = (text, role = "user") => ({ role, parts: [{ type: "text", text }] });
  const read = (callId, text) => ({
    role: "assistant",
    parts: [{ type: "tool", callId, tool: "read", arguments: { path: "a.txt" }, text }],
  });
  const early = [say("Go."), read("a", serviceLog(900)), read("b", serviceLog(900))];
  await conversation.plan(early.slice(0, 2));
  const sent = await conversation.plan(early);
  assert.match(sent[2].parts[0].text, /same as/);
  conversation.compact();
  const later = [...early, read("c", "c"), read("d", "d"), read("e", "e")];
  later.push(say("Done.", "assistant"), say("Go on."));
  assert.match((await conversation.plan(later))[0].parts[0].text, /^\[ctxfold/);
  await ctxfold.close();
  assert.deepEqual(await conversation.plan([...early, say("No.")]), [...sent, say("No.")]);
});

test("plan compacts at the user's turn, and holds to that when the engine is gone", async (t) => {
  const notices = [];
  const ctxfold = await openIn(t, { report: (_level, message) => notices.push(message) });
  const conversation = ctxfold.conversation("c");
  const say = (role, text) => ({ role, parts: [{ type: "text", text }] });
  const step = (callId, text, type = "tool") => ({
    role: "assistant",
    parts: [
      { type: "reasoning", text: "", isSigned: true },
      { type, callId, tool: "read", arguments: { path: callId }, text },
    ],
  });
  const history = [
    { role: "user", parts: [{ type: "image", text: "data:image/png;base64,AA" }] },
    step("a.txt", serviceLog(900)),
    step("b.txt", "", "unfinishedCall"),
    step("c.txt", "c"),
    step("d.txt", "d"),
    say("assistant", "Done."),
  ];
  conversation.compact();
  history.push(say("user", "Go on."));
  const [record, ...kept] = await conversation.plan(history);
  assert.match(
    record.parts[0].text,
    /an image stood here[^]*- read a.txt\n- read b.txt → INTERRUPTED/,
  );
  assert.deepEqual(
    kept.map(({ parts }) => parts.map(({ type }) => type)),
    [["tool"], ["tool"], ["text"], ["text"]],
  );
  assert.match(notices.join("\n"), /folded 1 turn into a record/);
  const hash = /hash=(\w{24})/.exec(record.parts[0].text)[1];
  assert.ok((await conversation.retrieve(hash)).text.includes(serviceLog(900)));
  assert.match(await conversation.wayBack(history), /is stored whole[^]*Go on\./);

  await ctxfold.close();
  history.push(step("e.txt", "e"));
  assert.deepEqual(await conversation.plan(history), [record, ...kept, history.at(-1)]);
});
