// The ways to get ctxfold. Builds use this user's npm and compiler caches; the product does not.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { example } from "./helpers/manual.js";
import { checkout, Sandbox } from "./support/sandbox.js";
import { pack } from "./support/tarball.js";
import { hashIn, serviceLog } from "./support/workload.js";

const log = serviceLog(600);

const OPENCODE_V1_HOOKS = `
  import { readFileSync } from "node:fs";
  import plugin from "ctxfold";
  const messages = [];
  const client = { app: { log: ({ body }) => messages.push(body.message) }, tui: { showToast() {} } };
  const hooks = await plugin.server({ directory: process.cwd(), client });
  const call = { tool: "bash", sessionID: "s", callID: "c", args: { command: "docker logs web" } };
  const result = { output: readFileSync("orders.log", "utf8"), metadata: { exit: 0 } };
  await hooks["tool.execute.after"]?.(call, result);
  const request = { hash: result.metadata.ctxfold?.hash, mode: "full" };
  const original = await hooks.tool?.headroom_retrieve.execute(request, call);
  await hooks.dispose?.();
  console.log(JSON.stringify({ messages, sent: result.output, original }));`;

function build(sandbox, program, ...args) {
  return promisify(execFile)(program, args, { cwd: sandbox.project, maxBuffer: Infinity });
}

async function runHooks(sandbox) {
  sandbox.write("orders.log", log);
  const script = sandbox.write("host.mjs", OPENCODE_V1_HOOKS);
  return JSON.parse((await sandbox.run(process.execPath, [script])).stdout);
}

async function assertMainJob(sandbox) {
  const { messages, sent, original } = await runHooks(sandbox);
  assert.deepEqual(messages, []);
  assert.ok(sent.length < log.length / 10);
  assert.equal(original, log);
  const command = await sandbox.run("node_modules/.bin/ctxfold", ["retrieve", hashIn(sent)]);
  assert.equal(command.stdout, log);
}

test("the tarball works as it is, and says how to build where it does not", async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write("package.json", {});
  await sandbox.run("npm", ["install", "--offline", "--ignore-scripts", await pack(sandbox)]);
  await assertMainJob(sandbox);

  const dist = join(sandbox.project, "node_modules/ctxfold/dist");
  const platform = readdirSync(dist).find((name) => existsSync(join(dist, name, "bin")));
  const assertPassesThrough = async () => {
    const { messages, sent } = await runHooks(sandbox);
    assert.deepEqual([sent, messages.length], [log, 1]);
    const [, command] = messages[0].match(/build one with `(.*)`/);
    const { stderr } = await sandbox.spawn("node_modules/.bin/ctxfold", ["doctor"]);
    assert.ok(stderr.includes(command), stderr);
    return command;
  };
  renameSync(join(dist, platform), join(dist, "Darwin-ppc"));
  await assertPassesThrough();
  // As the loader ends a program that needs a newer C library.
  sandbox.write(join(dist, platform, "bin/ctxfold"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  await build(sandbox, "sh", "-c", await assertPassesThrough());
  await assertMainJob(sandbox);
});

test("an install from a git URL builds the engine", async (t) => {
  const sandbox = new Sandbox(t);
  const origin = join(sandbox.root, "origin");
  const git = (...args) => build(sandbox, "git", ...args);
  const sources = await git(
    "-C",
    checkout,
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
  );
  for (const file of sources.stdout.split("\0")) {
    if (file && existsSync(join(checkout, file))) cpSync(join(checkout, file), join(origin, file));
  }
  const commit = "git init -q && git add . && git -c user.name=test -c user.email= commit -qm test";
  await sandbox.run("sh", ["-c", `cd "$0" && ${commit}`, origin]);
  sandbox.write("package.json", {});
  await build(sandbox, "npm", "install", "--prefer-offline", `git+file://${origin}`);
  await assertMainJob(sandbox);
});

test("cmake --install gives the command, and a library for the manual's program", async (t) => {
  const sandbox = new Sandbox(t);
  const prefix = join(sandbox.root, "prefix");
  await build(sandbox, "cmake", "--install", join(checkout, "build"), "--prefix", prefix);
  sandbox.write("CMakeLists.txt", example("api.md", "cmake"));
  sandbox.write("example.cc", example("api.md", "cpp"));
  await build(sandbox, "cmake", "-B", "out", "-G", "Ninja", `-DCMAKE_PREFIX_PATH=${prefix}`);
  await build(sandbox, "cmake", "--build", "out");
  assert.match((await sandbox.run("out/example", [])).stdout, /hash=\w{24}\]\n$/);

  const command = join(prefix, "bin/ctxfold");
  assert.match((await sandbox.spawn(command, ["install"])).stderr, /name it with --package/);
  if (process.platform !== "linux") return;
  assert.doesNotMatch((await sandbox.run("readelf", ["-dl", command])).stdout, /NEEDED|INTERP/);
});

test("the notices name each library that is linked or compiled in", () => {
  const read = (file) => readFileSync(join(checkout, file), "utf8");
  const libraries = Object.keys(JSON.parse(read("third_party/sources.json")));
  for (const name of libraries.filter((name) => name !== "googletest"))
    assert.match(read("THIRD_PARTY_NOTICES.md"), new RegExp(`^\\|[^|]*\\b${name}\\b`, "im"));
});
