import type { Conversation } from "../conversation.js";
import type { Planned } from "../last-sent.js";
import { callToWire, type Message, type Part } from "../protocol.js";
import { recall } from "../recall.js";
import { placeOf, resultsOf } from "../sent-record.js";
import type { ProxyServer } from "./server.js";

const PAUSE_MS = 3000;

/** What is sent for one result from now on: the view, or without one the result itself. */
interface Settled {
  text: string;
  view?: string;
}

const keyOf = ({ callId, tool }: Part): string => `${callId} ${tool}`;

class Session {
  lastAttempt = { ms: -Infinity, results: "" };
  /** Some providers reuse call ids, so one key can have several. */
  readonly #settled = new Map<string, Settled[]>();

  find(result: Part): Settled | undefined {
    return this.#settled.get(keyOf(result))?.find(({ text }) => text === result.text);
  }

  settle(result: Part, view?: string): void {
    const others = this.#settled.get(keyOf(result)) ?? [];
    this.#settled.set(keyOf(result), [...others, { text: result.text, view }]);
  }
}

/** The engine says which results may change, as it does without a server. */
async function screen(conversation: Conversation, session: Session, messages: Message[]) {
  const lastStep = messages.map(({ role }) => role).lastIndexOf("assistant");
  const open = resultsOf(messages).filter(({ result }) => !session.find(result));
  if (open.length === 0) return [];
  const parts = messages.flatMap((message) => message.parts);
  const reply = await conversation.ask("screen", {
    model: conversation.facts.model,
    contextChars: parts.reduce((sum, { text }) => sum + text.length, 0),
    beside: parts.flatMap(({ beside }) => beside ?? []),
    results: open.map(({ result, message }) => ({
      ...callToWire(result),
      chars: result.text.length,
      isError: result.isError,
      answered: message < lastStep,
    })),
  });
  open.forEach(({ result }, i) => reply?.verdicts[i] === "keep" && session.settle(result));
  return open.filter((_, i) => reply?.verdicts[i] === "send").map(({ result }) => result);
}

/** Has a server compress each large result once, and replays its answer in every later request. */
export class ProxyPlanner {
  readonly #sessions = new Map<string, Promise<Session>>();

  constructor(private readonly server: ProxyServer) {}

  async plan(conversation: Conversation, model: string, messages: Message[]): Promise<Planned> {
    const { client, id } = conversation;
    const { last } = client.plannerOf(id);
    await client.planned();
    const session = await recall(this.#sessions, id, async () => {
      // It takes up the answers that went out before a restart.
      const session = new Session();
      for (const { message, part, text } of (await last.recall(messages))?.replacements ?? [])
        session.settle(messages[message]!.parts[part]!, text);
      return session;
    });
    const results = await screen(conversation, session, messages);
    await client.guard(() => this.#attempt(session, model, results));
    const views = resultsOf(messages).flatMap(({ result, ...place }) => {
      const text = session.find(result)?.view;
      return text === undefined ? [] : { ...place, text };
    });
    // The engine's ledger has none of these views, so they are saved before they go out.
    const kept = last.keptOf(messages);
    const replacements = views.filter(
      (view) => view.message >= kept || last.views.get(placeOf(view))?.text !== view.text,
    );
    last.note(messages, kept, { replacements });
    await last.save();
    return { views };
  }

  /** A request that failed is not repeated until there is something new in it. */
  async #attempt(session: Session, model: string, results: Part[]): Promise<void> {
    const attempt = { ms: Date.now(), results: results.map(keyOf).join("\n") };
    const last = session.lastAttempt;
    if (results.length === 0 || attempt.results === last.results || attempt.ms - last.ms < PAUSE_MS)
      return;
    session.lastAttempt = attempt;
    const views = await this.server.compress(model, results);
    session.lastAttempt.results = "";
    results.forEach((result, i) => session.settle(result, views[i]));
  }
}
