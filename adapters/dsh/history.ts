// The host's log is append-only: an old result changes through a new event that shadows it.
import type { Views } from "../mirror.js";
import type { Message, Part } from "../protocol.js";
import {
  textOf,
  withText,
  type Block,
  type HostMessage,
  type ResultEvent,
  type Session,
  type SurfaceEvent,
  type TokenMeter,
} from "./host.js";
import { SHELL_TOOLS } from "./output.js";

const HOST_PRUNED = "\n\n[... tool result middle pruned ...]\n\n";

type CallBlock = Block & { type: "tool-call" };

const contentOf = (event: ResultEvent): Block[] => event.data.message.content[0].content;

/** Parsed only when the part goes to the engine. A model's arguments need not be JSON. */
function lazyArguments(json: string): { toJSON(): unknown } {
  return {
    toJSON() {
      try {
        return JSON.parse(json) as unknown;
      } catch {
        return {};
      }
    },
  };
}

function exitCodeOf(text: string): number | undefined {
  const lastLine = text.slice(text.lastIndexOf("\n") + 1);
  if (lastLine.startsWith("[killed by signal: ")) return undefined;
  return Number(/^\[exit code: (\d+)\]$/.exec(lastLine)?.[1] ?? 0);
}

function wordsOf({ content }: HostMessage): Part[] {
  return content.flatMap((block) =>
    block.type === "text" || block.type === "reasoning"
      ? [{ type: block.type, text: block.text }]
      : [],
  );
}

/** What the next request holds, with each result as it first arrived. */
export class History {
  readonly messages: Message[] = [];
  readonly #session: Session;
  readonly #events: Session["events"];
  readonly #calls = new Map<string, CallBlock>();
  /** The event that stands for each result now. */
  readonly #current = new Map<Part, ResultEvent>();

  constructor(session: Session, entering: HostMessage[]) {
    this.#session = session;
    this.#events = session.events;
    for (const seq of session.surface.nodes) this.#add(this.#events[seq] as SurfaceEvent);
    for (const message of entering)
      this.messages.push({ role: "user", parts: wordsOf(message), startedMs: Date.now() });
  }

  /** Appends an event for each result whose text is not yet the planned one. */
  apply(views: Views, meter: TokenMeter | undefined): void {
    this.messages.forEach(({ parts }, message) => {
      parts.forEach((part, index) => {
        const event = this.#current.get(part);
        const text = views[message]?.[index] ?? part.text;
        if (event && !part.cleared && text !== textOf(contentOf(event)))
          this.#replace(event, text, meter);
      });
    });
  }

  #add(event: SurfaceEvent): void {
    if (event.type === "user/message")
      this.messages.push({ role: "user", parts: wordsOf(event.data), startedMs: event.time });
    if (event.type === "tool/result") this.messages.at(-1)?.parts.push(this.#result(event));
    if (event.type !== "assistant/message") return;
    const { message, usage } = event.data;
    for (const block of message.content)
      if (block.type === "tool-call") this.#calls.set(block.id, block);
    const firstChunk = this.#events[event.sourceEventSeqs?.[0] ?? event.seq];
    this.messages.push({
      role: "assistant",
      parts: wordsOf(message),
      startedMs: firstChunk?.time,
      endedMs: event.time,
      usage: usage && {
        input: usage.inputTokens,
        cacheRead: usage.cacheReadTokens,
        cacheWrite: usage.cacheWriteTokens,
        output: usage.outputTokens,
      },
    });
  }

  #result(current: ResultEvent): Part {
    let first = current;
    while (typeof first.surfaceOp === "object")
      first = this.#events[first.surfaceOp.start] as ResultEvent;
    const { toolCallId: callId, isError = false, content } = first.data.message.content[0];
    const { name: tool = "", arguments: json = "{}" } = this.#calls.get(callId) ?? {};
    const text = textOf(content);
    const sent = first === current ? text : textOf(contentOf(current));
    // What someone else has rewritten is not ctxfold's to restore or to point at.
    const cleared = sent !== text && (sent.includes(HOST_PRUNED) || !sent.includes("[ctxfold"));
    const exitCode = SHELL_TOOLS.includes(tool) && !isError ? exitCodeOf(text) : undefined;
    const call = { id: callId, callId, tool, arguments: lazyArguments(json) };
    const part: Part = { type: "tool", ...call, text, exitCode, isError, cleared };
    this.#current.set(part, current);
    return part;
  }

  #replace({ seq, data }: ResultEvent, text: string, meter: TokenMeter | undefined): void {
    const [result] = data.message.content;
    const content = [{ ...result, content: withText(result.content, text) }];
    const range = { start: seq, end: seq };
    // Without this notice, the host's gauge of the context would still count the old text.
    if (meter)
      this.#session.append("compaction/prune", {
        shadowedRange: range,
        shadowedSeqs: [seq],
        shadowedTokenCount: meter.estimateMessage(data.message),
      });
    this.#session.append(
      "tool/result",
      { ...data, message: { ...data.message, content } },
      { surfaceOp: { op: "replace", ...range }, sourceEventSeqs: [seq] },
    );
  }
}
