import { textOf, withText } from "../content.js";
import type { Message, Part, View } from "../protocol.js";
import type { HostMessage, Result, Step, StepBlock, Turn } from "./host.js";

function saidIn({ type, text, thinking, thinkingSignature, redacted }: StepBlock): Part[] {
  if (type === "text") return [{ type, text: text ?? "" }];
  if (type !== "thinking") return [];
  return [{ type: "reasoning", text: thinking ?? "", beside: { thinkingSignature, redacted } }];
}

function toStep(step: Step): Message {
  const { content, usage, timestamp, durationMs = 0, model, responseModel } = step;
  const { input, output, cacheRead, cacheWrite, cacheWrite1h: cacheWriteLong } = usage;
  return {
    role: "assistant",
    parts: content.flatMap(saidIn),
    startedMs: timestamp,
    endedMs: timestamp + durationMs,
    usage: { input, output, cacheRead, cacheWrite, cacheWriteLong },
    model: responseModel ?? model,
  };
}

/** The host puts the text of a skill that the user names in front of the user's own words. */
const SKILL = /^<skill name=[^]*?\n<\/skill>/;

function partsOf({ role, content, summary, command, output }: Turn): Part[] {
  const hostText = (text: string): Part => ({ type: "text", text, injected: true });
  if (role === "bashExecution")
    return [hostText(`The user ran \`${command}\``), hostText(`<stdout>\n${output}\n</stdout>`)];
  const text = summary ?? textOf(content);
  const skill = SKILL.exec(text)?.[0] ?? "";
  const injected = role !== "user";
  const images = (Array.isArray(content) ? content : []).filter(({ type }) => type === "image");
  return [
    hostText(skill),
    { type: "text", text: text.slice(skill.length), injected },
    ...images.map(({ mimeType, data }): Part => ({
      type: "image",
      text: `data:${mimeType};base64,${data}`,
      injected,
    })),
  ];
}

/** One request's messages as the planner sees them: each result joins the step that called it. */
export class History {
  readonly messages: Message[] = [];
  /** The host's message with which each of those begins. */
  readonly sources: HostMessage[] = [];
  readonly #results = new Map<Part, Result>();

  constructor(request: HostMessage[]) {
    let calls: StepBlock[] = [];
    for (const entry of request) {
      if (entry.role === "toolResult") {
        const call = calls.find(({ id }) => id === entry.toolCallId);
        if (call) this.#addResult(entry, call);
        calls = calls.filter((other) => other !== call);
        continue;
      }
      if (entry.role === "system" || (entry.role !== "assistant" && entry.excludeFromContext))
        continue;
      for (const { id: callId, name: tool, arguments: args } of calls.splice(0))
        this.messages
          .at(-1)
          ?.parts.push({ type: "unfinishedCall", text: "", callId, tool, arguments: args });
      if (entry.role === "assistant") {
        // The host leaves a failed step out of the request.
        if (entry.stopReason === "error" || entry.stopReason === "aborted") continue;
        calls = entry.content.filter(({ type }) => type === "toolCall");
        this.messages.push(toStep(entry));
      } else {
        this.messages.push({ role: "user", parts: partsOf(entry), startedMs: entry.timestamp });
      }
      this.sources.push(entry);
    }
  }

  /** The host gave the hook a copy of its messages, so they change in place. */
  apply(views: View[]): void {
    for (const { message, part, text } of views) {
      const result = this.#results.get(this.messages[message]!.parts[part]!);
      if (result) result.content = withText(result.content, text);
    }
  }

  #addResult(result: Result, call: StepBlock): void {
    const step = this.messages.at(-1);
    if (step?.role !== "assistant") return;
    const { toolCallId: callId, toolName: tool, isError } = result;
    const text = textOf(result.content);
    step.parts.push({ type: "tool", callId, tool, arguments: call.arguments, text, isError });
    step.endedMs = result.timestamp;
    this.#results.set(step.parts.at(-1)!, result);
  }
}
