// One thread's requests. The engine says which bytes to change; this keeps what it said, so that
// the same goes out again if the engine fails. src/serve/codex_thread.cc is the other side.
import type { Conversation } from "../conversation.js";
import { MOST_ROUNDS } from "../planner.js";
import type { Plan } from "../protocol.js";
import type { Journal } from "../runtime.js";
import { FORMAT } from "../sent-record.js";

/** The edits of one request. Offsets are in bytes of its body. */
interface Sent {
  /** How many its `input` had. */
  items: number;
  /** The mark of the last: its call's id, or else its role or type. */
  last?: string;
  outputs: { begin: number; end: number; json: string; callId: string }[];
  compaction?: {
    /** The record, which stands where the last of the first `folded` of `dropped` stood. */
    json: string;
    folded: number;
    dropped: [item: number, mark: string, begin: number, end: number][];
  };
}

interface Rewrite extends Plan {
  /** The end of the last item. */
  offset: number;
  model: string;
  sent: Sent;
}

/** The answer to a request of so many items. */
interface Step {
  items: number;
  startedMs: number;
  endedMs?: number;
  model?: string;
  /** As the provider wrote it. */
  usage?: unknown;
}

interface Saved {
  sent?: Sent;
  /** The last request before a compaction, which a rewind can undo. */
  former?: Sent;
  steps: Step[];
}

export interface Rewritten {
  body: Buffer;
  /** Call it once the request is on its way, and again with the reply's usage. */
  note?: (usage?: unknown) => void;
}

interface Item {
  call_id?: string;
  role?: string;
  type?: string;
  output?: unknown;
}

function splice(body: Buffer, { outputs, compaction }: Sent): Buffer {
  const drops = compaction?.dropped.map(([, , begin, end], i) => {
    return { begin, end, json: i + 1 === compaction.folded ? `${compaction.json},` : "" };
  });
  const edits = [...outputs, ...(drops ?? [])].sort((a, b) => a.begin - b.begin);
  const pieces: Buffer[] = [];
  let copied = 0;
  for (const { begin, end, json } of edits) {
    pieces.push(body.subarray(copied, begin), Buffer.from(json));
    copied = end;
  }
  return copied === 0 ? body : Buffer.concat([...pieces, body.subarray(copied)]);
}

/** Makes the edits of an earlier request again, as far as this one has the same items. */
function repeat(body: Buffer, { outputs, compaction }: Sent): { body: Buffer; sent: Sent } {
  const request = JSON.parse(body.toString()) as { input: Item[] };
  const { input } = request;
  const results = new Map(
    input.flatMap((item) => ("output" in item ? [[item.call_id, item]] : [])),
  );
  const markOf = (item: Item = {}): string | undefined => item.call_id || item.role || item.type;
  const holds = compaction?.dropped.every(([item, mark]) => markOf(input[item]) === mark);
  const sent = {
    items: input.length,
    last: markOf(input.at(-1)),
    outputs: outputs.filter(({ callId }) => results.has(callId)),
    compaction: holds ? compaction : undefined,
  };
  if (sent.outputs.length === 0 && !holds) return { body, sent };
  for (const { callId, json } of sent.outputs) results.get(callId)!.output = JSON.parse(json);
  const gone = new Map(sent.compaction?.dropped.map(([item], i) => [item, i + 1]));
  request.input = input.flatMap((item, index) => {
    if (!gone.has(index)) return item;
    return gone.get(index) === compaction!.folded ? (JSON.parse(compaction!.json) as Item) : [];
  });
  return { body: Buffer.from(JSON.stringify(request)), sent };
}

/** Whether `body` still has what an earlier request's edits were made in. */
function applies(body: Buffer, earlier: Sent): boolean {
  const { compaction, outputs } = repeat(body, earlier).sent;
  return Boolean(earlier.compaction ? compaction : outputs[0]);
}

/** Whether a compaction, ours or Codex's, lies between two requests. */
function isCut({ compaction, outputs: [first] }: Sent, later: Sent): boolean {
  if (compaction) return compaction.json !== later.compaction?.json;
  return first !== undefined && !later.outputs.some(({ callId }) => callId === first.callId);
}

