// One conversation as OpenCode v1 keeps it, for any loaded copy of the plugin.

export const EDITABLE = { id: "claude-sonnet-4-5", context: 40_000 };
export const BOUND = { id: "claude-fable-5-2", context: 1_000_000 };

/** What the host's list of models says. */
export const PROVIDERS = [
  {
    models: [EDITABLE, BOUND].map(({ id, context }) => ({
      id,
      providerID: "anthropic",
      api: { id, npm: "@ai-sdk/anthropic" },
      cost: { input: 3, output: 15, cache: { read: 0.3, write: 3.75 } },
      limit: { context },
    })),
  },
];

export class V1Session {
  messages = [];
  #clock = Date.now();

  constructor(id, model = EDITABLE) {
    this.id = id;
    this.model = model;
    this.say("Fix the failing tests");
  }

  say(text, pauseMs = 0) {
    const model = { providerID: "anthropic", modelID: this.model.id };
    const time = { created: (this.#clock += 1000 + pauseMs) };
    const info = { role: "user", sessionID: this.id, model, time };
    this.messages.push({ info, parts: [{ type: "text", text }] });
  }

  answer(parts) {
    const time = { created: (this.#clock += 1000), completed: (this.#clock += 1000) };
    const model = { providerID: "anthropic", modelID: this.model.id };
    this.messages.push({ info: { role: "assistant", sessionID: this.id, ...model, time }, parts });
  }

  /** One step of the agent, with calls that are each a `[tool, input, output]`. */
  async step({ hooks }, ...calls) {
    const parts = [];
    for (const [tool, input, output] of calls) {
      const callID = `call_${this.messages.length}_${parts.length}`;
      const result = { title: "", output, metadata: { exit: 0 } };
      await hooks["tool.execute.after"]?.(
        { tool, sessionID: this.id, callID, args: input },
        result,
      );
      const state = { status: "completed", input, ...result, time: {} };
      parts.push({ type: "tool", id: callID, callID, tool, state });
    }
    this.answer(parts);
  }

  /** The states of the tool calls, as the host stores them. */
  get states() {
    return statesOf(this.messages);
  }

  /** The tool results of the next request. */
  async request({ hooks }) {
    const copy = (part) => (part.state ? { ...part, state: { ...part.state } } : part);
    const messages = this.messages.map(({ info, parts }) => ({ info, parts: parts.map(copy) }));
    await hooks["experimental.chat.messages.transform"]?.({}, { messages });
    return statesOf(messages).map(({ output }) => output);
  }

  retrieve({ hooks }, hash) {
    return hooks.tool.headroom_retrieve.execute({ hash, mode: "full" }, { sessionID: this.id });
  }

  delete({ hooks }) {
    return hooks.event({
      event: { type: "session.deleted", properties: { info: { id: this.id } } },
    });
  }
}

function statesOf(messages) {
  return messages.flatMap(({ parts }) => parts.flatMap(({ state }) => state ?? []));
}

/** A call of the host's read tool, with its numbered output. */
export function readCall(filePath, source) {
  const lines = source.trimEnd().split("\n");
  const numbered = lines.map((line, i) => `${i + 1}: ${line}`).join("\n");
  const footer = `(End of file - total ${lines.length} lines)`;
  const output = `<path>${filePath}</path>\n<type>file</type>\n<content>\n${numbered}\n\n${footer}\n</content>`;
  return ["read", { filePath }, output];
}
