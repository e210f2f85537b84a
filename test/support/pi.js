// A runner for the real Pi, headless.
import { readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { Host, installed } from "./host.js";
import { checkout } from "./sandbox.js";
import { SigningProtocol } from "./signing.js";

export class Pi extends Host {
  folder = join(this.home, ".pi", "agent");
  /** Added to each run. */
  flags = [];

  static start(t, settings) {
    return super.start(t, { protocol: new SigningProtocol(), ...settings });
  }

  /** `plugin` is the checkout (the default), or null for the host alone; `options` are ctxfold's. */
  configure({
    plugin = checkout,
    options,
    settings,
    modelId = "claude-opus-5-5",
    contextLimit = 1_000_000,
  }) {
    const programs = ["agents", "programs"].map((name) => installed(`${name}/node_modules/.bin`));
    Object.assign(this.env, {
      PATH: [...programs, process.env.PATH].join(delimiter),
      PI_OFFLINE: "1",
      PI_SKIP_VERSION_CHECK: "1",
      PI_TELEMETRY: "0",
    });
    const model = {
      id: modelId,
      reasoning: true,
      input: ["text", "image"],
      contextWindow: contextLimit,
      cost: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 },
    };
    const baseUrl = new URL(this.model.url).origin;
    const mock = { baseUrl, api: "anthropic-messages", apiKey: "none", models: [model] };
    this.write(join(this.folder, "models.json"), { providers: { mock } });
    this.flags.push("--provider", "mock", "--model", modelId);
    if (plugin) this.flags.push("-e", join(plugin, "dist", "pi.js"));
    if (options) this.write(join(this.home, ".config", "ctxfold", "config.json"), options);
    if (settings) this.write(join(this.folder, "settings.json"), settings);
  }

  /** One user's turn, in a new session or the one given. The result also names the `session`. */
  async prompt(text, script, { session, fork, flags = [] } = {}) {
    const earlier = this.#logs();
    const resume = session ? [fork ? "--fork" : "--session", this.transcript(session)] : [];
    const run = await this.play("pi", ["-p", text, ...this.flags, ...resume, ...flags], script);
    const log = this.#logs().find((path) => !earlier.includes(path));
    return { ...run, session: log?.match(/_([^_]+)\.jsonl$/)[1] ?? session };
  }

  transcript(session) {
    return join(
      this.folder,
      this.#logs().find((path) => path.includes(session)),
    );
  }

  #logs() {
    return readdirSync(this.folder, { recursive: true }).filter((path) => path.endsWith(".jsonl"));
  }

  retrieveTool = "headroom_retrieve";
  shellCall = (command) => ["bash", { command }];
  readCall = (path) => ["read", { path }];
  editCall = (path, oldText, newText) => ["edit", { path, edits: [{ oldText, newText }] }];
}
