// What a request held, in a form that outlasts the host and can be matched with a later history.
import type { LastSent } from "./last-sent.js";
import { snapshot } from "./messages.js";
import type { Compaction, Message, Part, Place, SentRequest, View } from "./protocol.js";

/** Digests stand for a result, so that a record holds only what went out in its place. */
interface Fingerprint {
  /** Of its call id and text. Some providers reuse call ids. */
  key: string;
  /** Of all else that a pointer to it relies on. */
  state: string;
}

export interface SentRecord {
  format?: number;
  results: (Fingerprint & { view?: Omit<View, keyof Place> })[];
  /** How many messages followed the last one with a result. */
  trailing: number;
  /** `basis` is a digest of the messages that it was made from. */
  compaction?: Compaction & { basis: string };
  /** The last request before a compaction, ours or the host's, which a rewind can undo. */
  former?: SentRecord;
}

export const FORMAT = 1;

const fingerprints = new WeakMap<Part, Fingerprint>();

export const placeOf = ({ message, part }: Place): string => `${message} ${part}`;

/** The length and two 32-bit hashes of the FNV kind. Some hosts offer plugins no digest. */
function digest(text: string): string {
  let a = 0x811c9dc5 | 0; // as a signed integer, the loop needs no floating point
  let b = 0x1234567;
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i);
    a = Math.imul(a ^ unit, 0x01000193);
    b = Math.imul(b ^ unit, 0x5bd1e995) ^ (b >>> 15);
  }
  return [text.length, a >>> 0, b >>> 0].map((number) => number.toString(36)).join(".");
}

/** Only for the parts of a snapshot, which never change. */
function fingerprintOf(part: Part): Fingerprint {
  let fingerprint = fingerprints.get(part);
  if (!fingerprint) {
    fingerprint = {
      key: `${part.callId} ${digest(part.text)}`,
      state: digest(JSON.stringify([Boolean(part.cleared), part.arguments])),
    };
    fingerprints.set(part, fingerprint);
  }
  return fingerprint;
}

export function resultsOf(messages: Message[]): (Place & { result: Part })[] {
  const results = [];
  for (const [message, { parts }] of messages.entries())
    for (const [part, result] of parts.entries())
      if (result.type === "tool") results.push({ result, message, part });
  return results;
}

/** Hosts change what they inject from one request to the next, so that is left out. */
function basisOf(snapshots: Message[], { reasoningFrom }: Compaction): string {
  const keyOf = (part: Part): string =>
    part.injected || part.type === "reasoning" || part.text === "" ? "" : fingerprintOf(part).key;
  return digest(
    snapshots
      .slice(0, reasoningFrom)
      .map(({ parts }) => parts.map(keyOf).join(""))
      .join("\n"),
  );
}

/** The lines of a file, as docs/store-format.md describes it. A damaged one is as good as none. */
export function readRecord(entries: SentRecord[]): SentRecord | undefined {
  const isResult = (result?: SentRecord["results"][number]): boolean =>
    typeof result?.key === "string" && typeof (result.view?.text ?? "") === "string";
  const isEntry = (entry?: SentRecord): boolean =>
    Number.isInteger(entry?.trailing) &&
    Array.isArray(entry?.results) &&
    entry.results.every(isResult);
  if (entries[0]?.format !== FORMAT || !entries.every(isEntry)) return undefined;
  const { compaction, former } = entries[0];
  if (compaction && typeof compaction.record !== "string") return undefined;
  return {
    results: entries.flatMap(({ results }) => results),
    trailing: entries.at(-1)!.trailing,
    compaction,
    former: former && readRecord([{ ...former, format: FORMAT }]),
  };
}

export function recordOf(last: LastSent, skipped = 0): SentRecord {
  const { messages, views, compaction: cut, former } = last;
  const results = resultsOf(messages);
  return {
    results: results.slice(skipped).map((each) => {
      const view = views.get(placeOf(each));
      const { text = "", receipt, hasPointers } = view ?? {};
      return { ...fingerprintOf(each.result), view: view && { text, receipt, hasPointers } };
    }),
    trailing: messages.length - 1 - (results.at(-1)?.message ?? -1),
    ...(skipped === 0 && { compaction: cut && { ...cut, basis: basisOf(messages, cut) }, former }),
  };
}

/** The `former` of the request that follows `last`. */
export function formerOf({ former, ...last }: SentRecord, next: Message[], cut?: Compaction) {
  const first = resultsOf(next)[0]?.result;
  const start = last.compaction?.record ?? last.results[0]?.key;
  const nextStart = cut?.record ?? (first && fingerprintOf({ ...first }).key);
  return start === undefined || start === nextStart ? former : last;
}

/**
 * The recorded request in terms of the present history, or undefined if they share nothing. The
 * host may have dropped, cleared or changed results since. Pointers after the first of those may
 * lead nowhere, so they give way to the host's text; the provider's cache ends there anyway.
 */
export function match(record: SentRecord, messages: Message[]): SentRequest | undefined {
  const snapshots = messages.map(snapshot);
  const { compaction } = record;
  if (compaction && compaction.basis !== basisOf(snapshots, compaction)) return undefined;
  const places = new Map<string, number[]>();
  record.results.forEach(({ key }, place) => {
    if (!places.get(key)?.push(place)) places.set(key, [place]);
  });
  const sent: SentRequest = { messages: 0, replacements: [], compaction };
  let next = 0;
  let intact = true;
  for (const { result, message, part } of resultsOf(snapshots)) {
    if (next === record.results.length) break;
    const { key, state } = fingerprintOf(result);
    const place = places.get(key)?.find((other) => other >= next);
    // The host has undone a compaction, so this request lacked the results before this one.
    if (place === 0 && !intact) return undefined;
    const isFolded = message < (compaction?.firstKept ?? 0);
    intact &&= isFolded || (place === next && record.results[next]!.state === state);
    if (place === undefined) continue;
    next = place + 1;
    sent.messages = message + 1;
    const { view } = record.results[place]!;
    if (view && !result.cleared && (intact || !view.hasPointers))
      sent.replacements.push({ message, part, ...view });
  }
  if (next === record.results.length)
    sent.messages = Math.min(sent.messages + record.trailing, messages.length);
  sent.messages = Math.max(sent.messages, compaction?.reasoningFrom ?? 0);
  return next > 0 || compaction ? sent : undefined;
}

/** For a host that keeps the views itself. Its texts are the truth, and `matched` has receipts. */
export function matchLog(logged: View[], messages: Message[], matched?: SentRequest): SentRequest {
  const known = new Map(matched?.replacements.map((each) => [placeOf(each), each]));
  const replacements = logged.map((view) => {
    const same = known.get(placeOf(view));
    return same?.text === view.text ? same : view;
  });
  // The latest step answered a request with all the messages before it.
  const answered = messages.map(({ role }) => role).lastIndexOf("assistant");
  const replaced = (replacements.at(-1)?.message ?? -1) + 1;
  return { messages: Math.max(answered, replaced, matched?.messages ?? 0), replacements };
}
