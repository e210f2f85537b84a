import type { Client } from "../client.js";
import { Models } from "../opencode.js";
import { RETRIEVE, type Message } from "../protocol.js";
import type { ProxyPlanner } from "../proxy/planner.js";
import { recall } from "../recall.js";
import { History } from "./history.js";
import type { Context, Request, StoredMessage } from "./host.js";
import { listModels } from "./models.js";

/** Reads each request, with what the hook's event leaves out: prices, times, title and lineage. */
export class Requests {
  readonly #models = new Models(() => listModels(this.context));
  readonly #linked = new Map<string, Promise<unknown>>();
  /** What a summary is being written of. The host may do that ahead of time, and never use it. */
  readonly #summarised = new Map<string, Message[]>();
  readonly #waysBack = new Map<string, Promise<string | undefined>>();

  constructor(
    readonly context: Context,
    readonly client: Client,
  ) {}

  /** The request may be for a summary. */
  async plan(request: Request, summarises: boolean): Promise<void> {
    const { sessionID, tools } = request;
    const conversation = this.client.conversation(sessionID);
    if (tools) conversation.facts.cannotRetrieve = !(RETRIEVE in tools);
    const [history] = await Promise.all([
      this.#read(request),
      recall(this.#linked, sessionID, () => this.client.guard(() => this.#link(sessionID))),
    ]);
    const { messages } = history;
    if (summarises) {
      this.#summarised.delete(sessionID);
      recall(this.#summarised, sessionID, () => messages);
    }
    // A record could not hold a checkpoint that the provider has encrypted.
    const isOpaque = request.messages.some(({ content }) =>
      content.some(({ type }) => type === "compaction"),
    );
    const compaction = isOpaque ? undefined : "eachRequest";
    const planned = await conversation.plan(messages, { compaction });
    request.messages = history.apply(planned) ?? request.messages;
  }

  async planBy(proxy: ProxyPlanner, request: Request): Promise<void> {
    const { sessionID, model } = request;
    if (this.client.description.excludeProviders.includes(model.providerID)) return;
    const history = await this.#read(request);
    history.apply(
      await proxy.plan(this.client.conversation(sessionID), model.id, history.messages),
    );
  }

  /** Makes the way back for a new summary. A look-up that fails must not fail the plan. */
  async readStored(sessionID: string): Promise<[StoredMessage[]?, string?]> {
    const stored = await this.client.guard(() => this.context.session.context({ sessionID }));
    return [stored, await this.client.guard(() => this.#wayBack(sessionID, stored))];
  }

  /** Tells the client the model, and adds the way back to a summary. */
  async #read({ sessionID, model: { providerID, id }, messages }: Request): Promise<History> {
    const [[stored, text]] = await Promise.all([
      this.readStored(sessionID),
      this.client.guard(() => this.#models.load(providerID, id)),
    ]);
    this.client.conversation(sessionID).facts.model = this.#models.find(providerID, id);
    const [summary] = messages;
    if (text && summary)
      messages[0] = { ...summary, content: [...summary.content, { type: "text", text }] };
    return new History(messages, stored, this.#models);
  }

  /**
   * What each request adds to the summary that it begins with. The host lets nobody change that, so
   * the text is kept in the session's metadata, which is forked and deleted with the session.
   */
  async #wayBack(sessionID: string, [first]: StoredMessage[] = []): Promise<string | undefined> {
    if (first?.type !== "compaction" || first.summary === undefined) return undefined;
    const { session } = this.context;
    const key = `ctxfold.wayBack.${first.time.created}`;
    return recall(this.#waysBack, `${sessionID} ${key}`, async () => {
      const { metadata } = await session.get({ sessionID });
      const messages = this.#summarised.get(sessionID);
      if (metadata?.[key] || !messages) return metadata?.[key];
      this.#summarised.delete(sessionID);
      const text = await this.client.conversation(sessionID).wayBack(messages);
      if (text) await session.update({ sessionID, metadata: { ...metadata, [key]: text } });
      return text;
    });
  }

  /** Not done on "session.created", which comes before the plugin is loaded for a fork. */
  async #link(sessionID: string): Promise<void> {
    const { parentID, fork, title } = await this.context.session.get({ sessionID });
    this.client.conversation(sessionID).facts.title = title;
    const parent = parentID ?? fork?.sessionID;
    if (parent) await this.client.link(sessionID, parent);
  }
}
