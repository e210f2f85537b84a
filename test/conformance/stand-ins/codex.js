import { join } from "node:path";
import { openThreads } from "../../../dist/codex.js";
import { SUMMARY } from "../../support/model.js";
import { item } from "../../support/relay.js";
import { toMessages } from "../../support/responses.js";
import { StandIn, wire } from "../stand-in.js";

class Session {
  #host;
  #headers;
  #items = [item.tools];
  #note;

  constructor(host, id, headers) {
    this.#host = host;
    this.id = id;
    this.#headers = { "thread-id": id, ...headers };
    host.write(join(host.home, ".codex", "sessions", `rollout-${id}.jsonl`), "{}\n");
  }

  get length() {
    return this.#items.length;
  }

  say(prompt) {
    this.#items.push(item.said("user", prompt));
  }

  async answer({ signature, usage: { input, output, read, write }, text, calls }) {
    const details = { cached_tokens: read, cache_write_tokens: write };
    this.#note?.({
      input_tokens: input + read + write,
      input_tokens_details: details,
      output_tokens: output,
    });
    const ran = await Promise.all(calls.map((call) => this.#run(call)));
    this.#items.push(item.reasoning(signature), ...(text ? [item.said("assistant", text)] : []));
    this.#items.push(...ran.map(([call]) => call), ...ran.map(([, result]) => result));
  }

  async request() {
    const model = this.#host.settings.bound ? "gpt-6.3-astra" : "gpt-6.1-sol";
    const given = Buffer.from(JSON.stringify({ model, input: this.#items }));
    const { body, note } = await this.#host.window.threads.rewrite(this.#headers, given);
    const { window } = this.#host;
    // A relay that has ended hears no usage.
    this.#note = (usage) => window === this.#host.window && note?.(usage);
    this.#note();
    return toMessages(JSON.parse(body), this.#host.calls).messages;
  }

  /** The host keeps the user's words and an encrypted summary. */
  summarise() {
    this.#items = this.#items.filter(({ role }) => role === "developer" || role === "user");
    this.#items.push({ type: "compaction", encrypted_content: SUMMARY });
  }

  fork(id) {
    const metadata = JSON.stringify({ forked_from_thread_id: this.id });
    const fork = new Session(this.#host, id, { "x-codex-turn-metadata": metadata });
    fork.#items = [...this.#items];
    return fork;
  }

  rewindTo(length) {
    this.#items.length = length;
  }

  async #run({ id: call_id, name, args, run }) {
    this.#host.calls.set(call_id, wire.call(call_id, name, args));
    if (run) return item.ran(call_id, args.cmd, run());
    const output = await this.#host.window.threads.client
      .conversation(this.id)
      .callTool(name, args);
    return [
      { type: "function_call", call_id, name, arguments: JSON.stringify(args) },
      { type: "function_call_output", call_id, output },
    ];
  }
}

export default class extends StandIn {
  calls = new Map();

  async openWindow() {
    const { contextLimit } = this.settings;
    const settings = {
      home: join(this.home, ".codex"),
      worktree: this.project,
      contextLimit,
      isGuarded: true,
    };
    const threads = await openThreads(settings, () => undefined);
    return { threads, tools: threads.client.description.tools, close: () => threads.close() };
  }

  newSession(id) {
    return new Session(this, id);
  }

  shellCall = (cmd) => ["exec_command", { cmd }, () => this.runShell(cmd)];
  readCall = (path) => this.shellCall(`cat ${path}`);
}
