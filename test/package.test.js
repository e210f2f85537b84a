// The ways to get ctxfold. Builds use this user's npm and compiler caches; the product does not.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { example } from "./helpers/manual.js";
import { HOST_TEST } from "./support/host.js";
import { OpenCodeV1, OpenCodeV2 } from "./support/opencode.js";
import { checkout, engine, Sandbox } from "./support/sandbox.js";
import { gitUrl, pack } from "./support/tarball.js";
import { hashIn, serviceLog } from "./support/workload.js";

const log = serviceLog(600);
const { version, scripts } = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8"));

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

const SIGNAL_AFTER_SPAWN = `
  const { spawn } = require("node:child_process");
  require("node:child_process").spawn = (...args) => {
    const child = spawn(...args);
    require("node:fs").writeFileSync("engine.pid", String(child.pid));
    process.kill(process.pid);
    return child;
  };`;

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

async function assertFoldsInOpenCode(host) {
  await host.run("node_modules/.bin/ctxfold", ["install", "opencode", "--project"]);
  const print = `node -e 'process.stdout.write(fs.readFileSync("orders.log"))' && true`;
  host.write("orders.log", log);
  let view;
  await host.prompt("Why do orders fail?", async (agent) => {
    view = await agent.call(...host.shellCall(print));
  });
  assert.ok(view.length < log.length / 10);
  const original = await host.run("node_modules/.bin/ctxfold", ["retrieve", hashIn(view)]);
  assert.equal(original.stdout, log);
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
  // As a program ends that is cut short.
  sandbox.write(join(dist, platform, "bin/ctxfold"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  await build(sandbox, "sh", "-c", await assertPassesThrough());
  await assertMainJob(sandbox);
});

test(
  "the release's packages fold in OpenCode, and say which one is missing",
  HOST_TEST,
  async (t) => {
    const host = await OpenCodeV2.start(t, { plugin: null });
    const platform = `${process.platform}-${process.arch}`;
    const script = join(checkout, "scripts/release.js");
    await host.run(process.execPath, [script, "release", `${platform}=${engine}`]);
    const release = { cwd: join(host.project, "release") };
    await host.run("sha256sum", ["--check", "SHA256SUMS"], release);
    await host.run("tar", ["xf", `ctxfold-${version}-${platform}.tar.gz`], release);
    const alone = await host.run(
      `ctxfold-${version}-${platform}/bin/ctxfold`,
      ["--version"],
      release,
    );
    assert.equal(alone.stdout, `ctxfold ${version}\n`);

    host.write("package.json", {});
    const install = (file) => host.run("npm", ["install", "--offline", `./release/${file}`]);
    assert.ok(statSync(join(release.cwd, `ctxfold-${version}.tgz`)).size < 1e6);
    await install(`ctxfold-${version}.tgz`);
    const { messages, sent } = await runHooks(host);
    assert.deepEqual([sent, messages.length], [log, 1]);
    assert.ok(messages[0].includes(`npm install @ctxfold/${platform}@${version}`), messages[0]);

    await install(`ctxfold-${platform}-${version}.tgz`);
    await assertFoldsInOpenCode(host);
  },
);

test("an install from a git URL builds the engine, and folds in OpenCode", async (t) => {
  const host = await OpenCodeV1.start(t, { plugin: null });
  host.write("package.json", {});
  await build(host, "npm", "install", "--prefer-offline", await gitUrl(host));
  await assertFoldsInOpenCode(host);
});

test("a git URL whose build npm blocked says what to run", async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.write("package.json", {});
  const url = await gitUrl(sandbox);
  await build(sandbox, "npm", "install", "--prefer-offline", "--ignore-scripts", url);
  const { status, stderr } = await sandbox.spawn("node_modules/.bin/ctxfold", ["doctor"]);
  const [, command] = stderr.match(/^ctxfold: .* run `(.*)`\n$/);
  assert.equal(status, 127);
  await assert.rejects(runHooks(sandbox), (error) => error.message.includes(command));
  await build(sandbox, "sh", "-c", `CTXFOLD_BINARY="$0" ${command}`, engine);
  sandbox.env.CTXFOLD_BINARY = engine;
  await assertMainJob(sandbox);
});

test("without build tools, the package names them and installs nothing", async (t) => {
  const sandbox = new Sandbox(t);
  const tools = join(sandbox.root, "tools");
  const { stdout } = await sandbox.run("sh", ["-c", "command -v bash; command -v dirname"]);
  mkdirSync(tools);
  for (const program of stdout.trim().split("\n"))
    symlinkSync(program, join(tools, basename(program)));
  for (const name of ["sudo", "apt-get", "make"])
    sandbox.write(join(tools, name), `#!/bin/sh\necho ${name} ran\n`, { mode: 0o755 });
  Object.assign(sandbox.env, { PATH: tools, npm_command: "pack" });
  for (const command of [scripts.prepare, "scripts/build-engine.sh"]) {
    const ended = await sandbox.spawn("bash", ["-c", command], { cwd: checkout });
    assert.deepEqual([ended.status, ended.stdout], [1, ""]);
    assert.match(ended.stderr, /^ctxfold .*: g\+\+ cmake ninja-build python3-pip\n.*\n$/);
  }
});

test("the command passes on the engine's status, and a signal to stop", async (t) => {
  const sandbox = new Sandbox(t);
  const command = join(checkout, "bin/ctxfold");
  assert.equal((await sandbox.spawn(command, ["--no-such-flag"])).status, 2);
  const { address, stop } = await sandbox.listen(command, ["serve", "--port", "0"]);
  assert.equal((await stop()).status, 0);
  await assert.rejects(fetch(`${address}/livez`));
});

test("a signal that comes as the engine starts leaves no engine running", async (t) => {
  const sandbox = new Sandbox(t);
  const args = ["--require", sandbox.write("signal.cjs", SIGNAL_AFTER_SPAWN)];
  args.push(join(checkout, "bin/ctxfold"), "serve", "--port", "0");
  await once(sandbox.spawn(process.execPath, args).child, "exit");
  assert.throws(() => process.kill(Number(sandbox.read("engine.pid"))), { code: "ESRCH" });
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
