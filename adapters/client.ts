import { Refusal } from "./child.js";
import { Conversations, type Conversation } from "./conversations.js";
import { Mirror, type Views } from "./mirror.js";
import {
  MOST_BYTES_PER_UNIT,
  toJson,
  type Call,
  type Description,
  type Folded,
  type Message,
  type Model,
  type PlanOptions,
  type Setup,
  type ToolOutput,
} from "./protocol.js";
import type { Runtime } from "./runtime.js";
import { Supervisor } from "./supervisor.js";

/** Shows a message to the user, in the host's own way: "info" in its log, "notice" as a quiet line. */
export type Report = (level: "info" | "notice" | "warn", message: string) => void;

const REQUEST_CHARS = 2000;
const LARGEST_OUTPUT = 64 * 1024 * 1024;

/**
 * The engine as adapters use it. No method throws or rejects: after a failure the host's output
 * stands, and the cause is reported once.
 */
export class Client {
  readonly description: Description;
  readonly #supervisor: Supervisor;
  readonly #report: Report;
  readonly #reported = new Set<string>();
  readonly #preservedTools = new Set<string>();
  readonly #conversations = new Conversations();
  /** Hosts do not wait for their event hooks, so `close` has to. */
  #errands: Promise<unknown> = Promise.resolve();

  private constructor(supervisor: Supervisor, description: Description, report: Report) {
    this.#supervisor = supervisor;
    this.description = description;
    this.#report = report;
    supervisor.onFault = (fault) => this.#warnOnce(failOpenMessage(fault));
  }

  /**
   * Undefined where ctxfold is switched off or has no engine. Invalid configuration is reported
   * and thrown.
   */
  static async open(setup: Setup, report: Report, runtime: Runtime): Promise<Client | undefined> {
    if (runtime.variable("CTXFOLD_DISABLE") === "1") return undefined;
    const supervisor = new Supervisor(setup, runtime);
    try {
      const description = await supervisor.describe();
      return description.enabled ? new Client(supervisor, description, report) : undefined;
    } catch (error) {
      report("warn", failOpenMessage(error));
      if (error instanceof Refusal) throw new Error(`ctxfold: ${error.message}`, { cause: error });
      return undefined;
    }
  }

  /** The user's latest words, which say what in an output is relevant. */
  setUserRequest(conversation: string, text: string): void {
    this.#conversations.get(conversation).userRequest = text.slice(0, REQUEST_CHARS);
  }

  /** Nothing is changed for a provider that the options exclude. */
  setModel(conversation: string, model: Model): void {
    const state = this.#conversations.get(conversation);
    state.model = model;
    state.excluded = this.description.excludeProviders.includes(model.provider ?? "");
  }

