// Tells from a request's headers which thread it belongs to.
import { readdir } from "node:fs/promises";
import type { IncomingHttpHeaders } from "node:http";
import { dirname, join } from "node:path";
import type { Client } from "../client.js";
import { recall } from "../recall.js";
import { Thread, type Rewritten } from "./thread.js";

/** Codex's own for most models, whatever more the provider would allow. */
const USUAL_WINDOW = 272_000;

async function rolloutFolderOf(home: string, id: string): Promise<string | undefined> {
  const folder = join(home, "sessions");
  const files = await readdir(folder, { recursive: true }).catch(() => []);
  const file = files.find((path) => path.includes(`${id}.jsonl`));
  return file && join(folder, dirname(file));
}

export class Threads {
  readonly #threads = new Map<string, Thread>();

  constructor(
    readonly client: Client,
    readonly home: string,
    readonly contextLimit = USUAL_WINDOW,
  ) {}

  /** After any fault, the body goes as it is. */
  async rewrite(headers: IncomingHttpHeaders, body: Buffer): Promise<Rewritten> {
    return (await this.client.guard(() => this.#rewrite(headers, body))) ?? { body };
  }

  async close(): Promise<void> {
    for (const thread of this.#threads.values()) await thread.idle;
    await this.client.close();
  }

  async #rewrite(headers: IncomingHttpHeaders, given: Buffer): Promise<Rewritten | undefined> {
    const id = headers["thread-id"] as string | undefined;
    if (!id) return undefined;
    if (headers["content-encoding"]) throw new Error("Codex has compressed a request");
    const json = String(headers["x-codex-turn-metadata"] ?? "{}");
    const metadata = JSON.parse(json) as { request_kind?: string; forked_from_thread_id?: string };
    const { request_kind: kind = "turn", forked_from_thread_id: source } = metadata;
    const parent = source ?? (headers["x-codex-parent-thread-id"] as string | undefined);
    const thread = this.#thread(id);
    if (kind !== "turn" && kind !== "compaction") return { body: await thread.asLastSent(given) };
    const { facts } = thread.conversation;
    if (!facts.model) {
      facts.model = { provider: "openai", contextLimit: this.contextLimit };
      facts.transcript = await rolloutFolderOf(this.home, id);
      if (parent) await this.client.link(id, parent);
    }
    return thread.rewrite(given, kind === "turn", parent ? this.#thread(parent) : undefined);
  }

  #thread(id: string): Thread {
    return recall(this.#threads, id, () => new Thread(this.client.conversation(id)));
  }
}
