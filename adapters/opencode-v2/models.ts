import { contextLimitOf } from "../opencode.js";
import type { Model } from "../protocol.js";
import type { Context, ModelInfo, ModelRef } from "./host.js";

const USUAL_WARMING_MS = 30 * 60_000;
const UNITS: [RegExp, number][] = [
  [/^(ms|millis?)$/, 1],
  [/^(s|seconds?)$/, 1000],
  [/^(m|minutes?)$/, 60_000],
  [/^(h|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
];

/** The host writes a cache's lifetime as "1h", and a span of warming as "30 minutes". */
function toMs(duration = ""): number | undefined {
  const [, count, unit = ""] = /^([\d.]+) *([a-z]+)$/.exec(duration) ?? [];
  const ms = UNITS.find(([name]) => name.test(unit))?.[1];
  return ms && Number(count) * ms;
}

function toModel(info: ModelInfo): Model {
  const cost = info.cost.find(({ tier }) => !tier);
  const { ttl, warming } = info.settings?.cache ?? {};
  const duration = typeof warming === "object" ? toMs(warming.duration) : undefined;
  return {
    id: info.modelID ?? info.id,
    provider: info.providerID,
    route: info.package,
    inputPrice: cost?.input,
    outputPrice: cost?.output,
    cacheReadPrice: cost?.cache.read,
    cacheWritePrice: cost?.cache.write,
    contextLimit: contextLimitOf(info.limit),
    cacheLifetimeMs: toMs(ttl),
    keepsWarmMs: warming ? (duration ?? USUAL_WARMING_MS) : undefined,
  };
}

/** What the host's list says of its models. The user's configuration can give one any id. */
export class Models {
  readonly #context: Context;
  readonly #known = new Map<string, Model>();
  readonly #sought = new Set<string>();

  constructor(context: Context) {
    this.#context = context;
  }

  /** Reads the list again for each model that is new, since providers can be added at any time. */
  async load({ providerID, id }: ModelRef): Promise<void> {
    if (this.#sought.has(`${providerID}/${id}`)) return;
    for (const info of (await this.#context.model.list()).data)
      this.#known.set(`${info.providerID}/${info.id}`, toModel(info));
    this.#sought.add(`${providerID}/${id}`);
  }

  find({ providerID, id }: ModelRef): Model {
    return this.#known.get(`${providerID}/${id}`) ?? { provider: providerID, id };
  }
}
