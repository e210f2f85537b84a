// Call the OpenCode adapters' hooks in this process, for what a real run cannot bring about at will.
import { join } from "node:path";
import plugin from "../../index.js";
import { Sandbox } from "./sandbox.js";
import { PROVIDERS } from "./v1-session.js";

const SESSION = "ses_1";

/** While it lasts, this process has the sandbox's environment. */
export class StandIn extends Sandbox {
  warnings = [];
  #calls = 0;
  #outerEnv = process.env;
  // The adapter holds the process open with a timer, which a test may have mocked.
  #keepAlive = setInterval(() => undefined, 1000);

  constructor(t) {
    super(t);
    // `os.homedir` does not read `process.env`.
    process.env = Object.assign(this.env, { XDG_DATA_HOME: join(this.home, ".local", "share") });
  }

  async close() {
    await this.stop?.();
    clearInterval(this.#keepAlive);
    process.env = this.#outerEnv;
    await super.close();
  }

  newCallId() {
    return `call_${++this.#calls}`;
  }
}

/** Loads the plugin as one window of OpenCode v1 does. */
export async function loadV1(directory, options, warnings = [], toasts = []) {
  const client = {
    app: { log: async ({ body }) => body.level === "warn" && warnings.push(body.message) },
    tui: { showToast: async ({ body }) => toasts.push(body) },
    config: { providers: async () => ({ data: { providers: PROVIDERS } }) },
  };
  return { hooks: await plugin.server({ client, directory, worktree: directory }, options) };
}

export class StandInV1 extends StandIn {
  toasts = [];

  /** Ends the plugin first, if it is running. */
  async start(options) {
    await this.stop?.();
    ({ hooks: this.hooks } = await loadV1(this.project, options, this.warnings, this.toasts));
    this.stop = this.hooks.dispose;
    return this;
  }

  /** What the model would get for a command's output. */
  async shell(output, metadata = { exit: 0, truncated: false }) {
    const args = { command: "./run" };
    const call = { tool: "bash", sessionID: SESSION, callID: this.newCallId(), args };
    const result = { title: "", output, metadata };
    await this.hooks["tool.execute.after"]?.(call, result);
    return result.output;
  }

  /** What the next request would hold after these steps, each a `[tool, input, output]`. */
  async request(steps) {
    const messages = steps.map(([tool, input, output], i) => {
      const state = { status: "completed", input, output, time: {} };
      const parts = [{ type: "tool", id: `prt_${i}`, callID: `step_${i}`, tool, state }];
      return { info: { role: "assistant", sessionID: SESSION }, parts };
    });
    await this.hooks["experimental.chat.messages.transform"]?.({}, { messages });
    return messages.map(({ parts }) => parts[0].state.output);
  }

  call(tool, args) {
    return this.hooks.tool[tool].execute(args, { sessionID: SESSION });
  }
}

export class StandInV2 extends StandIn {
  tools = new Map();
  /** The host's list. */
  models = [];
  #hooks = new Map();

  constructor(t) {
    super(t);
    t.mock.method(console, "error", (line) => /level=WARN/.test(line) && this.warnings.push(line));
  }

  async start(options) {
    await this.stop?.();
    const hook = async (name, run) => this.#hooks.set(name, run);
    const add = (tool) => this.tools.set(tool.name, tool);
    this.stop = await plugin.setup({
      options,
      location: { directory: this.project, project: { directory: this.project } },
      tool: { hook, transform: async (edit) => edit({ add }) },
      session: { hook, get: async () => ({}), context: async () => [] },
      model: { list: async () => ({ data: this.models }) },
      event: { subscribe: () => [] },
    });
    return this;
  }

  /** The event of the after-hook, once the plugin has seen it. */
  async finish(tool, outcome) {
    const call = { tool, sessionID: SESSION, messageID: "msg_1", id: this.newCallId() };
    const event = { ...call, input: { command: "./run" }, ...outcome };
    await this.#hooks.get("execute.after")(event);
    return event;
  }

  /** What a request would hold after these steps, each a `[tool, input, output]`. */
  async request(steps, { hook = "context", providerID = "mock", id = "m1" } = {}) {
    const results = steps.map(([name, , value], i) => {
      const result = typeof value === "string" ? { type: "text", value } : structuredClone(value);
      return { type: "tool-result", id: `step_${i}`, name, result };
    });
    const messages = steps.flatMap(([name, input], i) => [
      { role: "assistant", content: [{ type: "tool-call", id: `step_${i}`, name, input }] },
      { role: "tool", content: [results[i]] },
    ]);
    messages.unshift({ role: "user", content: [{ type: "text", text: "A private request" }] });
    await this.#hooks.get(hook)({ sessionID: SESSION, model: { id, providerID }, messages });
    return results.map(({ result }) => result.value);
  }

  async call(tool, args) {
    return (await this.tools.get(tool).execute(args, { sessionID: SESSION })).content;
  }
}
