import type { Client } from "../client.js";
import { recall } from "../recall.js";
import { contextLimitOf } from "../opencode.js";
import type { Model } from "../protocol.js";
import { History } from "./history.js";
import type { Context, ModelRef, Request } from "./host.js";

/** Plans each request, with what the hook's event leaves out: prices, times and lineage. */
export class Requests {
  readonly #context: Context;
  readonly #client: Client;
  readonly #models = new Map<string, Promise<Model | undefined>>();
  readonly #linked = new Map<string, Promise<unknown>>();

  constructor(context: Context, client: Client) {
    this.#context = context;
    this.#client = client;
  }

  /** A look-up that fails must not fail the plan, which replays what was sent before. */
  async plan({ sessionID, model, messages }: Request): Promise<void> {
    const client = this.#client;
    const [stored, facts] = await Promise.all([
      client.guard(() => this.#context.session.context({ sessionID })),
      recall(this.#models, `${model.providerID}/${model.id}`, () =>
        client.guard(() => this.#describe(model)),
      ),
      recall(this.#linked, sessionID, () => client.guard(() => this.#link(sessionID))),
    ]);
    client.setModel(sessionID, { ...facts, provider: model.providerID });
    const history = new History(messages, stored);
    history.apply(await client.plan(sessionID, history.messages));
  }

  async #describe({ id, providerID }: ModelRef): Promise<Model> {
    const { data } = await this.#context.model.list();
    const model = data.find((other) => other.id === id && other.providerID === providerID);
    const cost = model?.cost.find(({ tier }) => !tier);
    return {
      inputPrice: cost?.input,
      outputPrice: cost?.output,
      cacheReadPrice: cost?.cache.read,
      cacheWritePrice: cost?.cache.write,
      contextLimit: model && contextLimitOf(model.limit),
    };
  }

  /** Not done on "session.created", which comes before the plugin is loaded for a fork. */
  async #link(sessionID: string): Promise<void> {
    const { parentID, fork } = await this.#context.session.get({ sessionID });
    const parent = parentID ?? fork?.sessionID;
    if (parent) await this.#client.link(sessionID, parent);
  }
}
