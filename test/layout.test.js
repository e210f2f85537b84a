import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { checkout, Sandbox } from "./support/sandbox.js";

test("the layout check names each include that the folder table forbids", async (t) => {
  const sandbox = new Sandbox(t);
  const rows = ["| `src/text` | a | |", "| `src/fold`, `src/store` | b | text |"];
  sandbox.write(
    "docs/architecture.md",
    `| Folder | Job | May use |\n|-|-|-|\n${rows.join("\n")}\n`,
  );
  sandbox.write("src/fold/a.cc", '#include "text/a.h"\n#include "ctxfold/ctxfold.h"\n');
  sandbox.write("src/text/a_test.cc", '#include "fold/a.h"\n');
  const check = () => sandbox.spawn(process.execPath, [join(checkout, "scripts/check-layout.js")]);
  assert.deepEqual(await check(), { status: 0, stdout: "", stderr: "" });

  sandbox.write("src/store/a.h", '#include <unistd.h>\n#include "text/../fold/a.h"\n');
  sandbox.write("src/new/a.h", "");
  const { status, stderr } = await check();
  assert.equal(status, 1);
  assert.deepEqual(stderr.trim().split("\n").sort(), [
    "src/new/a.h: src/new has no row in docs/architecture.md",
    "src/store/a.h:1: <unistd.h> belongs in src/platform",
    "src/store/a.h:2: store may not use text/../fold/a.h",
  ]);
});
