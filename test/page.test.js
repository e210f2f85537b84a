// The pages of --html, in headless Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { HOST_TEST } from "./support/host.js";
import { longWork, openAiMessages, pausedTranscript } from "./support/recordings.js";
import { engine, Sandbox } from "./support/sandbox.js";
import { serviceLog } from "./support/workload.js";

const MARKUP = `</script><!--<img src=x onerror="document.title='markup'"> & "é"`;
const QUIET = ["background-networking", "component-update", "sync", "quic"];

function launch(sandbox) {
  return chromium.launch({
    executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: QUIET.map((feature) => `--disable-${feature}`),
    chromiumSandbox: process.getuid() !== 0,
    env: sandbox.env,
    timeout: 0,
  });
}

/** Runs a command with --html and opens its page. `trouble` collects errors and requests. */
async function open(browser, sandbox, ...args) {
  const file = join(sandbox.project, `${args[0]}.html`);
  const { stdout } = await sandbox.run(engine, [...args, "--json", "--html", file]);
  const page = await browser.newPage();
  page.setDefaultTimeout(0);
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error));
  page.on("console", (message) => message.type() === "error" && trouble.push(message.text()));
  page.on("request", (request) => request.isNavigationRequest() || trouble.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  return { page, file, trouble, figures: JSON.parse(stdout) };
}

/** Resolves once both charts have pixels of a colour of the theme. */
function drawn(page, colour) {
  return page.waitForFunction((name) => {
    const { document, getComputedStyle } = globalThis;
    const hex = getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
    const wanted = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
    const shows = (canvas) => {
      if (canvas.width === 0) return false;
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const near = (at) => wanted.every((value, i) => Math.abs(data[at + i] - value) < 4);
      return data.some((_, at) => at % 4 === 0 && data[at + 3] > 100 && near(at));
    };
    return [...document.querySelectorAll("canvas")].filter(shows).length === 2;
  }, colour);
}

