import { textOf } from "../content.js";
import type { Planned } from "../last-sent.js";
import { usageOf, type Models } from "../opencode.js";
import type { Message, Part } from "../protocol.js";
import type { Block, RequestMessage, ResultPart, StoredMessage } from "./host.js";
import { ownBlocks, withOwnText } from "./results.js";

interface Failure {
  error?: { message?: unknown };
}

/** A command that did not succeed has a second block, which says how it ended. */
function exitCodeOf([, ending]: readonly Block[]): number | undefined {
  const code = ending?.type === "text" && /^Exited with code (\d+)$/.exec(ending.text)?.[1];
  return code ? Number(code) : undefined;
}

function readResult({ name, result }: ResultPart): Omit<Part, "type"> | undefined {
  const isShell = name === "shell";
  if (result.type === "content")
    return {
      text: textOf(ownBlocks(name, result.value)),
      exitCode: isShell ? exitCodeOf(result.value) : undefined,
    };
  const isError = result.type === "error";
  const text = isError ? (result.value as Failure | undefined)?.error?.message : result.value;
  if (typeof text !== "string") return undefined;
  return isError ? { text, isError } : { text, exitCode: isShell ? 0 : undefined };
}

function rewrite({ name, result }: ResultPart, text: string): ResultPart["result"] {
  if (result.type === "content") return { ...result, value: withOwnText(name, result.value, text) };
  if (result.type !== "error") return { ...result, value: text };
  const failure = result.value as Failure;
  return { ...result, value: { ...failure, error: { ...failure.error, message: text } } };
}

function startMessage(role: string, stored: StoredMessage | undefined, models: Models): Message {
  const { files, model, time, tokens } = stored ?? {};
  return {
    role: role === "assistant" ? role : "user",
    parts: (files ?? [])
      .filter(({ mime }) => /^image\/|\/pdf$/.test(mime))
      .map(({ mime, data }) => ({ type: "image", text: `data:${mime};base64,${data}` })),
    model: model && models.find(model.providerID, model.id).id,
    startedMs: time?.created,
    endedMs: time?.completed,
    usage: tokens && usageOf(tokens),
  };
}

/** Beside the user's words, the host sends skills, files, reminders and the user's own commands. */
function toText(text: string, { role }: RequestMessage, stored: StoredMessage | undefined): Part {
  if (stored?.type === "shell")
    return { type: "text", text: `<stdout>\n${text}\n</stdout>`, injected: true };
  const isOwn = role === "assistant" || (stored?.type === "user" && stored.text === text);
  return { type: "text", text, injected: !isOwn };
}

function withoutReasoning(message: RequestMessage): RequestMessage[] {
  const content = message.content.filter(({ type }) => type !== "reasoning");
  return content.length > 0 ? [{ ...message, content }] : [];
}

/** A request's messages as the planner sees them: each result joins the step that asked for it. */
export class History {
  readonly messages: Message[] = [];
  /** The host's messages behind each of those. */
  readonly #sources: RequestMessage[][] = [];
  readonly #results = new Map<Part, ResultPart>();

  /** Only the `stored` messages have times and token counts. */
  constructor(request: RequestMessage[], stored: StoredMessage[] = [], models: Models) {
    const storedById = new Map(stored.map((message) => [message.id, message]));
    const inputs = new Map<string, unknown>();
    for (const message of request) {
      const known = storedById.get(message.id ?? "");
      if (message.role !== "tool" || this.messages.length === 0) {
        this.messages.push(startMessage(message.role, known, models));
        this.#sources.push([]);
      }
      this.#sources.at(-1)!.push(message);
      const { parts } = this.messages.at(-1)!;
      for (const part of message.content) {
        if (part.type === "text") parts.push(toText(part.text, message, known));
        if (part.type === "reasoning")
          parts.push({ type: "reasoning", text: part.text, beside: { ...part, text: "" } });
        if (part.type === "tool-call") inputs.set(part.id, part.input);
        // A result inside an assistant's message is the provider's, and has to go back as it came.
        if (part.type !== "tool-result" || message.role !== "tool") continue;
        const result = readResult(part);
        if (!result) continue;
        const call = { id: part.id, callId: part.id, tool: part.name };
        parts.push({ type: "tool", ...call, arguments: inputs.get(part.id), ...result });
        this.#results.set(parts.at(-1)!, part);
      }
    }
  }

  /** The host builds results for each request, so they change in place. A record makes a new list. */
  apply({ views, compaction }: Planned): RequestMessage[] | undefined {
    for (const { message, part, text } of views) {
      const sent = this.#results.get(this.messages[message]!.parts[part]!);
      if (sent) sent.result = rewrite(sent, text);
    }
    if (!compaction) return undefined;
    const { record, firstKept, reasoningFrom } = compaction;
    return [
      { role: "user", content: [{ type: "text", text: record }] },
      ...this.#sources.slice(firstKept, reasoningFrom).flat().flatMap(withoutReasoning),
      ...this.#sources.slice(reasoningFrom).flat(),
    ];
  }
}
