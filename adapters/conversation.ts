import type { Client } from "./client.js";
import type { Planned } from "./last-sent.js";
import { hasFewerBytes, toWire } from "./messages.js";
import {
  callToWire,
  toJson,
  type Call,
  type Description,
  type Facts,
  type Folded,
  type Message,
  type Output,
  type PlanOptions,
  type Replies,
  type View,
} from "./protocol.js";
import { recall } from "./recall.js";
import { causeOf } from "./reporter.js";
import { againIfStopped } from "./supervisor.js";

const REQUEST_CHARS = 2000;
const LARGEST_OUTPUT = 64 * 1024 * 1024;

function isTooSmallToFold(output: Output, { fewestBytes }: Description): boolean {
  const { text, savedFile, savedParts, whole } = output;
  return !(savedFile || savedParts || whole) && hasFewerBytes(text, fewestBytes);
}

/** Whether any text in a call's arguments could hold a gap or a marker line. */
function mayHoldMark(value: unknown, description: Description): boolean {
  if (typeof value === "string")
    return description.markOpenings.some((text) => value.includes(text));
  if (typeof value !== "object" || value === null) return false;
  return Object.values(value).some((member) => mayHoldMark(member, description));
}

/**
 * No method throws or rejects. After a failure, new output stands as the host gave it, what was sent
 * goes out as last sent, and the cause is reported once.
 */
export class Conversation {
  readonly facts: Facts;
  /** The calls that each running script has made. Only the script's own result is folded. */
  readonly scripts = new Map<string, Call[]>();
  /** Outputs that passed without a call to the engine, by reason. */
  #skipped: Record<string, number> | undefined;
  #lightCall: string | undefined;

  constructor(
    readonly id: string,
    readonly client: Client,
  ) {
    this.facts = { transcript: client.engine.setup.transcript };
  }

  /** The user's latest words, which say what in an output is relevant. */
  setUserRequest(text: string): void {
    this.client.plannerOf(this.id).userRequest = text.slice(0, REQUEST_CHARS);
  }

  /** The list to add to. Asking for it starts the script. */
  callsOf(script: string): Call[] {
    return recall(this.scripts, script, () => []);
  }

  /** Undefined for a call that was no script. */
  endScript(script: string): Call[] | undefined {
    const calls = this.scripts.get(script);
    this.scripts.delete(script);
    return calls;
  }

  /** Undefined where the engine gave no answer. */
  ask<Op extends keyof Replies>(op: Op, request: object = {}): Promise<Replies[Op] | undefined> {
    return this.client.guard(() => this.#call(op, request));
  }

  /**
   * Undefined, or a result without a view, means: leave the output as it is. A script's output is
   * protected like any of the `innerCalls` that it made.
   */
  async fold(output: Output, innerCalls?: Call[]): Promise<Folded | undefined> {
    const { client, facts } = this;
    if (client.preservedTools.has(output.tool)) return this.#skip("preserved");
    if (isTooSmallToFold(output, client.description)) return this.#skip("too_small");
    return client.guard(async () => {
      if ((output.whole ?? output.text).length > LARGEST_OUTPUT)
        throw new Error("an output is larger than the limit of 64 MiB");
      const folded = await client.engine.call("fold", {
        ...output,
        ...callToWire(output),
        conversation: this.id,
        innerCalls: innerCalls?.map(callToWire),
        userRequest: client.plannerOf(this.id).userRequest,
        provider: facts.model?.provider,
        transcript: facts.transcript,
        cannotRetrieve: facts.cannotRetrieve,
      });
      if (folded.always) client.preservedTools.add(output.tool);
      if (folded.isLight) this.#lightCall = output.callId;
      return folded;
    });
  }

  /**
   * What to change in `messages`, the whole history of the next request. A host that keeps the
   * views itself gives them as `logged`.
   */
  async plan(messages: Message[], options: PlanOptions = {}, logged?: View[]): Promise<Planned> {
    const { client, facts } = this;
    const planner = client.plannerOf(this.id);
    const known = { ...facts, ...options, skipped: this.#takeSkipped() };
    const request = { messages: [...messages], facts: known, logged, lightCall: this.#lightCall };
    this.#lightCall = undefined;
    const plan = await planner.plan(request);
    const planned = planner.last.planned();
    // A wish to compact lasts until a turn begins, whether or not there is anything to fold then.
    const last = messages.at(-1);
    const beginsTurn = last?.role === "user" || last?.parts.every(({ type }) => type !== "tool");
    if (options.compaction && (beginsTurn || plan?.tokensBefore)) facts.compactNow = false;
    await client.planned(plan);
    return planned;
  }

  /**
   * For a host that stores a record, as a turn is about to begin. It is no plan, so `messages` need
   * not be a request's. The `notice` is for the user, once the host has taken the record.
   */
  async proposeCompaction(messages: Message[], options?: { keepsReasoning: boolean }) {
    const facts = { ...this.facts, ...options, compaction: "stored", compactionOnly: true };
    this.facts.compactNow = false;
    const plan = await this.ask("plan", { ...facts, messages: messages.map(toWire) });
    if (plan?.warning) this.client.engine.reporter.failed(plan.warning);
    return plan?.compaction && { ...plan.compaction, notice: plan.notice ?? "" };
  }

  /**
   * For a host that is about to replace `messages` with its own summary. Stores them, and gives the
   * text to add to the summary: their hash, and the user's own words.
   */
  async wayBack(messages: Message[]): Promise<string | undefined> {
    const reply = await this.ask("wayBack", { ...this.facts, messages: messages.map(toWire) });
    return reply?.text || undefined;
  }

  /** Why the call must not run, for the model: it would write a gap or a marker into a file. */
  checkCall(call: Call): Promise<string | undefined> {
    return this.client.guard(async () => {
      if (!mayHoldMark(call.arguments, this.client.description)) return undefined;
      return (await this.#callWithHistory("check", callToWire(call))).refusal;
    });
  }

  async callTool(name: string, args: unknown): Promise<string> {
    try {
      const request = { name, arguments: toJson(args ?? {}), skipped: this.#takeSkipped() };
      return (await this.#callWithHistory("tool", request)).text;
    } catch (error) {
      return `${name} is not available: ${causeOf(error)}. Do not retry; rerun the tool whose output you need.`;
    }
  }

  #call<Op extends keyof Replies>(op: Op, request: object): Promise<Replies[Op]> {
    return againIfStopped(() => this.client.engine.call(op, { conversation: this.id, ...request }));
  }

  /** For a call that the engine answers from the conversation, which a restart makes it forget. */
  async #callWithHistory<Op extends "check" | "tool">(op: Op, frame: object): Promise<Replies[Op]> {
    const planner = this.client.plannerOf(this.id);
    const last = planner.lastRequest;
    const reply = await this.#call(op, { ...frame, needsHistory: last !== undefined });
    if (!reply.outOfSync || !last) return reply;
    await planner.plan({ ...last, facts: { ...last.facts, skipped: undefined } });
    return this.#call(op, frame);
  }

  #skip(reason: string): undefined {
    const skipped = (this.#skipped ??= {});
    skipped[reason] = (skipped[reason] ?? 0) + 1;
  }

  #takeSkipped(): object | undefined {
    const skipped = this.#skipped;
    this.#skipped = undefined;
    return skipped;
  }
}
