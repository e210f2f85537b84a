import { Mirror } from "./mirror.js";
import type { Model } from "./protocol.js";
import { recall } from "./recall.js";

/** What the client remembers of one conversation. Losing it costs only a larger request. */
export class Conversation {
  mirror = new Mirror();
  planning: Promise<unknown> = Promise.resolve();
  userRequest: string | undefined;
  model: Model | undefined;
  excluded = false;
  #skipped: Record<string, number> | undefined;

  /** Counts an output that passed without a call to the engine. */
  skip(reason: string): undefined {
    this.#skipped ??= {};
    this.#skipped[reason] = (this.#skipped[reason] ?? 0) + 1;
    return undefined;
  }

  takeSkipped(): Record<string, number> | undefined {
    const skipped = this.#skipped;
    this.#skipped = undefined;
    return skipped;
  }
}

export class Conversations {
  readonly #entries = new Map<string, Conversation>();

  get(id: string): Conversation {
    return recall(this.#entries, id, () => new Conversation());
  }

  /** Waits for a plan that is under way. */
  async drop(id: string): Promise<void> {
    await this.#entries.get(id)?.planning;
    this.#entries.delete(id);
  }

  async dropAll(): Promise<void> {
    await Promise.all([...this.#entries.keys()].map((id) => this.drop(id)));
  }
}