async function checkReplay(t, browser, sandbox) {
  sandbox.write("runs/long.json", openAiMessages(longWork(40)));
  const markupCall = [MARKUP, { command: MARKUP }, `${MARKUP}\n${serviceLog(900, "billing")}`];
  sandbox.write("runs/<b>short.json", openAiMessages([markupCall]));
  const args = ["replay", "runs", "--context-limit", "100000"];
  const { page, file, trouble, figures } = await open(browser, sandbox, ...args);

  await t.test("states the saving, and that it is an estimate", async () => {
    assert.ok(
      (await page.innerText("h1")).includes(`${figures.wholeBillSavedPct.toFixed(1)}% lower`),
    );
    const tiles = await page.innerText(".tiles");
    assert.ok(tiles.includes(`Whole bill\n−${figures.wholeBillSavedPct.toFixed(1)}%`), tiles);
    assert.match(await page.innerText("footer"), /A replay is an estimate/);
    assert.match(await page.innerText("#parts"), /Host's prefix[^]*Tool results\s+\d+\.\d%/);
    assert.match(await page.innerText("#by-model"), /messages\s+-\s+44\s+\$/);
    assert.match(await page.innerText("#sources"), /read[^]*ctxfold's tools/);
  });

  await t.test("draws both curves and the batches, light and dark", async () => {
    const backgrounds = new Set();
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      for (const colour of ["with", "without", "batch"]) await drawn(page, colour);
      backgrounds.add(
        await page.$eval("body", (body) => globalThis.getComputedStyle(body).backgroundColor),
      );
    }
    assert.equal(backgrounds.size, 2);
  });

  await t.test("charts the conversation that is chosen", async () => {
    assert.match(await page.innerText("#requests .lead"), /^42 requests/);
    await page.selectOption("select", { label: "Go · <b>short.json" });
    assert.match(await page.innerText("#requests .lead"), /^2 requests · 0 rewrites/);
    await drawn(page, "with");
  });

  await t.test("keeps tool output as text", async () => {
    const cells = await page.locator("#folds details").first().locator("td").allTextContents();
    assert.deepEqual(cells.slice(0, 3), ["1", MARKUP, MARKUP]);
    assert.equal(await page.locator("img").count(), 0);
    assert.equal(await page.title(), "ctxfold replay");
  });

  await t.test("fits a phone", async () => {
    await page.setViewportSize({ width: 375, height: 700 });
    await page.waitForFunction(() => globalThis.document.documentElement.scrollWidth <= 375);
  });

  await t.test("loads nothing, and is its owner's alone", () => {
    assert.deepEqual(trouble, []);
    assert.equal(statSync(file).mode & 0o077, 0);
  });
}

/** Plays three requests of an adapter to the engine. */
function work(sandbox) {
  const conversation = "one";
  const user = { role: "user", parts: [{ type: "text", text: "Go" }] };
  const step = (callId) => ({
    role: "assistant",
    parts: [{ type: "tool", callId, tool: "read", arguments: "{}", text: serviceLog(100) }],
    usage: { input: 2500, cacheRead: 7500 },
  });
  const plans = [[user], [user, step("a")], [user, step("a"), step("b")]];
  const frames = [
    { op: "open", host: "a-host", worktree: sandbox.project, options: "{}" },
    ...plans.map((messages) => ({ op: "plan", conversation, messages, title: MARKUP })),
  ];
  const input = frames.map((frame) => `${JSON.stringify(frame)}\n`).join("");
  execFileSync(engine, ["stdio"], { input, env: sandbox.env });
}

test("the pages", HOST_TEST, async (t) => {
  const sandbox = new Sandbox(t);
  const browser = await launch(sandbox);
  try {
    await t.test("of a replay", (t) => checkReplay(t, browser, sandbox));

    await t.test("of a replay with advice", async () => {
      const file = sandbox.write("paused.jsonl", pausedTranscript([20, 20, 20]));
      const { page } = await open(browser, sandbox, "replay", file);
      assert.match(
        await page.innerText("#advice"),
        /\$1\.\d\d[^]*one-hour[^]*"promptCacheTtl": "1h"/,
      );
    });

    await t.test("of a replay whose every name is markup", async () => {
      const name = `'"></option></select><img src=x>&lt;`;
      const messages = openAiMessages([[name, { command: name }, serviceLog(900)]]);
      const [prompt, ...rest] = messages.filter(({ role }) => role !== "system");
      const request = { model: name, messages: [{ ...prompt, content: name }, ...rest] };
      sandbox.write("names/'><img src=x>.json", request);
      sandbox.write("names/<img src=y>.json", "no JSON");
      const { page, trouble } = await open(browser, sandbox, "replay", "names");
      await drawn(page, "with");
      for (const part of ["#by-model", "#sources", "#folds summary", "option"])
        assert.ok((await page.textContent(part)).includes(name), part);
      assert.ok((await page.textContent("option")).endsWith("'><img src=x>.json"));
      assert.ok((await page.textContent("footer")).includes("<img src=y>.json"));
      assert.equal(await page.locator("img").count(), 0);
      assert.deepEqual(trouble, []);
    });

    await t.test("of stats, before any work", async () => {
      const { page, trouble } = await open(browser, sandbox, "stats");
      assert.equal(await page.innerText("h1"), "Nothing counted yet");
      assert.deepEqual(trouble, []);
    });

    await t.test("of stats, after some", async () => {
      work(sandbox);
      const { page, file, trouble } = await open(browser, sandbox, "stats");
      await drawn(page, "with");
      assert.match(await page.innerText("#by-host"), /a-host\s+3\s+1\s[^]*75\.0%/);
      assert.ok((await page.textContent("#by-conversation td")).startsWith(MARKUP.slice(0, 30)));
      assert.doesNotMatch(sandbox.read(file), /served in/);
      assert.deepEqual(trouble, []);
    });
  } finally {
    await browser.close();
  }
});