export class Thread {
  /** Settles when nothing is being rewritten or saved. */
  idle: Promise<unknown> = Promise.resolve();
  readonly #journal: Journal | undefined;
  #record: Saved = { steps: [] };
  /** The start of the last body, up to the end of its items, if the engine has read that. */
  #known: Buffer | undefined;

  constructor(readonly conversation: Conversation) {
    this.#journal = conversation.client.journalOf(conversation.id);
  }

  /** What to send in place of `body`. The usage of a request for a summary is no step's. */
  rewrite(body: Buffer, isTurn: boolean, parent?: Thread): Promise<Rewritten> {
    const rewritten = this.idle.then(async () => {
      const startedMs = Date.now();
      await this.#load();
      if (!this.#known?.equals(body.subarray(0, this.#known.length))) this.#known = undefined;
      const { sent: last, former, steps } = this.#record;
      let sent = this.#known ? last : this.#before(body);
      // A fork goes on from what its parent sent, which the ledger may not know.
      const inherited = sent ? undefined : await parent?.lastSent(body);
      const marks = inherited && [inherited.last, ...inherited.outputs.map(({ callId }) => callId)];
      if (marks?.some((mark) => body.includes(`"${mark}"`))) sent = inherited;
      const plan = await this.#ask(body, sent);
      this.#known = plan && body.subarray(0, plan.offset);
      const made = plan
        ? { body: splice(body, plan.sent), sent: plan.sent }
        : repeat(body, sent ?? inherited ?? { items: 0, outputs: [] });
      const step = { items: made.sent.items, startedMs, model: plan?.model };
      this.#record = {
        sent: made.sent,
        former: last && isCut(last, made.sent) ? last : former,
        steps: [...steps.filter(({ items }) => items < step.items), step],
      };
      const note = (usage?: unknown): void => {
        if (usage && isTurn) Object.assign(step, { usage, endedMs: Date.now() });
        this.idle = this.idle.then(() => this.#save());
      };
      return { body: made.body, note };
    });
    this.idle = rewritten.catch(() => undefined);
    return rewritten;
  }

  /** For a request that is no step of the thread, such as one for a title. */
  async asLastSent(body: Buffer): Promise<Buffer> {
    const sent = await this.lastSent(body);
    return sent ? repeat(body, sent).body : body;
  }

  async lastSent(body: Buffer): Promise<Sent | undefined> {
    await (this.idle = this.idle.then(() => this.#load()));
    return this.#before(body);
  }

  /** The request that `body` goes on from. */
  #before(body: Buffer): Sent | undefined {
    const { sent, former } = this.#record;
    return sent && former && !applies(body, sent) && applies(body, former) ? former : sent;
  }

  async #save(): Promise<void> {
    // Its text may have been purged.
    if (this.#journal && !(await this.#journal.exists())) this.#record.former = undefined;
    const head = { format: FORMAT, conversation: this.conversation.id };
    await this.#journal?.write({ ...head, ...this.#record });
  }

  /** Takes in what an earlier run or another window has sent. */
  async #load(): Promise<void> {
    const { sent, former, steps = [] } = (await this.#journal?.readIfChanged<Saved>())?.[0] ?? {};
    if (sent) [this.#record, this.#known] = [{ sent, former, steps }, undefined];
  }

  async #ask(body: Buffer, sent?: Sent): Promise<Rewrite | undefined> {
    const { conversation } = this;
    let offset = this.#known?.length ?? 0;
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const plan = (await conversation.ask("rewrite", {
        ...conversation.facts,
        timeLimitMs: conversation.client.engine.timeLimitMs,
        offset,
        nowMs: Date.now(),
        body: body.toString("utf8", offset),
        steps: this.#record.steps.slice(offset > 0 ? -1 : 0),
        sent: offset > 0 ? undefined : sent,
      })) as Rewrite | undefined;
      await conversation.client.planned(plan);
      if (!plan?.outOfSync && !plan?.unfinished) return plan;
      offset = plan.outOfSync ? 0 : plan.offset;
    }
    return undefined;
  }
}
