import type { Conversation } from "./conversation.js";
import { sameMessage, snapshot } from "./messages.js";
import type { Compaction, Message, Plan, SentRequest, View } from "./protocol.js";
import type { Journal } from "./runtime.js";
import { FORMAT, formerOf, match, placeOf, readRecord, recordOf } from "./sent-record.js";
import type { SentRecord } from "./sent-record.js";

/** The write then falls in the wait for the model, and not in the host's work on the request. */
const DELAY_MS = 200;

/** All that a request holds in place of the host's own messages. */
export interface Planned {
  views: View[];
  compaction?: Compaction;
}

/**
 * The last request of one conversation as it really went out, which only the adapter knows. It lets
 * each text go to the engine once. A copy in the journal serves a restarted host or a second window.
 */
export class LastSent {
  readonly messages: Message[] = [];
  /** By place. */
  readonly views = new Map<string, View>();
  compaction: Compaction | undefined;
  former: SentRecord | undefined;
  isInherited = false;
  readonly #journal: Journal | undefined;
  /** What another window or an earlier run has saved, until a request takes it in. */
  #others: SentRecord | undefined;
  #hasCopy = false;
  /** How many results the copy holds, if they are still the request's first. */
  #savedResults: number | undefined;
  #isDue = false;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #writing: Promise<unknown> = Promise.resolve();

  constructor(private readonly conversation: Conversation) {
    this.#journal = conversation.client.journalOf(conversation.id);
  }

  planned(): Planned {
    return { views: [...this.views.values()], compaction: this.compaction };
  }

  /** How many leading messages are as they were. */
  keptOf(messages: Message[]): number {
    const most = Math.min(messages.length, this.messages.length);
    let kept = 0;
    while (kept < most && sameMessage(messages[kept]!, this.messages[kept]!)) kept++;
    return kept;
  }

  /** Whether another window has saved a request since this one's last. */
  async isOvertaken(): Promise<boolean> {
    await this.save();
    const lines = await this.#journal?.readIfChanged<SentRecord>();
    if (lines) {
      this.#others = readRecord(lines);
      this.#hasCopy = lines.length > 0;
      this.#savedResults = undefined;
    }
    return this.#others !== undefined;
  }

  /** The last request in terms of `messages`, if any is known. */
  async recall(messages: Message[]): Promise<SentRequest | undefined> {
    await this.isOvertaken();
    const record = this.#others ?? recordOf(this);
    return match(record, messages) ?? (record.former && match(record.former, messages));
  }

  /**
   * Notes a request that goes out. `replacements` are those of the messages after `kept`, and the
   * changes in the kept ones. One that only adds results as they are leaves the copy true, and is
   * saved only if the engine has not `confirmed` it: the ledger may then hold a decision that never
   * went out.
   */
  note(messages: Message[], kept: number, plan: Plan, confirmed = true): void {
    const { replacements, compaction } = plan;
    const dropsSome = kept < this.messages.length;
    const rewrites = kept === 0 || dropsSome || replacements.some(({ message }) => message < kept);
    const holdsResult = ({ parts }: Message): boolean => parts.some(({ type }) => type === "tool");
    if (rewrites && !this.messages.slice(0, kept).some(holdsResult))
      this.former = formerOf(this.#others ?? recordOf(this), messages, compaction);
    this.messages.length = kept;
    for (let i = kept; i < messages.length; i++) this.messages.push(snapshot(messages[i]!));
    if (dropsSome)
      for (const [place, { message }] of this.views) if (message >= kept) this.views.delete(place);
    for (const { text, ...view } of replacements) {
      if (text === undefined) this.views.delete(placeOf(view));
      else this.views.set(placeOf(view), { text, ...view });
    }
    if (kept === 0) [this.compaction, this.#others] = [compaction, undefined];
    if (rewrites) this.#savedResults = undefined;
    const changes = replacements.length > 0 || compaction !== undefined;
    this.#isDue ||= !confirmed || changes || (rewrites && this.#hasCopy);
    if (this.#isDue && this.#journal) this.#timer ??= setTimeout(() => void this.save(), DELAY_MS);
  }

  /**
   * Makes a waiting write now. One that failed is tried again only with the next request, since by
   * then another window may have written a later one.
   */
  save(): Promise<unknown> {
    if (this.#timer === undefined) return this.#writing;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return (this.#writing = this.#writing.then(() => this.#write(this.#journal!)));
  }

  async erase(): Promise<void> {
    await this.save();
    await this.#journal?.remove();
  }

  async #write(journal: Journal): Promise<void> {
    const take = (skipped: number): SentRecord => {
      const record = recordOf(this, skipped);
      this.#savedResults = skipped + record.results.length;
      this.#isDue = false;
      return record;
    };
    const { id, client } = this.conversation;
    // The user may have asked since for a store in memory, so without an engine's word a file is made
    // only for what a parent's file holds already.
    const { described } = client.engine;
    const mayCreate = described ? described.sent !== undefined : this.isInherited;
    this.#hasCopy = true;
    const exists = await journal.exists();
    if (!exists) this.former = undefined; // it may have been purged
    const written =
      (this.#savedResults !== undefined && (await journal.append(take(this.#savedResults)))) ||
      ((exists || mayCreate) &&
        (await journal.write({ format: FORMAT, conversation: id, ...take(0) })));
    if (written) this.#others = undefined;
    else [this.#savedResults, this.#isDue] = [undefined, true];
  }
}
