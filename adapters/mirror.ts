import { toJson, type Message, type Part, type Replacement } from "./protocol.js";

/** For each message, the text to send in place of each part; holes mean the host's own text. */
export type Views = readonly (readonly (string | undefined)[] | undefined)[];

/** What the engine has been told of one conversation, so that each text is sent to it once. */
export class Mirror {
  #messages: Message[] = [];
  #views: ((string | undefined)[] | undefined)[] = [];

  /** The request that brings the engine up to date with `messages`. */
  changesTo(messages: Message[]): { kept: number; messages: object[] } {
    const most = Math.min(messages.length, this.#messages.length);
    let kept = 0;
    while (kept < most && sameMessage(messages[kept]!, this.#messages[kept]!)) kept++;
    return { kept, messages: messages.slice(kept).map(toWire) };
  }

  /** Records the engine's answer to those changes. */
  update(messages: Message[], kept: number, replacements: Replacement[]): Views {
    this.#messages.length = this.#views.length = kept;
    for (let i = kept; i < messages.length; i++) this.#messages.push(snapshot(messages[i]!));
    for (const { message, part, text } of replacements) (this.#views[message] ??= [])[part] = text;
    return this.#views;
  }
}

/** A caller may go on to change its messages in place. */
function snapshot(message: Message): Message {
  return {
    role: message.role,
    parts: message.parts.map((part) => ({ ...part, arguments: undefined })),
  };
}

function sameMessage(a: Message, b: Message): boolean {
  if (a.role !== b.role || a.parts.length !== b.parts.length) return false;
  for (let i = 0; i < a.parts.length; i++) if (!samePart(a.parts[i]!, b.parts[i]!)) return false;
  return true;
}

function samePart(a: Part, b: Part): boolean {
  return a.callId === b.callId && a.cleared === b.cleared && a.text === b.text;
}

function toWire(message: Message): object {
  const parts = message.parts.map((part) =>
    part.type === "tool" ? { ...part, arguments: toJson(part.arguments ?? {}) } : part,
  );
  return { ...message, parts };
}
