import { Refusal } from "./child.js";
import { Conversation } from "./conversation.js";
import { Planner } from "./planner.js";
import { toJson, type Description, type Plan, type Setup } from "./protocol.js";
import { recall } from "./recall.js";
import { causeOf, Reporter, type Report } from "./reporter.js";
import type { Journal, Runtime } from "./runtime.js";
import type { Scorer } from "./scorer.js";
import { againIfStopped, Supervisor } from "./supervisor.js";

/**
 * What to go by, and how to keep that for the next start. Conversations may be under way, so an
 * engine that is missing or refuses its configuration changes neither the tools nor what was sent.
 */
async function startUp(engine: Supervisor): Promise<[Description?, (() => Promise<unknown>)?]> {
  const { setup, runtime } = engine;
  const name = `${setup.host} ${setup.worktree}`;
  const journal = runtime.files?.journal(runtime.files.descriptionFolder(), name);
  const [given, [remembered] = []] = await Promise.all([
    engine.describe(),
    journal?.readIfChanged<Description>(),
  ]);
  if (given?.invalid && given.unused && !remembered) throw new Refusal(given.invalid);

  if (given && !given.invalid) {
    if (!given.enabled || !(given.sent || setup.unsaved)) await journal?.remove();
    const lasting = { ...given, warnings: undefined, unused: undefined };
    const isNew = given.sent && toJson(lasting) !== toJson(remembered ?? {});
    return [given, async () => isNew && journal?.write(lasting)];
  }
  const known = Array.isArray(remembered?.tools) ? remembered : given;
  const sent = setup.unsaved ? undefined : known?.sent;
  return [known && { ...known, sent, invalid: given?.invalid }];
}

/** The engine as adapters use it, and what its conversations share. No method throws or rejects. */
export class Client {
  /** No output of these is ever folded on arrival. */
  readonly preservedTools = new Set<string>();
  readonly #conversations = new Map<string, Conversation>();
  /** Only of the conversations in use. Losing one costs a larger request. */
  readonly #planners = new Map<string, Planner>();
  /** Each with its parent, until the engine has heard of it. */
  readonly #unlinked = new Map<string, string>();
  /** Hosts do not wait for their event hooks, so `close` has to. */
  #errands: Promise<unknown> = Promise.resolve();
  #remembered: Promise<unknown> | undefined;

  private constructor(
    readonly engine: Supervisor,
    readonly description: Description,
    private readonly keepDescription?: () => Promise<unknown>,
  ) {}

  /**
   * Undefined where ctxfold is switched off, or has never had an engine. Invalid configuration is
   * reported. It is thrown too, unless conversations may be under way and `setup` lets them go on.
   */
  static async open(
    setup: Setup,
    report: Report,
    runtime: Runtime,
    scorer?: Scorer,
  ): Promise<Client | undefined> {
    if (runtime.variable("CTXFOLD_DISABLE") === "1") return undefined;
    const reporter = new Reporter(report);
    const frame = { replayIfInvalid: true, hasScorer: Boolean(scorer), ...setup };
    const engine = new Supervisor(frame, runtime, reporter, scorer);
    try {
      const [description, keepDescription] = await startUp(engine);
      if (!description?.enabled) return undefined;
      reporter.opened(description);
      return new Client(engine, description, keepDescription);
    } catch (error) {
      reporter.failed(error);
      throw new Error(`ctxfold: ${causeOf(error)}`, { cause: error });
    }
  }

  conversation(id: string): Conversation {
    if (!this.#conversations.has(id)) this.#conversations.set(id, new Conversation(id, this));
    return this.#conversations.get(id)!;
  }

  /** Lets a subagent or fork and its parent retrieve each other's originals. */
  link(conversation: string, parent: string): Promise<void> {
    const { transcript } = Object.assign(this.conversation(conversation).facts, { parent });
    this.#unlinked.set(conversation, parent);
    return this.#errand(async () => {
      await this.engine.call("link", { conversation, parent, transcript });
      this.#unlinked.delete(conversation);
    });
  }

  forget(conversation: string): Promise<void> {
    return this.#errand(async () => {
      const planner = this.plannerOf(conversation);
      await planner.idle;
      await planner.last.erase();
      this.#planners.delete(conversation);
      this.#conversations.delete(conversation);
      await this.engine.call("forget", { conversation });
    });
  }

  async close(): Promise<void> {
    await this.#errands;
    for (const planner of [...this.#planners.values()]) {
      await planner.idle;
      await planner.last.save();
    }
    await this.#remembered;
    await this.engine.close();
  }

  /** Runs part of a hook. Hosts do not fail open: a throw would lose a result or end the run. */
  async guard<T>(work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      this.engine.reporter.failed(error);
      return undefined;
    }
  }

  /**
   * Call it once a conversation relies on the tools, whose definitions are then kept for a start
   * without an engine. A `plan` shows that there is one now.
   */
  async planned(plan?: Plan): Promise<void> {
    this.#remembered ??= this.keepDescription?.();
    if (!plan) return;
    this.engine.reporter.planned(plan);
    for (const [conversation, parent] of [...this.#unlinked]) await this.link(conversation, parent);
  }

  /** Where to keep a conversation's last request, if anywhere. */
  journalOf(conversation: string): Journal | undefined {
    const { sent } = this.description;
    return sent && this.engine.runtime.files?.journal(sent.folder, conversation);
  }

  plannerOf(id: string): Planner {
    return recall(this.#planners, id, () => new Planner(this.conversation(id)));
  }

  #errand(work: () => Promise<void>): Promise<void> {
    const done = this.#errands.then(() => this.guard(() => againIfStopped(work)));
    return (this.#errands = done);
  }
}
