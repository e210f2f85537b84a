import { recall } from "./recall.js";
import type { Call } from "./protocol.js";

/**
 * The calls that running scripts have made. Their results go to the script, so only the script's
 * own result is folded. A script is named by its call id, within a session or message.
 */
export class Scripts {
  readonly #running = new Map<string, Call[]>();

  /** The list to add to. Asking for it starts the script. */
  callsOf(scope: string, id: string): Call[] {
    return recall(this.#running, `${scope} ${id}`, () => []);
  }

  isRunning(scope: string, id: string): boolean {
    return this.#running.has(`${scope} ${id}`);
  }

  /** Undefined for a call that was no script. */
  end(scope: string, id: string): Call[] | undefined {
    const calls = this.#running.get(`${scope} ${id}`);
    this.#running.delete(`${scope} ${id}`);
    return calls;
  }
}
