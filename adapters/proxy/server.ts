import { toJson, type Part, type ProxySettings, type ToolDefinition } from "../protocol.js";
import { causeOf } from "../reporter.js";

const LOCAL_HOSTS = ["localhost", "127.0.0.1", "[::1]"];
const HASH = /^[0-9a-f]{12,24}$/i;
/** Headroom leaves tools such as grep alone, by name. */
const NEUTRAL_TOOL = "opencode_tool_result";

export const RETRIEVE_TOOL: ToolDefinition = {
  name: "headroom_retrieve",
  description: "Get the original of a compressed tool result, by the hash in its marker.",
  parameters: { type: "object", properties: { hash: { type: "string" } }, required: ["hash"] },
};

/** As it should be. */
interface Reply {
  messages?: ({ role?: unknown; tool_call_id?: unknown; content?: unknown } | null)[];
  tokens_saved?: unknown;
}

/** The text that came back for each result. One that is out of place spoils the whole reply. */
function readReply(reply: Reply | null, results: Part[]): (string | undefined)[] {
  const { messages, tokens_saved } = reply ?? {};
  if (!Array.isArray(messages) || messages.length !== 2 * results.length)
    throw new Error("the reply does not have the messages of the request");
  const saved = typeof tokens_saved === "number" && tokens_saved > 0;
  return results.map(({ callId, text }, i) => {
    const { role, tool_call_id, content } = messages[2 * i + 1] ?? {};
    const isInPlace = role === "tool" && tool_call_id === callId;
    if (!isInPlace || typeof content !== "string" || !content.trim())
      throw new Error("the reply moved or emptied a tool result");
    return saved && content.length < text.length ? content : undefined;
  });
}

/** The Headroom-compatible server at `proxyUrl`. */
export class ProxyServer {
  readonly #base: URL;

  /** Throws for an address that tool results must not go to. */
  constructor(private readonly settings: ProxySettings) {
    const base = URL.canParse(settings.url) ? new URL(settings.url) : undefined;
    if (!base || !["http:", "https:"].includes(base.protocol))
      throw new Error("ctxfold: proxyUrl must be an http or https address");
    if (!settings.allowRemote && !LOCAL_HOSTS.includes(base.hostname))
      throw new Error(
        `ctxfold: proxyUrl names ${base.hostname}, which is not one of ${LOCAL_HOSTS.join(", ")}; ` +
          "set allowRemote to send tool results there",
      );
    if (!base.pathname.endsWith("/")) base.pathname += "/";
    this.#base = base;
  }

  /** A shorter text for each result, or undefined. No user's or assistant's text is sent. */
  async compress(model: string, results: Part[]): Promise<(string | undefined)[]> {
    const messages = results.flatMap((result) => [
      { role: "assistant", content: null, tool_calls: [this.#callOf(result)] },
      { role: "tool", tool_call_id: result.callId, content: result.text },
    ]);
    try {
      const response = await this.#fetch("v1/compress", {
        method: "POST",
        headers: { "content-type": "application/json" },
        // In any other mode, newer servers keep no originals.
        body: toJson({ model, messages, config: { mode: "ccr" } }),
      });
      if (!response.ok) throw new Error(`status ${response.status}`);
      return readReply((await response.json()) as Reply | null, results);
    } catch (error) {
      throw new Error(this.#explain(error), { cause: error });
    }
  }

  /** The original, or what the model should do without it. */
  async retrieve(hash: string): Promise<string> {
    if (!HASH.test(hash)) return "Give the 12 to 24 hex digits of a marker as hash.";
    const advice = "Do not retry; rerun the tool whose output you need.";
    try {
      const response = await this.#fetch(`v1/retrieve/${hash}`);
      if (response.status === 404) return `The original has expired or was never kept. ${advice}`;
      if (!response.ok) throw new Error(`status ${response.status}`);
      const reply = (await response.json()) as string | { original_content?: unknown };
      const original = typeof reply === "string" ? reply : reply.original_content;
      if (typeof original !== "string") throw new Error("the reply has no original");
      return original;
    } catch (error) {
      return `No original: ${this.#explain(error)}. ${advice}`;
    }
  }

  #callOf({ callId, tool, arguments: args }: Part): object {
    const call = this.settings.renameToolCalls
      ? { name: NEUTRAL_TOOL, arguments: toJson({ originalToolName: tool }) }
      : { name: tool, arguments: toJson(args ?? {}) };
    return { id: callId, type: "function", function: call };
  }

  /** A redirect could lead off this machine. */
  #fetch(path: string, request?: RequestInit): Promise<Response> {
    const signal = AbortSignal.timeout(this.settings.timeoutMs);
    return fetch(new URL(path, this.#base), { ...request, redirect: "error", signal });
  }

  #explain(error: unknown): string {
    return `the server at ${this.#base.origin} failed (${causeOf(error)})`;
  }
}
