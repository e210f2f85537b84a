import type { Conversation } from "./conversation.js";
import { LastSent } from "./last-sent.js";
import { hasFewerBytes, toWire } from "./messages.js";
import { toJson, type Message, type Plan, type SentRequest, type View } from "./protocol.js";
import { matchLog } from "./sent-record.js";
import { againIfStopped } from "./supervisor.js";

/** An engine that is never done must not hold up the agent for good. Its work is kept. */
export const MOST_ROUNDS = 200;

interface Request {
  messages: Message[];
  /** The other members of the frame. */
  facts: { model?: object; skipped?: object };
  /** The views that the host itself keeps, if it does. */
  logged?: View[];
  lightCall?: string;
}

const NO_CHANGE: Plan = { replacements: [] };

const modelOf = ({ facts }: Request): string => toJson(facts.model ?? {});

/** Whether the engine has said that it will change nothing for a request that adds only `step`. */
function isLight(step: Message, { lightStep }: Plan, { lightCall }: Request): boolean {
  const { role, parts, startedMs = 0, endedMs = 0 } = step;
  if (!lightStep || role !== "assistant" || endedMs - startedMs >= lightStep.ms) return false;
  const results = parts.filter(({ type }) => type === "tool");
  const large = results.filter(({ text }) => !hasFewerBytes(text, lightStep.bytes));
  return results.length > 0 && large.every(({ callId }) => lightCall && callId === lightCall);
}

/** Plans the requests of one conversation, and keeps what was sent when the engine cannot. */
export class Planner {
  readonly last: LastSent;
  /** Settles when no plan is under way. */
  idle: Promise<unknown> = Promise.resolve();
  lastRequest: Request | undefined;
  userRequest: string | undefined;
  /** Set if the engine planned the last request, so that it need only hear what has changed. */
  #inStep: { plan: Plan; model: string } | undefined;
  /** The plan for a request that has not waited for it. */
  #trailing: Promise<unknown> | undefined;

  constructor(private readonly conversation: Conversation) {
    this.last = new LastSent(conversation);
  }

  /** Leaves what to send in `last`, and gives undefined where the engine gave no answer. */
  plan(request: Request): Promise<Plan | undefined> {
    this.lastRequest = request;
    const work = async (): Promise<Plan> => {
      try {
        const changes = this.#inStep && (await this.#planChanges(request));
        return changes || (await this.#ask(request, 0, await this.#lastSent(request)));
      } catch (error) {
        this.#inStep = undefined;
        const sent = (await this.#lastSent(request)) ?? NO_CHANGE;
        this.last.note(request.messages, 0, sent, false);
        await this.last.save();
        throw error;
      }
    };
    const planned = this.idle.then(() => this.conversation.client.guard(work));
    this.idle = planned.then(() => this.#trailing).catch(() => undefined);
    return planned;
  }

  /** Undefined where the engine needs the whole history. */
  async #planChanges(request: Request): Promise<Plan | undefined> {
    // Each request gets one step in answer, so any other number may be another window's doing.
    const added = request.messages.slice(this.last.messages.length);
    const steps = added.filter(({ role }) => role === "assistant").length;
    if (steps !== 1 && (await this.last.isOvertaken())) return undefined;
    const kept = this.last.keptOf(request.messages);
    const { plan: last, model } = this.#inStep!;
    const addsOne = added.length === 1 && kept === this.last.messages.length;
    if (addsOne && isLight(added[0]!, last, request) && model === modelOf(request)) {
      this.#trailing = this.conversation.client.guard(() => this.#tell(request, kept));
      return NO_CHANGE;
    }
    const plan = await this.#ask(request, kept);
    return plan.outOfSync ? undefined : plan;
  }

  /** The request goes out unchanged. If the engine then says anything else, it is out of step. */
  async #tell(request: Request, kept: number): Promise<void> {
    const { engine } = this.conversation.client;
    this.#inStep = undefined;
    const planned = engine.call("plan", this.#frameOf(request, kept));
    this.last.note(request.messages, kept, NO_CHANGE);
    try {
      const plan = await planned;
      if (plan.outOfSync || plan.replacements.length > 0) return;
      this.#inStep = { plan, model: modelOf(request) };
      engine.reporter.planned(plan);
    } finally {
      if (!this.#inStep) this.last.note(this.last.messages, kept + 1, NO_CHANGE, false);
    }
  }

  #frameOf({ messages, facts }: Request, kept: number): object {
    const conversation = this.conversation.id;
    return { conversation, ...facts, kept, messages: messages.slice(kept).map(toWire) };
  }

  /** A fork goes on from what its parent sent, which the ledger may not know. */
  async #lastSent({ messages, logged }: Request): Promise<SentRequest | undefined> {
    const { client, facts } = this.conversation;
    const matched = await this.last.recall(messages);
    if (logged) return matchLog(logged, messages, matched);
    if (matched || !facts.parent) return matched;
    const inherited = await client.plannerOf(facts.parent).last.recall(messages);
    this.last.isInherited = Boolean(inherited?.replacements[0] ?? inherited?.compaction);
    return inherited;
  }

  /** An engine that died gets a second try, which a new one answers with `outOfSync` if need be. */
  #ask(request: Request, kept: number, lastSent?: SentRequest): Promise<Plan> {
    const { id: conversation, client } = this.conversation;
    const { engine } = client;
    const frame = { ...this.#frameOf(request, kept), lastSent, timeLimitMs: engine.timeLimitMs };
    return againIfStopped(async () => {
      let plan = await engine.call("plan", frame);
      for (let round = 1; plan.unfinished; round++) {
        if (round === MOST_ROUNDS) throw new Error("planning a conversation took too long");
        plan = await engine.call("resume", { conversation });
        // A new engine has not got the request.
        if (plan.outOfSync && kept === 0) plan = await engine.call("plan", frame);
      }
      if (plan.outOfSync && kept === 0) throw new Error("the engine has lost the conversation");
      this.#inStep = plan.outOfSync ? undefined : { plan, model: modelOf(request) };
      if (this.#inStep) this.last.note(request.messages, kept, plan);
      return plan;
    });
  }
}
