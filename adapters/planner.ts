import type { LastSent } from "./last-sent.js";
import { toWire } from "./messages.js";
import type { Message, Plan, SentRequest, View } from "./protocol.js";
import { matchLog } from "./sent-record.js";
import { againIfStopped, type Supervisor } from "./supervisor.js";

/** An engine that is never done must not hold up the agent for good. Its work is kept. */
export const MOST_ROUNDS = 200;

interface Request {
  messages: Message[];
  /** The other members of the frame. */
  facts: { conversation: string; skipped?: object };
  /** The views that the host itself keeps, if it does. */
  logged?: View[];
  /** The conversation that this one may be a fork of. */
  parent: () => LastSent | undefined;
}

/** Plans the requests of one conversation, and keeps what was sent when the engine cannot. */
export class Planner {
  /** Settles when no plan is under way. */
  idle: Promise<unknown> = Promise.resolve();
  lastRequest: Request | undefined;
  /** The engine planned the last request, so it need only hear what has changed. */
  #inStep = false;

  constructor(
    private readonly engine: Supervisor,
    readonly last: LastSent,
  ) {}

  /** Leaves what to send in `last`, even where it rejects. */
  plan(request: Request): Promise<Plan> {
    this.lastRequest = request;
    const planned = this.idle.then(async () => {
      try {
        return (
          (this.#inStep && (await this.#planChanges(request))) || (await this.#planAll(request))
        );
      } catch (error) {
        this.#inStep = false;
        await this.#repeatLast(request);
        throw error;
      }
    });
    this.idle = planned.catch(() => undefined);
    return planned;
  }

  /** Undefined where the engine needs the whole history. */
  async #planChanges(request: Request): Promise<Plan | undefined> {
    const { messages } = request;
    // Each request gets one step in answer, so further steps may be another window's.
    const steps = messages
      .slice(this.last.messages.length)
      .filter(({ role }) => role === "assistant");
    if (steps.length > 1 && (await this.last.isOvertaken())) return undefined;
    const kept = this.last.keptOf(messages);
    const plan = await this.#ask(request, kept);
    if (plan.outOfSync) return undefined;
    this.last.note(messages, kept, plan);
    return plan;
  }

  async #planAll(request: Request): Promise<Plan> {
    const plan = await this.#ask(request, 0, await this.#lastSent(request));
    this.last.note(request.messages, 0, plan);
    this.#inStep = true;
    return plan;
  }

  async #repeatLast(request: Request): Promise<void> {
    const sent = await this.#lastSent(request);
    this.last.note(request.messages, 0, sent ?? { replacements: [] }, false);
    await this.last.save();
  }

  /** A fork goes on from what its parent sent, which the ledger may not know. */
  async #lastSent({ messages, logged, parent }: Request): Promise<SentRequest | undefined> {
    const matched = await this.last.recall(messages);
    if (logged) return matchLog(logged, messages, matched);
    return matched ?? parent()?.recall(messages);
  }

  /** An engine that died gets a second try, which a new one answers with `outOfSync` if need be. */
  #ask({ messages, facts }: Request, kept: number, lastSent?: SentRequest): Promise<Plan> {
    const { engine } = this;
    const { timeLimitMs } = engine;
    const frame = {
      ...facts,
      kept,
      messages: messages.slice(kept).map(toWire),
      lastSent,
      timeLimitMs,
    };
    return againIfStopped(async () => {
      let plan = await engine.call("plan", frame);
      for (let round = 1; plan.unfinished; round++) {
        if (round === MOST_ROUNDS) throw new Error("planning a conversation took too long");
        plan = await engine.call("resume", { conversation: facts.conversation });
        // A new engine has not got the request.
        if (plan.outOfSync && kept === 0) plan = await engine.call("plan", frame);
      }
      return plan;
    });
  }
}
