import { Mirror } from "./mirror.js";
import type { Message, Replacement, SentRequest } from "./protocol.js";
import type { Shelf } from "./runtime.js";
import { SentCopy } from "./sent-copy.js";
import { match, recordOf } from "./sent-record.js";

/**
 * The last request of one conversation as it really went out, which only the adapter knows. A copy
 * on the shelf serves a restarted host or a second window.
 */
export class LastSent {
  readonly mirror = new Mirror();
  readonly #copy: SentCopy | undefined;
  /** Of a copy that was recalled, and that the mirror has yet to take in. */
  #newsStamp: string | undefined;

  constructor(conversation: string, shelf: Shelf | undefined) {
    this.#copy =
      shelf && new SentCopy(conversation, shelf, (skipped) => recordOf(this.mirror, skipped));
  }

  /** Whether another window has saved a request since this one's last. */
  async hasNews(): Promise<boolean> {
    return (await this.#copy?.news()) !== undefined;
  }

  /** The last request in terms of `messages`, if any is known. */
  async recall(messages: Message[]): Promise<SentRequest | undefined> {
    const news = await this.#copy?.news();
    this.#newsStamp = news?.stamp;
    return match(news ?? recordOf(this.mirror), messages);
  }

  /**
   * Notes a request that goes out, as `Mirror.update` does. One that only adds results as they are
   * leaves the copy true, and is saved only if the engine has not `confirmed` it: the ledger may
   * then hold a decision that never went out.
   */
  note(messages: Message[], kept: number, replacements: Replacement[], confirmed: boolean): void {
    if (kept === 0 && this.#newsStamp !== undefined) {
      this.#copy?.caughtUp(this.#newsStamp);
      this.#newsStamp = undefined;
    }
    const rewrites =
      kept === 0 ||
      kept < this.mirror.messages.length ||
      replacements.some(({ message }) => message < kept);
    this.mirror.update(messages, kept, replacements);
    this.#copy?.changed({ rewrites, matters: !confirmed || replacements.length > 0 });
  }

  /** Brings the copy up to date now. */
  async save(): Promise<void> {
    await this.#copy?.flush();
  }
}
