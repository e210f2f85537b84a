import { textOf } from "../content.js";
import type { Conversation } from "../conversation.js";
import type { Message, Output, Part, View } from "../protocol.js";
import type { ApiMessage, ContentBlock, Row, Usage } from "./host.js";
import * as map from "./messages.js";

/** A preview that the host sends in place of an output that it has saved to a file. */
const PREVIEW = "<persisted-output>";
/** Code Mode's scripts may print files, and their calls are not seen here. */
const SCRIPT_TOOL = "REPL";
/** The host lists no more than 4,096 messages, and pointers count from the first. */
const MOST_MESSAGES = 4000;
/** The host sends the present CLAUDE.md files, date and attribution again right after a compaction. */
const SENT_AGAIN =
  /^<system-reminder>\n(Codebase and user instructions|Today's date is|Attribution for git)/;

/** Where all of an output is. `remark` is what the host would have said after a preview of it. */
export type Whole = Pick<Output, "savedFile" | "whole"> & { remark?: string };

/** What the host holds of one thread now. Either is empty where it cannot be known. */
export interface Source {
  request(): Promise<ApiMessage[]>;
  rows(): Promise<Row[]>;
}

/**
 * The main conversation or one subagent's. Its history is read from the host at each request. The
 * host stores each result as it is returned, so everything is decided on arrival.
 */
export class Thread {
  /** By call id. */
  readonly wholeOutputs = new Map<string, Whole>();
  /** What to add to a result, by call id. */
  readonly notes = new Map<string, string>();
  /** The last request, and the step that answers it. Empty where that request is not known. */
  messages: Message[] = [];
  /** When a request last renewed the cache. 0 if that is not known. */
  warmedMs = 0;
  readonly #seen: map.Seen = { steps: new Map(), ownTexts: new Map() };
  #step: (map.Step & { parts: Part[] }) | undefined;
  /** What a compaction keeps arrives again. These results are to be stored with another text. */
  #restored = new Map<string, string>();
  /** Work on the list runs in order, and mostly while the host waits for the model. */
  idle: Promise<unknown> = Promise.resolve();

  constructor(
    readonly conversation: Conversation,
    readonly source: Source,
  ) {}

  startStep(model: string, canRetrieve: Promise<boolean>): void {
    const step = { facts: { model, startedMs: Date.now() }, calls: new Map(), parts: [] };
    const request = this.source.request();
    this.#step = step;
    this.warmedMs = step.facts.startedMs;
    this.conversation.facts.model = { id: model, provider: "anthropic" };
    void this.#inTurn(async () => {
      this.messages = [];
      this.conversation.facts.cannotRetrieve = !(await canRetrieve);
      const held = await request;
      this.messages = await this.#read(held);
      if (held.length > MOST_MESSAGES) return;
      this.#seen.steps.set(held.length, step);
      await this.#plan();
      this.messages.push({ role: "assistant", parts: step.parts, ...step.facts });
    });
  }

  addReply(blocks: ContentBlock[]): void {
    const step = this.#step;
    if (!step) return;
    for (const [id, call] of map.callsIn(blocks)) {
      step.calls.set(id, call);
      this.#seen.steps.set(id, step);
    }
    void this.#inTurn(() => step.parts.push(...map.partsOfReply(blocks)));
  }

  endStep(usage: Usage | null): void {
    const step = this.#step;
    if (!step) return;
    step.facts.endedMs = Date.now();
    if (usage) step.facts.usage = map.usageOf(usage);
    void this.#inTurn(() => {
      // Results can come before the usage. The new part makes the client send the step again.
      step.parts.push({ type: "text", text: "" });
      Object.assign(this.messages.at(-1) ?? {}, step.facts);
    });
  }

  /** No request follows the last step of a turn, so its usage is reported here. */
  endTurn(): Promise<unknown> {
    // The saving that a plan reports does not count that plan yet.
    return this.#inTurn(() => this.#plan().then(() => this.#plan()));
  }

  /** What to store in place of a result's text. Undefined: the text itself. */
  async viewOf(block: ContentBlock): Promise<string | undefined> {
    await this.idle;
    const callId = block.tool_use_id ?? "";
    const step = this.#step;
    const call = step?.calls.get(callId);
    if (!step || !call) return this.#restored.get(callId);
    const isPreview = textOf(block.content).startsWith(PREVIEW);
    const isCut = isPreview || block.is_error;
    const { remark, ...whole } = (isCut && this.wholeOutputs.get(callId)) || {};
    const note = remark ?? this.notes.get(callId) ?? "";
    const text = textOf(block.content) + note;
    this.wholeOutputs.delete(callId);
    this.notes.delete(callId);
    const result = { ...call, callId, text, isError: block.is_error };
    const mayFold = isPreview ? Boolean(whole.savedFile ?? whole.whole) : call.tool !== SCRIPT_TOOL;
    const view = mayFold
      ? (await this.conversation.fold({ ...result, ...whole }))?.view
      : undefined;
    // Pointers count calls, so even a result that must stay as it is joins the list.
    const cleared = view === undefined && (isPreview || !mayFold);
    const planned = await this.#inTurn(async () => {
      const index = step.parts.push({ ...result, type: "tool", text: view ?? text, cleared }) - 1;
      const views = cleared ? [] : await this.#plan();
      return views.find(
        ({ message, part }) => message === this.messages.length - 1 && part === index,
      );
    });
    return planned?.text ?? view ?? (note ? text : undefined);
  }

  /** What a compaction would replace, with the times that tell whether its cache is cold. */
  async history(): Promise<Message[]> {
    await this.idle;
    const messages = await this.#read(await this.source.request());
    for (const message of messages)
      message.parts = message.parts.filter((part) => !part.injected || !SENT_AGAIN.test(part.text));
    const lastStep = messages.filter(({ role }) => role === "assistant").at(-1);
    if (lastStep) lastStep.startedMs = this.warmedMs;
    if (messages.at(-1)?.role === "user") messages.at(-1)!.startedMs = Date.now();
    return messages;
  }

  /** If a view that the host has stored points at other results, the text that it stands for. */
  async withoutPointers(callId: string, view: string): Promise<string | undefined> {
    return (await this.conversation.ask("unpoint", { callId, view }))?.text;
  }

  /** The texts of the results in `rows` that have pointers, whose targets a compaction may take. */
  async textsToRestore(rows: Row[]): Promise<Map<string, string>> {
    const texts = new Map<string, string>();
    for (const { tool_use_id: id, text } of rows.flatMap(({ toolResults = [] }) => toolResults)) {
      const original = await this.withoutPointers(id, text);
      if (original !== undefined) texts.set(id, original);
    }
    return texts;
  }

  /** Prepares for a compaction. `restored` is from `textsToRestore`. */
  startAfresh(restored: Map<string, string>): void {
    this.#step = undefined;
    this.#seen.steps.clear();
    this.#restored = restored;
  }

  async #read(request: ApiMessage[]): Promise<Message[]> {
    if (request.length > MOST_MESSAGES) return [];
    const { ownTexts } = this.#seen;
    const unclear = request
      .flatMap(({ content }) => content)
      .filter(({ tool_use_id: id }) => id && !ownTexts.has(id))
      .filter(({ content }) => textOf(content).trimEnd().endsWith(map.REMINDER_END));
    if (unclear.length > 0) {
      const results = (await this.source.rows()).flatMap(({ toolResults = [] }) => toolResults);
      const texts = new Map(results.map(({ tool_use_id, text }) => [tool_use_id, text]));
      for (const { tool_use_id: id, content } of unclear)
        ownTexts.set(id!, texts.get(id!) ?? textOf(content));
    }
    return map.toMessages(request, this.#seen);
  }

  async #plan(): Promise<View[]> {
    if (this.messages.length === 0) return [];
    return (await this.conversation.plan(this.messages, { arrivalOnly: true })).views;
  }

  #inTurn<T>(work: () => T | Promise<T>): Promise<T | undefined> {
    const done = this.idle.then(() => this.conversation.client.guard(work));
    this.idle = done;
    return done;
  }
}
