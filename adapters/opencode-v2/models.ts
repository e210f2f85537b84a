import { termsOf } from "../opencode.js";
import type { Model } from "../protocol.js";
import type { Context, ModelInfo } from "./host.js";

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
    ...termsOf(cost, info.limit),
    cacheLifetimeMs: toMs(ttl),
    keepsWarmMs: warming ? (duration ?? USUAL_WARMING_MS) : undefined,
  };
}

export async function listModels({ model }: Context): Promise<[string, Model][]> {
  return (await model.list()).data.map((info) => [info.id, toModel(info)]);
}
