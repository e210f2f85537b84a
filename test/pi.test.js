// The real Pi, with the packed tarball. test/slow/pi.test.js has the rarer situations.
import { test } from "node:test";
import { HOST_TEST } from "./support/host.js";
import { Pi } from "./support/pi.js";
import { installAndWork } from "./support/scenarios.js";

test("Pi folds, retrieves, points and edits, also after a resume", HOST_TEST, async (t) => {
  await installAndWork(await Pi.start(t, { plugin: null }), "pi");
});
