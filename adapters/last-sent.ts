import { Mirror } from "./mirror.js";
import type { Message, Replacement, SentRequest } from "./protocol.js";
import type { Shelf } from "./runtime.js";
import { isRecord, match, recordOf, type SentRecord } from "./sent-record.js";

/** docs/store-format.md describes the file. */
interface Saved extends SentRecord {
  format: number;
  conversation: string;
  /** Differs with each write. */
  stamp: string;
}

const FORMAT = 1;

/**
 * The last request of one conversation as it really went out, which only the adapter knows. A copy
 * on the shelf serves a restarted host or a second window whose engine cannot answer.
 */
export class LastSent {
  readonly mirror = new Mirror();
  readonly #conversation: string;
  readonly #shelf: Shelf | undefined;
  /** Of the copy that the mirror has caught up with, and of a newer one that has been read. */
  #stamp: string | undefined;
  #newerStamp: string | undefined;
  #copy: "none" | "current" | "queued" | "stale" = "none";
  #saving: Promise<unknown> = Promise.resolve();

  constructor(conversation: string, shelf: Shelf | undefined) {
    this.#conversation = conversation;
    this.#shelf = shelf;
  }

  /** Whether another window has saved a request since this one's last. */
  async hasNews(): Promise<boolean> {
    return (await this.#news()) !== undefined;
  }

  /** The last request in terms of `messages`, if any is known. */
  async recall(messages: Message[]): Promise<SentRequest | undefined> {
    const news = await this.#news();
    this.#newerStamp = news?.stamp;
    return match(news ?? recordOf(this.mirror), messages);
  }

  /**
   * Notes a request that goes out, as `Mirror.update` does. One that only adds results as they are
   * leaves the copy true, and is saved only if the engine has not `confirmed` it: the ledger may
   * then hold a decision that never went out.
   */
  note(messages: Message[], kept: number, replacements: Replacement[], confirmed: boolean): void {
    if (kept === 0 && this.#newerStamp !== undefined) {
      [this.#stamp, this.#newerStamp] = [this.#newerStamp, undefined];
      if (this.#copy !== "queued") this.#copy = "stale";
    }
    const rewrites = this.#copy !== "none" && kept < this.mirror.messages.length;
    this.mirror.update(messages, kept, replacements);
    if (!confirmed || rewrites || replacements.length > 0 || this.#copy === "stale") this.#save();
  }

  /** Resolves once the copy is up to date. */
  saved(): Promise<unknown> {
    return this.#saving;
  }

  /** A copy that cannot be read is as good as none. */
  async #news(): Promise<Saved | undefined> {
    await this.#saving;
    const saved = (await this.#shelf?.read(this.#conversation)) as Saved | undefined;
    const isSound = saved?.format === FORMAT && isRecord(saved);
    return isSound && saved.stamp !== this.#stamp ? saved : undefined;
  }

  #save(): void {
    const [shelf, conversation] = [this.#shelf, this.#conversation];
    if (!shelf || this.#copy === "queued") return;
    this.#copy = "queued";
    const stamp = Math.random().toString(36).slice(2);
    const latest = (): Saved => {
      this.#copy = "current";
      return { format: FORMAT, conversation, stamp, ...recordOf(this.mirror) };
    };
    this.#saving = this.#saving.then(async () => {
      if (await shelf.write(conversation, latest)) this.#stamp = stamp;
      else this.#copy = "stale";
    });
  }
}
