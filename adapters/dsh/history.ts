import { textOf } from "../content.js";
import type { Message, Part, Place, View } from "../protocol.js";
import { placeOf } from "../sent-record.js";
import type { AnswerEvent, Block, HostMessage, ResultEvent, SurfaceEvent } from "./host.js";
import { resultOf, type Log } from "./log.js";

const HOST_PRUNED = "\n\n[... tool result middle pruned ...]\n\n";

type CallBlock = Block & { type: "tool-call" };

/** Parsed only when the part goes to the engine. A model's arguments need not be JSON. */
class LazyArguments {
  constructor(readonly json: string) {}

  toJSON(): unknown {
    try {
      return JSON.parse(this.json) as unknown;
    } catch {
      return {};
    }
  }
}

/** A provider's signatures are kept beside the message, in the order of its blocks. */
function wordsOf({ content, source }: HostMessage): Part[] {
  return content.flatMap((block, i): Part[] => {
    if (block.type === "text") return [{ type: "text", text: block.text }];
    if (block.type !== "reasoning") return [];
    const beside = [{ ...block, text: "" }, source?.replayState?.blocks?.[i]];
    return [{ type: "reasoning", text: block.text, beside }];
  });
}

/** What the next request holds, with each result as it first arrived. */
export class History {
  readonly messages: Message[] = [];
  /** The views that the log holds now. */
  readonly logged: View[] = [];
  /** The API over which each model has answered, by `${provider}/${model}`. */
  readonly routes = new Map<string, string | undefined>();
  /** The event with which each message begins. */
  readonly starts: SurfaceEvent[] = [];
  /** The host keeps their bytes elsewhere, so these parts have no text. */
  readonly images = new Map<Part, { mediaType: string }>();
  readonly #calls = new Map<string, CallBlock>();
  /** The results that may change: the event that stands for each now, its text, and the first. */
  readonly #results: (Place & { event: ResultEvent; sent: string; text: string })[] = [];

  constructor(
    private readonly log: Log,
    events: SurfaceEvent[],
    entering: HostMessage[] = [],
  ) {
    for (const event of events) {
      if (event.type === "user/message") this.#addTurn(event.data, event.time);
      else if (event.type === "assistant/message") this.#addAnswer(event);
      else if (event.type === "tool/result") this.#addResult(event);
      else {
        const text = textOf((event.data.message ?? event.data).content, "");
        this.messages.at(-1)?.parts.push({ type: "text", text, injected: true });
      }
      if (this.starts.length < this.messages.length) this.starts.push(event);
    }
    for (const message of entering) this.#addTurn(message, Date.now());
  }

  /** Appends an event for each result whose text is not yet the planned one. */
  apply(views: View[]): void {
    const texts = new Map(views.map((view) => [placeOf(view), view.text]));
    for (const result of this.#results) {
      const planned = texts.get(placeOf(result)) ?? result.text;
      if (planned !== result.sent) this.log.replace(result.event, planned);
    }
  }

  #addTurn(message: HostMessage, startedMs: number): void {
    const { kind, baseline } = message.source ?? {};
    const injected = kind !== "user";
    // The host gives these two again as soon as they are gone, so a record need not hold them.
    const words = baseline || kind === "skill-catalog" ? [] : wordsOf(message);
    const parts = words.map((part): Part => ({ ...part, injected }));
    for (const block of message.content) {
      if (block.type !== "image") continue;
      parts.push({ type: "image", text: "", injected });
      this.images.set(parts.at(-1)!, block.attachment);
    }
    this.messages.push({ role: "user", parts, startedMs });
  }

  #addAnswer(event: AnswerEvent): void {
    const { message, usage } = event.data;
    for (const block of message.content)
      if (block.type === "tool-call") this.#calls.set(block.id, block);
    const { provider, model, replayState } = message.source ?? {};
    this.routes.set(`${provider}/${model}`, replayState?.response?.api);
    this.messages.push({
      role: "assistant",
      parts: wordsOf(message),
      model,
      startedMs: this.log.startOf(event),
      endedMs: event.time,
      usage: usage && {
        input: usage.inputTokens,
        cacheRead: usage.cacheReadTokens,
        cacheWrite: usage.cacheWriteTokens,
        output: usage.outputTokens,
      },
    });
  }

  #addResult(current: ResultEvent): void {
    const parts = this.messages.at(-1)?.parts;
    if (!parts) return;
    const first = this.log.firstOf(current);
    const { toolCallId: callId, isError = false, content } = resultOf(first);
    const { name: tool = "", arguments: json = "{}" } = this.#calls.get(callId) ?? {};
    const text = textOf(content, "");
    const sent = first === current ? text : textOf(resultOf(current).content, "");
    // What someone else has rewritten is not ctxfold's to restore or to point at.
    const cleared = sent !== text && (sent.includes(HOST_PRUNED) || !sent.includes("[ctxfold"));
    const place = { message: this.messages.length - 1, part: parts.length };
    if (!cleared) this.#results.push({ ...place, event: current, sent, text });
    if (!cleared && sent !== text) this.logged.push({ ...place, text: sent });
    const call = { id: callId, callId, tool, arguments: new LazyArguments(json) };
    parts.push({ type: "tool", ...call, text, isError, cleared });
  }
}
