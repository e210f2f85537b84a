// Copies, compares and compacts lists of messages.
import { callToWire, type Compaction, type Message, type Part } from "./protocol.js";

/** What a request holds of `messages`, which may be a host's own. */
export function compacted<HostMessage extends { parts: { type: string }[] }>(
  messages: HostMessage[],
  { firstKept, reasoningFrom }: Compaction,
  record: HostMessage,
): HostMessage[] {
  const withoutReasoning = messages.slice(firstKept, reasoningFrom).map((message) => ({
    ...message,
    parts: message.parts.filter(({ type }) => type !== "reasoning"),
  }));
  return [record, ...withoutReasoning, ...messages.slice(reasoningFrom)];
}

export function toWire(message: Message): object {
  const parts = message.parts.map((part) =>
    part.type === "tool" || part.type === "unfinishedCall"
      ? { ...part, ...callToWire(part) }
      : part,
  );
  return { ...message, parts };
}

/** One UTF-16 unit takes one to three bytes of UTF-8. */
export function hasFewerBytes(text: string, bytes: number): boolean {
  if (text.length >= bytes) return false;
  return text.length * 3 < bytes || new TextEncoder().encode(text).length < bytes;
}

/** A caller may go on to change its messages in place. */
export function snapshot({ role, parts }: Message): Message {
  return { role, parts: parts.map((part) => ({ ...part, arguments: copy(part.arguments) })) };
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/** Shares the strings. A list becomes an object, which is all that `holds` needs. */
function copy(value: unknown): unknown {
  if (!isObject(value)) return value;
  const copied = { ...value };
  for (const key in copied) if (isObject(copied[key])) copied[key] = copy(copied[key]);
  return copied;
}

/** Whether all that was in `before` is still there. An added member harms no pointer. */
function holds(now: unknown, before: unknown): boolean {
  if (!isObject(now) || !isObject(before)) return Object.is(now, before);
  for (const key in before) {
    if (now[key] !== before[key] && !holds(now[key], before[key])) return false;
  }
  return true;
}

export function sameMessage(a: Message, b: Message): boolean {
  if (a.role !== b.role || a.parts.length !== b.parts.length) return false;
  for (let i = 0; i < a.parts.length; i++) if (!samePart(a.parts[i]!, b.parts[i]!)) return false;
  return true;
}

/** The arguments count, since a pointer can lead into them. */
function samePart(a: Part, b: Part): boolean {
  return (
    a.callId === b.callId &&
    a.cleared === b.cleared &&
    a.text === b.text &&
    holds(a.arguments, b.arguments)
  );
}
