import type { Hooks, PluginInput } from "@opencode-ai/plugin";
import { contextLimitOf } from "../opencode.js";
import type { Model } from "../protocol.js";

type HostModel = Parameters<NonNullable<Hooks["chat.params"]>>[0]["model"];

export function toModel({ cost, limit, providerID }: HostModel): Model {
  return {
    inputPrice: cost?.input,
    outputPrice: cost?.output,
    cacheReadPrice: cost?.cache?.read,
    cacheWritePrice: cost?.cache?.write,
    contextLimit: limit && contextLimitOf(limit),
    provider: providerID,
  };
}

/** The host's list of models, fetched once. */
export class Models {
  readonly #host: PluginInput["client"];
  #listed: Promise<HostModel[]> | undefined;

  constructor(host: PluginInput["client"]) {
    this.#host = host;
  }

  /** Of a model that is not listed, only the provider is known until its first request. */
  async find({ providerID, modelID }: { providerID: string; modelID: string }): Promise<Model> {
    const listed = await (this.#listed ??= this.#list().catch(() => []));
    const model = listed.find((other) => other.providerID === providerID && other.id === modelID);
    return model ? toModel(model) : { provider: providerID };
  }

  async #list(): Promise<HostModel[]> {
    const { data } = await this.#host.config.providers();
    return data?.providers.flatMap(({ models }) => Object.values(models)) ?? [];
  }
}
