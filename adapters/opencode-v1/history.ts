import type { Hooks } from "@opencode-ai/plugin";
import type { Planned } from "../last-sent.js";
import { compacted } from "../messages.js";
import { exitCodeOf, usageOf, type Models } from "../opencode.js";
import type { Message, Part } from "../protocol.js";

export type HostMessages = Parameters<
  NonNullable<Hooks["experimental.chat.messages.transform"]>
>[1]["messages"];
type HostMessage = HostMessages[number];
type HostPart = HostMessage["parts"][number];

/** Stands in for parts that the planner has no use for, so that positions stay the host's. */
const NOTHING: Part = { type: "text", text: "" };

/** The host sends a text file or a folder as synthetic text instead. */
function toAttachment({ mime, url }: { mime: string; url: string }): Part {
  const isText = mime === "text/plain" || mime === "application/x-directory";
  return isText ? NOTHING : { type: "image", text: url };
}

function toPart(part: HostPart): Part {
  if (part.type === "text")
    return part.ignored
      ? NOTHING
      : { type: "text", id: part.id, text: part.text, injected: part.synthetic };
  if (part.type === "file") return toAttachment(part);
  if (part.type === "reasoning")
    return { type: "reasoning", id: part.id, text: part.text, beside: part.metadata };
  if (part.type !== "tool") return NOTHING;
  const { id, callID: callId, tool, state } = part;
  if (state.status === "completed") {
    const { input, output: text, metadata, time } = state;
    const [exitCode, cleared] = [exitCodeOf(metadata), Boolean(time.compacted)];
    return { type: "tool", id, callId, tool, arguments: input, text, exitCode, cleared };
  }
  const call = { callId, tool, arguments: state.input };
  if (state.status !== "error") return { type: "unfinishedCall", ...call, text: "" };
  // For an interrupted call the host sends its partial output instead, which is not ours to change.
  if (state.metadata?.interrupted === true && typeof state.metadata.output === "string")
    return { type: "unfinishedCall", ...call, text: state.metadata.output };
  return { type: "tool", id, ...call, text: state.error, isError: true };
}

/** The host sends a request to the model of the user's latest turn. */
export function comingModel(messages: HostMessages): [provider: string, id: string] | undefined {
  let answered: [string, string] | undefined;
  for (let i = messages.length - 1; i >= 0; i--) {
    const { info } = messages[i]!;
    if (info.role === "user" && info.model) return [info.model.providerID, info.model.modelID];
    if (info.role === "assistant" && info.modelID) answered ??= [info.providerID, info.modelID];
  }
  return answered;
}

export function toMessage({ info, parts }: HostMessage, models: Models): Message {
  if (info.role === "user")
    return { role: "user", parts: parts.map(toPart), startedMs: info.time?.created };
  const { time, tokens, error } = info;
  // The host's summary stands for the user's words too, and is no step of the agent's.
  if (info.summary && !error)
    return { role: "user", parts: parts.map((part) => ({ ...toPart(part), injected: true })) };
  // The host leaves a failed step out of the request, unless the user cut it short after it had begun to act.
  const dropped =
    error !== undefined &&
    (error.name !== "MessageAbortedError" ||
      parts.every(({ type }) => type === "step-start" || type === "reasoning"));
  return {
    role: "assistant",
    parts: dropped ? [] : parts.map(toPart),
    model: models.find(info.providerID, info.modelID).id,
    startedMs: time?.created,
    endedMs: time?.completed,
    usage: tokens && usageOf(tokens),
  };
}

/** The host reads the array that it passed in, so the messages change in place. */
export function applyPlan(messages: HostMessages, { views, compaction }: Planned): void {
  for (const { message, part, text } of views) {
    const result = messages[message]?.parts[part];
    if (result?.type !== "tool") continue;
    if (result.state.status === "completed") result.state.output = text;
    if (result.state.status === "error") result.state.error = text;
  }
  // The record is a copy of the first message, so that the host finds all that it expects of one.
  const first = messages.find(({ info }) => info.role === "user")?.info;
  if (!compaction || !first) return;
  const [messageID, sessionID] = [`${first.id}_record`, first.sessionID];
  const sent = compacted(messages, compaction, {
    info: { ...first, id: messageID },
    parts: [
      { id: `${messageID}_text`, messageID, sessionID, type: "text", text: compaction.record },
    ],
  });
  messages.length = 0;
  for (const message of sent) messages.push(message);
}