  /** Whether the result of this call must reach the model as it is. */
  async keepsExact(conversation: string, { tool, arguments: args }: Call): Promise<boolean> {
    if (this.#preservedTools.has(tool)) return true;
    // The engine looks at the size only after it has found no reason to protect the result.
    const request = { conversation, tool, arguments: toJson(args ?? {}), text: "" };
    const reply = await this.guard(() => this.#supervisor.call("fold", request));
    return reply?.reason !== "too_small";
  }

  /**
   * Undefined, or a result without a view, means: leave the output as it is. A script's output is
   * protected like any of the `innerCalls` that it made.
   */
  async fold(output: ToolOutput, innerCalls: Call[] = []): Promise<Folded | undefined> {
    const state = this.#conversations.get(output.conversation);
    if (state.excluded) return undefined;
    if (this.#preservedTools.has(output.tool)) return state.skip("preserved");
    if (this.#isSmall(output)) return state.skip("too_small");
    for (const call of innerCalls)
      if (await this.keepsExact(output.conversation, call)) return undefined;
    return this.guard(async () => {
      if ((output.whole ?? output.text).length > LARGEST_OUTPUT)
        throw new Error("an output is larger than the limit of 64 MiB");
      const request = {
        ...output,
        arguments: toJson(output.arguments ?? {}),
        userRequest: state.userRequest,
      };
      const folded = await this.#supervisor.call("fold", request);
      if (folded.always) this.#preservedTools.add(output.tool);
      return folded;
    });
  }

  /** What to send in place of the parts of `messages`, the whole history of the next request. */
  plan(conversation: string, messages: Message[], options?: PlanOptions): Promise<Views> {
    return this.tryPlan(conversation, messages, options).then((planned) => planned ?? []);
  }

  /** Like `plan`, but undefined where the engine gave no answer. */
  tryPlan(
    conversation: string,
    messages: Message[],
    options?: PlanOptions,
  ): Promise<Views | undefined> {
    const state = this.#conversations.get(conversation);
    if (state.excluded) return Promise.resolve(undefined);
    const views = state.planning.then(() =>
      this.guard(() => this.#plan(conversation, state, messages, options)),
    );
    state.planning = views;
    return views;
  }

  async callTool(conversation: string, name: string, args: unknown): Promise<string> {
    try {
      const request = {
        conversation,
        name,
        arguments: toJson(args ?? {}),
        skipped: this.#conversations.get(conversation).takeSkipped(),
      };
      return (await this.#again(() => this.#supervisor.call("tool", request))).text;
    } catch (error) {
      return `${name} is not available: ${causeOf(error)}. Do not retry; rerun the tool whose output you need.`;
    }
  }

  /** Lets a subagent or fork and its parent retrieve each other's originals. */
  link(conversation: string, parent: string): Promise<unknown> {
    return this.#errand(() => this.#supervisor.call("link", { conversation, parent }));
  }

  forget(conversation: string): Promise<unknown> {
    return this.#errand(async () => {
      await this.#conversations.drop(conversation);
      await this.#supervisor.call("forget", { conversation });
    });
  }

  async close(): Promise<void> {
    await this.#errands;
    await this.#conversations.dropAll();
    await this.#supervisor.close();
  }

  /** Runs part of a hook. Hosts do not fail open: a throw would lose a result or end the run. */
  async guard<T>(work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      this.#warnOnce(failOpenMessage(error));
      return undefined;
    }
  }

  #errand(work: () => Promise<unknown>): Promise<unknown> {
    return (this.#errands = this.#errands.then(() => this.guard(() => this.#again(work))));
  }

  async #plan(
    conversation: string,
    state: Conversation,
    messages: Message[],
    options?: PlanOptions,
  ): Promise<Views> {
    const mirror = state.mirror;
    state.mirror = new Mirror(); // stays if the call fails, so that the next one sends everything
    const changes = mirror.changesTo(messages);
    const request = {
      conversation,
      ...options,
      model: state.model,
      skipped: state.takeSkipped(),
      ...changes,
    };
    const plan = await this.#again(() => this.#supervisor.call("plan", request));
    if (plan.outOfSync && changes.kept > 0)
      return this.#plan(conversation, state, messages, options);
    if (plan.warning) this.#warnOnce(failOpenMessage(plan.warning));
    if (plan.log) this.#report("info", plan.log);
    if (plan.notice) this.#report("notice", plan.notice);
    state.mirror = mirror;
    return mirror.update(messages, changes.kept, plan.replacements);
  }

  /** A second try where the engine died, for calls whose failure would cost the cache or a turn. */
  async #again<T>(call: () => Promise<T>): Promise<T> {
    try {
      return await call();
    } catch (error) {
      if (!causeOf(error).startsWith("the engine stopped")) throw error;
      return call();
    }
  }

  #isSmall({ text, savedFile, whole }: ToolOutput): boolean {
    const { fewestBytes } = this.description;
    if (savedFile || whole || text.length >= fewestBytes) return false;
    return (
      text.length * MOST_BYTES_PER_UNIT < fewestBytes ||
      new TextEncoder().encode(text).length < fewestBytes
    );
  }

  #warnOnce(message: string): void {
    if (this.#reported.has(message)) return;
    this.#reported.add(message);
    this.#report("warn", message);
  }
}

export function causeOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function failOpenMessage(error: unknown): string {
  return `ctxfold: ${causeOf(error)}. Tool output passes through unchanged while this lasts.`;
}
