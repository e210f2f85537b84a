import type { Hooks, PluginInput } from "@opencode-ai/plugin";
import { contextLimitOf } from "../opencode.js";
import type { Model } from "../protocol.js";

type HostModel = Parameters<NonNullable<Hooks["chat.params"]>>[0]["model"];

/** How a message names a model. The user's configuration can give it any id. */
export interface ModelName {
  providerID: string;
  modelID: string;
}

function toModel({ id, api, cost, limit, providerID }: HostModel): Model {
  return {
    id: api?.id ?? id,
    provider: providerID,
    route: api?.npm,
    inputPrice: cost?.input,
    outputPrice: cost?.output,
    cacheReadPrice: cost?.cache?.read,
    cacheWritePrice: cost?.cache?.write,
    contextLimit: limit && contextLimitOf(limit),
  };
}

/** What the host has said of its models, in its list and with each request. */
export class Models {
  readonly #host: PluginInput["client"];
  /** By provider, and then by the host's id. */
  readonly #known = new Map<string, Map<string, Model>>();
  #listed: Promise<unknown> | undefined;

  constructor(host: PluginInput["client"]) {
    this.#host = host;
  }

  /** Fetches the host's list, once. Without it, a model has only its name until its first request. */
  load(): Promise<unknown> {
    return (this.#listed ??= this.#list().catch(() => undefined));
  }

  learn(hostModel: HostModel): Model {
    const model = toModel(hostModel);
    const models = this.#known.get(hostModel.providerID) ?? new Map<string, Model>();
    this.#known.set(hostModel.providerID, models.set(hostModel.id, model));
    return model;
  }

  find({ providerID, modelID }: ModelName): Model {
    return this.#known.get(providerID)?.get(modelID) ?? { provider: providerID, id: modelID };
  }

  async #list(): Promise<void> {
    const { data } = await this.#host.config.providers();
    for (const { models } of data?.providers ?? [])
      for (const model of Object.values(models)) this.learn(model);
  }
}
