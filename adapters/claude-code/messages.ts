// Maps the messages of a request to the engine's.
import { textOf } from "../content.js";
import type { Call, Message, Part, Usage as Tokens } from "../protocol.js";
import type { ApiMessage, ContentBlock, Usage } from "./host.js";

export const REMINDER_END = "</system-reminder>";
const REMINDERS = /<system-reminder>\n[^]*?\n<\/system-reminder>/g;
const CLEARED = "[Old tool result content cleared]";
/** The host shows a file that is named with "@" as a call and a result, in two reminders. */
const SHOWN_CALL = /^<system-reminder>\nCalled the (\w+) tool with the following input: (\{.*\})\n/;
const SHOWN_RESULT =
  /^<system-reminder>\nResult of calling the \w+ tool:\s([^]*)\n<\/system-reminder>\s*$/;
const TYPED_MID_TURN = /^<system-reminder>\nThe user sent a new message while/;
const BY_THE_HOST =
  /^(<system-reminder>|<task-notification>|<local-command-|<command-name>|Tool loaded\.\s*$|\[Request interrupted by user|This session is being continued from)/;
/** A skill or a command that the user calls begins like this, and its body comes next. */
const CALLS_SKILL = "<command-message>";

/** What only the process that ran a step has seen of it. */
export interface Step {
  facts: Pick<Message, "model" | "startedMs" | "endedMs" | "usage">;
  calls: Map<string, Call>;
}

export interface Seen {
  /** By the id of each call, and by the position in the request. */
  steps: Map<string | number, Step>;
  /** The results that end in a reminder, as their tools gave them, by call id. */
  ownTexts: Map<string, string>;
}

export function partsOfReply(blocks: ContentBlock[]): Part[] {
  return blocks.flatMap(({ type, text = "", thinking = "" }): Part[] => {
    if (type === "text") return [{ type, text }];
    return type.endsWith("thinking") ? [{ type: "reasoning", text: thinking, isSigned: true }] : [];
  });
}

function mediaIn({ source }: ContentBlock, injected: boolean): Part[] {
  const { media_type: kind, data } = source ?? {};
  return data ? [{ type: "image", text: `data:${kind};base64,${data}`, injected }] : [];
}

/** `bodies`: how many skills the step before has loaded. Nothing in their text marks them. */
function partsOfPrompt(blocks: ContentBlock[], position: number, bodies: number): Part[] {
  const parts: Part[] = [];
  for (const [index, block] of blocks.entries()) {
    const { type, text = "" } = block;
    parts.push(...mediaIn(block, false));
    if (type !== "text") continue;
    const call = SHOWN_CALL.exec(parts.at(-1)?.text ?? "");
    const result = call && SHOWN_RESULT.exec(text);
    if (result) {
      const shown = { tool: call[1], arguments: JSON.parse(call[2]!) as unknown, text: result[1]! };
      const callId = `@${position}.${index}`;
      parts.splice(-1, 1, { ...shown, type: "tool", callId, stored: true });
    } else if (BY_THE_HOST.test(text)) {
      parts.push({ type, text, injected: !TYPED_MID_TURN.test(text) });
    } else {
      parts.push({ type, text, injected: bodies > 0 });
      bodies = text.startsWith(CALLS_SKILL) ? 1 : bodies - 1;
    }
  }
  return parts;
}

/** The host appends reminders to a step's last result. A tool's own text can look like one. */
function withoutReminders(block: ContentBlock, { ownTexts }: Seen): [string, ContentBlock[]] {
  const held = textOf(block.content);
  const own = ownTexts.get(block.tool_use_id!)?.trim();
  const start = own === undefined ? -1 : held.indexOf(own);
  if (start < 0) return [held, []];
  const end = start + own!.length;
  const reminders = held.slice(end).match(REMINDERS) ?? [];
  return [held.slice(0, end), reminders.map((text) => ({ type: "text", text }))];
}

export function toMessages(request: ApiMessage[], seen: Seen): Message[] {
  const messages: Message[] = [];
  /** Each call, with the message that its result belongs to. */
  const calls = new Map<string, [Call, Message]>();
  let prompt: ContentBlock[] = [];
  const endPrompt = (): void => {
    const loaded = messages
      .at(-1)
      ?.parts.filter(({ tool, isError }) => tool === "Skill" && !isError);
    const parts = partsOfPrompt(prompt, messages.length, loaded?.length ?? 0);
    if (parts.length > 0) messages.push({ role: "user", parts });
    prompt = [];
  };
  const addStep = (parts: Part[], made: Iterable<[string, Call]>, step?: Step): void => {
    endPrompt();
    const message: Message = { role: "assistant", parts, ...step?.facts };
    messages.push(message);
    for (const [id, call] of made) calls.set(id, [call, message]);
  };
  const addResult = (block: ContentBlock): void => {
    const callId = block.tool_use_id!;
    // A request can begin between a call and its result.
    const step = calls.has(callId) ? undefined : seen.steps.get(callId);
    if (step) addStep([], step.calls, step);
    const [call, message] = calls.get(callId) ?? [];
    const [text, reminders] = withoutReminders(block, seen);
    const result = { ...call, callId, text, isError: block.is_error };
    message?.parts.push({ ...result, type: "tool", stored: true, cleared: text === CLEARED });
    if (Array.isArray(block.content))
      message?.parts.push(...block.content.flatMap((each) => mediaIn(each, true)));
    prompt.push(...reminders);
  };
  for (const [position, { role, content }] of request.entries()) {
    if (role === "assistant")
      addStep(partsOfReply(content), callsIn(content), seen.steps.get(position));
    else
      for (const block of content) {
        if (block.type === "tool_result") addResult(block);
        else prompt.push(block);
      }
  }
  endPrompt();
  return messages;
}

export function callsIn(blocks: ContentBlock[]): [string, Call][] {
  const uses = blocks.filter(({ type }) => type === "tool_use");
  return uses.map(({ id, name, input }) => [id!, { tool: name!, arguments: input }]);
}

export function usageOf(usage: Usage): Tokens {
  return {
    input: usage.input_tokens,
    cacheRead: usage.cache_read_input_tokens,
    cacheWrite: usage.cache_creation_input_tokens,
    cacheWriteLong: usage.ephemeral_1h_input_tokens,
    output: usage.output_tokens,
  };
}
