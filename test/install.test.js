import assert from "node:assert/strict";
import { existsSync, lstatSync, mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { test } from "node:test";
import { example } from "./helpers/manual.js";
import { checkout, Sandbox } from "./support/sandbox.js";

const root = resolve(checkout);
const P = JSON.stringify(root);

/** A machine with no host on its PATH. */
function machine(t) {
  const sandbox = new Sandbox(t);
  sandbox.env.PATH = "/nonexistent";
  const file = (name) => join(sandbox.home, ".config", "opencode", name);
  const succeed = async (...args) => {
    const { status, stdout, stderr } = await sandbox.ctxfold(...args);
    assert.equal(status, 0, stderr);
    return stdout;
  };
  return { sandbox, file, succeed };
}

const LAYOUTS = {
  "no list": [`{\n  "model": "m"\n}\n`, `{\n  "model": "m",\n  "plugin": [${P}]\n}\n`],
  "one line": [`{"plugin":["a"],"n":1.50}`, `{"plugin":["a", ${P}],"n":1.50}`],
  "an empty object": [`{}`, `{"plugin": [${P}]}`],
  "comments that look like code": [
    `// "plugin": []\n{\n  "url": "http://x/*",\n  "plugin": [\n    "a" // keep, ]\n    // "b",\n  ] /* } */\n} // end`,
    `// "plugin": []\n{\n  "url": "http://x/*",\n  "plugin": [\n    "a", // keep, ]\n    // "b",\n    ${P}\n  ] /* } */\n} // end`,
  ],
  "only a comment in the list": [
    `{\n  "plugin": [\n    // none\n  ]\n}`,
    `{\n  "plugin": [\n    // none\n    ${P}\n  ]\n}`,
  ],
  "a BOM, CRLF, tabs and trailing commas": [
    `\ufeff{\r\n\t"plugin": [\r\n\t\t["a", {"é": 1,}],\r\n\t],\r\n}\r\n`,
    `\ufeff{\r\n\t"plugin": [\r\n\t\t["a", {"é": 1,}],\r\n\t\t${P},\r\n\t],\r\n}\r\n`,
  ],
  "v2's list, and a nested key of the same name": [
    `{\n  "plugins": [{"package": "a"}],\n  "agent": {"plugin": []},\n}`,
    `{\n  "plugins": [{"package": "a"}],\n  "agent": {"plugin": []},\n  "plugin": [${P}],\n}`,
  ],
};

for (const [layout, [before, after]] of Object.entries(LAYOUTS)) {
  test(`install and uninstall keep a config with ${layout}`, async (t) => {
    const { sandbox, file, succeed } = machine(t);
    const config = sandbox.write(file("opencode.jsonc"), before);
    assert.match(await succeed("install", "--dry-run"), /^opencode: would add/);
    assert.equal(sandbox.read(config), before);
    await succeed("install");
    assert.match(await succeed("install"), /already installed/);
    assert.match(await succeed("uninstall", "--dry-run"), /would remove/);
    assert.equal(sandbox.read(config), after);
    await succeed("uninstall");
    assert.equal(sandbox.read(config), before);
    assert.deepEqual(readdirSync(dirname(config)), ["opencode.jsonc"]);
  });
}

test("uninstall takes out each form of entry, wherever it stands", async (t) => {
  const { sandbox, file, succeed } = machine(t);
  const text = (first, middle, last) =>
    `{"plugin": [${first}"a",\n${middle}  // b\n  "b"], "plugins": ["c"${last}]}`;
  const entries = [
    `"ctxfold@file:/x.tgz", `,
    `  ["file://${root}/index.js", {\n    "debug": true\n  }],\n`,
    `, {"package": ${P}}`,
  ];
  const config = sandbox.write(file("opencode.json"), text(...entries));
  await succeed("uninstall", "opencode");
  assert.equal(sandbox.read(config), text("", "", ""));
});

test("an entry for a package that has moved keeps its options", async (t) => {
  const { sandbox, file, succeed } = machine(t);
  const manual = example("install.md", "json");
  const config = sandbox.write(file("opencode.json"), manual);
  await succeed("install");
  assert.equal(sandbox.read(config), manual.replace('"/path/to/ctxfold"', P));
  assert.match(await succeed("doctor"), /^ok +opencode +installed in/m);
});

test("the entry joins the list that is in force", async (t) => {
  const { sandbox, file, succeed } = machine(t);
  sandbox.write(file("opencode.json"), { plugin: ["a"] });
  sandbox.write(file("opencode.jsonc"), "{}");
  await succeed("install");
  assert.deepEqual(JSON.parse(sandbox.read(file("opencode.json"))), { plugin: ["a", root] });
  assert.equal(sandbox.read(file("opencode.jsonc")), "{}");
});

test("a linked config stays a link, and a private one private", async (t) => {
  const { sandbox, file, succeed } = machine(t);
  const target = sandbox.write(join(sandbox.home, "dotfiles/oc.json"), "", { mode: 0o600 });
  mkdirSync(file(""), { recursive: true });
  symlinkSync("../../dotfiles/oc.json", file("opencode.json"));
  await succeed("install");
  assert.ok(lstatSync(file("opencode.json")).isSymbolicLink());
  assert.equal(statSync(target).mode & 0o777, 0o600);
  assert.deepEqual(JSON.parse(sandbox.read(target)), { plugin: [root] });
});

test("a config that cannot be understood is left alone", async (t) => {
  const { sandbox, file } = machine(t);
  for (const [text, reason] of [
    [`{\n"a": 1\n"b": 2}`, /opencode.json: invalid JSON on line 3/],
    [`{"plugin": "a"}`, /"plugin" must be a list/],
    [`[]`, /must hold a JSON object/],
    [`{\0}\0`, /UTF-16/],
  ]) {
    const config = sandbox.write(file("opencode.json"), text);
    const { status, stderr } = await sandbox.ctxfold("install");
    assert.deepEqual([status, sandbox.read(config)], [1, text]);
    assert.match(stderr, reason);
  }
});

test("--project and --package, with a path that needs quoting", async (t) => {
  const { sandbox, file, succeed } = machine(t);
  const folder = 'tools/my "fold" $HOME';
  sandbox.write(join(folder, "package.json"), { name: "ctxfold" });
  const unbuilt = await sandbox.ctxfold("install", "--project", "--package", folder);
  assert.match(unbuilt.stderr, /not a built ctxfold package/);
  sandbox.write(join(folder, "dist/plugin.js"), "");
  await succeed("install", "--project", "--package", folder);
  assert.deepEqual(JSON.parse(sandbox.read("opencode.json")), { plugin: ["./" + folder] });
  assert.ok(!existsSync(file("")));
  await succeed("uninstall", "--project");
  assert.deepEqual(JSON.parse(sandbox.read("opencode.json")), {});
});

test("a missing host is named", async (t) => {
  const { sandbox } = machine(t);
  assert.match((await sandbox.ctxfold("install")).stderr, /neither OpenCode nor dsh was found/);
  assert.match((await sandbox.ctxfold("install", "dsh")).stderr, /cannot run dsh/);
  assert.match(
    (await sandbox.ctxfold("install", "dsh", "--project")).stderr,
    /leave out --project/,
  );
});

test("the manual's commands", async (t) => {
  const sandbox = new Sandbox(t);
  sandbox.env.PATH = `${join(root, "bin")}:${sandbox.env.PATH}`;
  const { stdout } = await sandbox.run("sh", ["-ec", example("install.md", "sh")]);
  assert.match(stdout, /would add[^]*added[^]*ok +opencode +installed[^]*removed/);
});

test("Pi's settings change by one entry, and change back", async (t) => {
  const { sandbox, succeed } = machine(t);
  const file = join(sandbox.home, ".pi/agent/settings.json");
  const before = '{\r\n\t"theme": "dark",\r\n\t"packages": [{"source": "npm:ctxfolder"}]\r\n}';
  sandbox.write(file, before);
  assert.match(await succeed("install", "--dry-run"), /^pi: would add /);
  assert.equal(sandbox.read(file), before);
  await succeed("install");
  assert.equal(sandbox.read(file), before.replace("}]", `}, ${P}]`));
  assert.match(await succeed("install", "pi"), /already installed/);
  await succeed("uninstall");
  assert.equal(sandbox.read(file), before);

  sandbox.write(file, { packages: [{ source: "npm:ctxfold@0.0.1", skills: [] }] });
  await succeed("install", "pi");
  assert.deepEqual(JSON.parse(sandbox.read(file)).packages, [{ source: root, skills: [] }]);
});

test("a host that is too old gets one message, and no change", async (t) => {
  const { sandbox } = machine(t);
  sandbox.env.PATH = sandbox.root;
  for (const [host, version] of [
    ["claude", "2.1.99 (Claude Code)"],
    ["pi", "0.87.1"],
  ]) {
    sandbox.write(join(sandbox.root, host), `#!/bin/sh\necho '${version}'\n`, { mode: 0o755 });
    const { status, stdout, stderr } = await sandbox.ctxfold("install", host);
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, new RegExp(`^.*version [\\d.]+ is too old .*; run: ${host} update\\n$`));
  }
  assert.deepEqual(readdirSync(sandbox.home), []);
});
