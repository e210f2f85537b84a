import type { Conversation } from "./conversation.js";
import { LastSent } from "./last-sent.js";
import { toWire } from "./messages.js";
import type { Message, Plan, SentRequest, View } from "./protocol.js";
import { matchLog } from "./sent-record.js";
import { againIfStopped } from "./supervisor.js";

/** An engine that is never done must not hold up the agent for good. Its work is kept. */
export const MOST_ROUNDS = 200;

interface Request {
  messages: Message[];
  /** The other members of the frame. */
  facts: object;
  /** The views that the host itself keeps, if it does. */
  logged?: View[];
}

/** Plans the requests of one conversation, and keeps what was sent when the engine cannot. */
export class Planner {
  readonly last: LastSent;
  /** Settles when no plan is under way. */
  idle: Promise<unknown> = Promise.resolve();
  lastRequest: Request | undefined;
  userRequest: string | undefined;
  /** The engine planned the last request, so it need only hear what has changed. */
  #inStep = false;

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
        this.#inStep = false;
        const sent = (await this.#lastSent(request)) ?? { replacements: [] };
        this.last.note(request.messages, 0, sent, false);
        await this.last.save();
        throw error;
      }
    };
    const planned = this.idle.then(() => this.conversation.client.guard(work));
    this.idle = planned.catch(() => undefined);
    return planned;
  }

  /** Undefined where the engine needs the whole history. */
  async #planChanges(request: Request): Promise<Plan | undefined> {
    // Each request gets one step in answer, so further steps may be another window's.
    const added = request.messages.slice(this.last.messages.length);
    const steps = added.filter(({ role }) => role === "assistant").length;
    if (steps > 1 && (await this.last.isOvertaken())) return undefined;
    const plan = await this.#ask(request, this.last.keptOf(request.messages));
    return plan.outOfSync ? undefined : plan;
  }

  /** A fork goes on from what its parent sent, which the ledger may not know. */
  async #lastSent({ messages, logged }: Request): Promise<SentRequest | undefined> {
    const { client, facts } = this.conversation;
    const matched = await this.last.recall(messages);
    if (logged) return matchLog(logged, messages, matched);
    return matched || !facts.parent
      ? matched
      : client.plannerOf(facts.parent).last.recall(messages);
  }

  /** An engine that died gets a second try, which a new one answers with `outOfSync` if need be. */
  #ask({ messages, facts }: Request, kept: number, lastSent?: SentRequest): Promise<Plan> {
    const { id: conversation, client } = this.conversation;
    const { engine } = client;
    const added = { kept, messages: messages.slice(kept).map(toWire) };
    const frame = { conversation, ...facts, ...added, lastSent, timeLimitMs: engine.timeLimitMs };
    return againIfStopped(async () => {
      let plan = await engine.call("plan", frame);
      for (let round = 1; plan.unfinished; round++) {
        if (round === MOST_ROUNDS) throw new Error("planning a conversation took too long");
        plan = await engine.call("resume", { conversation });
        // A new engine has not got the request.
        if (plan.outOfSync && kept === 0) plan = await engine.call("plan", frame);
      }
      if (plan.outOfSync && kept === 0) throw new Error("the engine has lost the conversation");
      this.#inStep = !plan.outOfSync;
      if (this.#inStep) this.last.note(messages, kept, plan);
      return plan;
    });
  }
}
