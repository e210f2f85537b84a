import type { Shelf } from "./runtime.js";
import { isRecord, type SentRecord } from "./sent-record.js";

/** One line of the file, which docs/store-format.md describes. Later ones add results. */
interface Entry extends SentRecord {
  format?: number;
  conversation?: string;
  /** Differs with each write. */
  stamp: string;
}

const FORMAT = 1;
/** The write then falls in the wait for the model, and not in the host's work on the request. */
const DELAY_MS = 200;

/** The copy of one conversation's last request that outlasts the host. */
export class SentCopy {
  readonly #conversation: string;
  readonly #shelf: Shelf;
  /** The present record, less its first `skipped` results. */
  readonly #record: (skipped: number) => SentRecord;
  /** Of the last entry that this window knows of. */
  #stamp: string | undefined;
  /** How many results the copy holds, if they are still the first of the record. */
  #agreed: number | undefined;
  #isDue = false;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #writing: Promise<unknown> = Promise.resolve();

  constructor(conversation: string, shelf: Shelf, record: (skipped: number) => SentRecord) {
    this.#conversation = conversation;
    this.#shelf = shelf;
    this.#record = record;
  }

  /** What another window or an earlier run has written since. A damaged copy is as good as none. */
  async news(): Promise<Entry | undefined> {
    await this.flush();
    const entries = (await this.#shelf.read(this.#conversation)) as Entry[];
    const last = entries.at(-1);
    if (entries[0]?.format !== FORMAT || !entries.every(isRecord) || last?.stamp === this.#stamp)
      return undefined;
    return { ...last!, results: entries.flatMap(({ results }) => results) };
  }

  /** Says that the record has taken in the news with this stamp. */
  caughtUp(stamp: string): void {
    this.#stamp = stamp;
  }

  /** `rewrites` says that earlier results have changed, and `matters` that a write is needed. */
  changed({ rewrites, matters }: { rewrites: boolean; matters: boolean }): void {
    const exists = this.#stamp !== undefined || this.#agreed !== undefined;
    if (rewrites) this.#agreed = undefined;
    this.#isDue ||= matters || (rewrites && exists);
    if (this.#isDue) this.#timer ??= setTimeout(() => void this.flush(), DELAY_MS);
  }

  /**
   * Makes a waiting write now. One that failed is tried again only with the next request, since by
   * then another window may have written a later one.
   */
  flush(): Promise<unknown> {
    if (this.#timer === undefined) return this.#writing;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return (this.#writing = this.#writing.then(() => this.#write()));
  }

  async #write(): Promise<void> {
    const [shelf, conversation] = [this.#shelf, this.#conversation];
    const stamp = Math.random().toString(36).slice(2);
    const take = (skipped: number): SentRecord => {
      const record = this.#record(skipped);
      this.#agreed = skipped + record.results.length;
      this.#isDue = false;
      return record;
    };
    const written =
      (this.#agreed !== undefined &&
        (await shelf.append(conversation, { stamp, ...take(this.#agreed) }))) ||
      (await shelf.write(conversation, { format: FORMAT, conversation, stamp, ...take(0) }));
    if (written) this.#stamp = stamp;
    else [this.#agreed, this.#isDue] = [undefined, true];
  }
}
