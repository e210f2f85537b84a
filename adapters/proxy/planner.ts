import type { Client } from "../client.js";
import { recall } from "../recall.js";
import type { Views } from "../mirror.js";
import type { Message, Part, ProxySettings } from "../protocol.js";
import type { ProxyServer } from "./server.js";

const CHARS_PER_TOKEN = 4;
const PAUSE_MS = 3000;

/** What is sent for one result from now on: the view, or without one the result itself. */
interface Verdict {
  text: string;
  view?: string;
}

const keyOf = ({ callId, tool }: Part): string => `${callId} ${tool}`;

class Session {
  lastAttempt = { ms: -Infinity, results: "" };
  /** Some providers reuse call ids, so one key can have several. */
  readonly #verdicts = new Map<string, Verdict[]>();

  find(result: Part): Verdict | undefined {
    return this.#verdicts.get(keyOf(result))?.find(({ text }) => text === result.text);
  }

  settle(result: Part, view?: string): void {
    const others = this.#verdicts.get(keyOf(result)) ?? [];
    this.#verdicts.set(keyOf(result), [...others, { text: result.text, view }]);
  }
}

/** Has a server compress each large result once, and replays its answer in every later request. */
export class ProxyPlanner {
  readonly #settings: ProxySettings;
  readonly #server: ProxyServer;
  readonly #client: Client;
  readonly #sessions = new Map<string, Session>();

  constructor(settings: ProxySettings, server: ProxyServer, client: Client) {
    this.#settings = settings;
    this.#server = server;
    this.#client = client;
  }

  async plan(conversation: string, model: string, messages: Message[]): Promise<Views> {
    const session = recall(this.#sessions, conversation, () => new Session());
    const parts = messages.flatMap((message) => message.parts);
    const chars = parts.reduce((sum, { text }) => sum + text.length, 0);
    if (chars / CHARS_PER_TOKEN >= this.#settings.minContextTokens) {
      const results = await this.#candidates(conversation, session, parts);
      await this.#client.guard(() => this.#attempt(session, model, results));
    }
    return messages.map((message) => message.parts.map((part) => session.find(part)?.view));
  }

  /** The engine's policy says which results must stay exact, as it does without a server. */
  async #candidates(conversation: string, session: Session, parts: Part[]): Promise<Part[]> {
    const candidates: Part[] = [];
    for (const part of parts) {
      const { tool, text, isError } = part;
      if (!tool || isError || text.length < this.#settings.minMessageChars || session.find(part))
        continue;
      if (await this.#client.keepsExact(conversation, { ...part, tool })) session.settle(part);
      else candidates.push(part);
    }
    return candidates;
  }

  /** A request that failed is not repeated until there is something new in it. */
  async #attempt(session: Session, model: string, results: Part[]): Promise<void> {
    const attempt = { ms: Date.now(), results: results.map(keyOf).join("\n") };
    const last = session.lastAttempt;
    if (results.length === 0 || attempt.results === last.results || attempt.ms - last.ms < PAUSE_MS)
      return;
    session.lastAttempt = attempt;
    const views = await this.#server.compress(model, results);
    session.lastAttempt.results = "";
    results.forEach((result, i) => session.settle(result, views[i]));
  }
}
