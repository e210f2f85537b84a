// The real Claude Code, with the packed tarball. test/slow/claude-code.test.js has the rarer situations.
import { test } from "node:test";
import { HOST_TEST } from "./support/host.js";
import { ClaudeCode } from "./support/claude-code.js";
import { installAndWork } from "./support/scenarios.js";

test(
  "Claude Code folds, retrieves, points and edits, also after a resume",
  HOST_TEST,
  async (t) => {
    await installAndWork(await ClaudeCode.start(t, { plugin: null }), "claude");
  },
);
