// The configurations that the four plugins' manuals give as examples load unchanged.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Dsh } from "./support/dsh.js";
import { HOST_TEST } from "./support/host.js";
import { StandInV1, StandInV2 } from "./support/stand-ins.js";
import { hashIn, retrieveAll, serviceLog } from "./support/workload.js";

const LOG = serviceLog(300);
const preserve = (id, ...tools) => ({ id, tools, action: "preserve" });

const V1_EXAMPLES = {
  "opencode-headroom, minimal": { engine: "native" },
  "opencode-headroom, legacy profile": { profile: "legacy" },
  "opencode-headroom, skip list": {
    toolPolicy: { rules: [preserve("preserve-custom-tools", "my_exact_tool", "mcp_*_export")] },
  },
  "opencode-headroom, tool policy": {
    toolPolicy: {
      default: { action: "compress", strength: "balanced" },
      rules: [
        preserve("keep-database-export-exact", "mcp_*_export"),
        {
          id: "aggressive-build-logs",
          tools: ["Bash"],
          action: "compress",
          strength: "aggressive",
          minimum: "always",
          ccr: { ttlHours: 6 },
          retrieve: { defaultMode: "tail", maxChars: 4000 },
        },
      ],
    },
  },
  "opencode-headroom, every default": {
    engine: "native",
    profile: "coding",
    thresholdTokens: 25,
    thresholdChars: 25,
    ttlHours: 24,
    storage: { kind: "auto", path: ".headroom/ccr.sqlite", maxEntries: 10000, busyTimeoutMs: 5000 },
    toolPolicy: { default: { action: "compress", strength: "balanced" }, rules: [] },
    outputFiles: { allowedRoots: ["."], trustedTools: ["Bash"] },
    skipTools: ["headroom_*", "ctx_*"],
    maxOutputChars: 250000,
    debug: false,
    debugLevel: "summary",
    debugSink: "metadata",
    debugPath: ".headroom/debug.ndjson",
    readLifecycle: true,
  },
  ctxlite: { tools: ["read", "edit"], logLevel: "info", preserveRecentMessages: 0 },
  "ctxlite, cache-friendly": { preserveOldestMessages: 6, minMessagesForActivation: 8 },
};

for (const [name, options] of Object.entries(V1_EXAMPLES)) {
  test(name, async (t) => {
    const host = await new StandInV1(t).start(options);
    const hash = hashIn(await host.shell(LOG));
    assert.equal(await host.call("headroom_retrieve", { hash, mode: "full" }), LOG);
    assert.deepEqual(host.warnings, []);
  });
}

const PROXY = { proxyUrl: "http://127.0.0.1:8787" };
const V2_EXAMPLES = {
  "opencode-headroom-plugin": PROXY,
  "opencode-headroom-plugin, every default": {
    ...PROXY,
    enabled: true,
    allowRemote: false,
    minContextTokens: 10000,
    minMessageChars: 2000,
    timeoutMs: 40000,
    renameToolCalls: true,
    excludeProviders: [],
  },
};

// No request is made, so nothing goes to that port.
for (const [name, options] of Object.entries(V2_EXAMPLES)) {
  test(name, async (t) => {
    const host = await new StandInV2(t).start(options);
    assert.deepEqual([[...host.tools.keys()], host.warnings], [["headroom_retrieve"], []]);
  });
}

test("HEADROOM_ENABLED=false registers nothing", async (t) => {
  const host = new StandInV2(t);
  host.env.HEADROOM_ENABLED = "false";
  assert.equal((await host.start()).tools.size, 0);
});

test("dsh-headroom", HOST_TEST, async (t) => {
  const options = {
    enabled: true,
    minChars: 600,
    maxRows: 80,
    maxCellChars: 200,
    maxSearchMatchesPerFile: 60,
    maxLogLines: 80,
    maxTextChars: 2400,
    maxTabularLines: 80,
    excludeTools: [],
    noFoldForTools: ["read", "str_replace_editor", "edit", "write"],
    noFoldForPatterns: ["*.js", "*.ts", "*.json", "*.yml", "*.yaml"],
    markerStyle: "full",
    includeErrors: false,
    textStrategy: "auto",
    kompress: {
      enabled: true,
      minWords: 10,
      chunkWords: 350,
      scoreThreshold: 0.5,
      targetRatio: null,
      mustKeep: true,
      maxWordChars: 64,
    },
    ccr: { enabled: true, persist: true, ttlMs: 86400000, maxEntries: 2000 },
  };
  const host = await Dsh.start(t, { options });
  host.write("run.sh", `cat <<END\n${LOG}END\n`);
  const { stderr } = await host.prompt("Check the service", async (agent) => {
    const view = await agent.call(...host.shellCall("sh run.sh"));
    assert.equal(await retrieveAll(agent, hashIn(view)), LOG);
  });
  assert.doesNotMatch(stderr, /ctxfold/);
});
