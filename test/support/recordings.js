// A made-up conversation with something for a replay to fold, as a list of OpenAI messages.
import { serviceLog, sourceFile } from "./workload.js";

/** Each call is `[tool, arguments, result]`. */
export function openAiMessages(calls) {
  const steps = calls.flatMap(([name, args, content], i) => [
    {
      role: "assistant",
      tool_calls: [
        { id: `c${i}`, type: "function", function: { name, arguments: JSON.stringify(args) } },
      ],
    },
    { role: "tool", tool_call_id: `c${i}`, content },
  ]);
  return [{ role: "user", content: "Go" }, ...steps, { role: "assistant", content: "Done." }];
}

export function anthropicMessages(calls) {
  const steps = calls.flatMap(([name, input, content], i) => [
    { role: "assistant", content: [{ type: "tool_use", id: `c${i}`, name, input }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: `c${i}`, content }] },
  ]);
  return [{ role: "user", content: "Go" }, ...steps, { role: "assistant", content: "Done." }];
}

/** A long log, then reads of as many files. */
export function longWork(files) {
  const read = (n) => ["read", { filePath: `/project/part${n}.c` }, sourceFile(n)];
  const reads = Array.from({ length: files }, (_, n) => read(n));
  return [["bash", { command: "./serve" }, serviceLog(600)], ...reads];
}

const START = Date.parse("2026-03-02T10:00:00Z");

/** Each call with its time, and the usage of a provider that counts a token for three bytes. */
function billed(calls, start) {
  let [held, added] = [0, 20_000];
  return [...calls, []].map(([name, args, result], i) => {
    const step = { name, args, result, id: `c${i}`, at: start + i * 5000, held, added };
    held += added;
    added = 50 + Math.round((result?.length ?? 0) / 3);
    return step;
  });
}

/** The input tokens in the usage of the transcripts below. */
export function billedTokens(calls) {
  return billed(calls, 0).reduce((sum, { held, added }) => sum + held + added + 2, 0);
}

export const asLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

export function claudeCodeTranscript(
  calls,
  { session = "s", cwd = "/project", start = START, model = "claude-opus-4-8" } = {},
) {
  const line = (type, at, message) => ({
    type,
    sessionId: session,
    cwd,
    timestamp: new Date(at).toISOString(),
    message,
  });
  const steps = billed(calls, start).flatMap(({ name, args, result, id, at, held, added }) => {
    const usage = {
      input_tokens: 2,
      cache_read_input_tokens: held,
      cache_creation_input_tokens: added,
      cache_creation: { ephemeral_1h_input_tokens: added },
      output_tokens: 40,
    };
    const reply = (block) =>
      line("assistant", at, { id: `m${id}`, model, usage, content: [block] });
    if (!name) return [reply({ type: "text", text: "Done." })];
    return [
      reply({ type: "thinking", thinking: "", signature: "signed" }),
      reply({ type: "tool_use", id, name, input: args }),
      line("user", at, { content: [{ type: "tool_result", tool_use_id: id, content: result }] }),
    ];
  });
  return asLines([line("user", start, { content: "Fix the orders" }), ...steps]);
}

/** Claude Code at 100,000 tokens, with so many minutes between requests and a cache of `minutes`. */
export function pausedTranscript(
  pauses,
  { minutes = 5, attachments = [], calls = [], prompt = "Go", day = 1, isSidechain = false } = {},
) {
  let at = START + day * 86_400_000;
  const line = (type, rest) => ({
    type,
    sessionId: `s${day}`,
    isSidechain,
    agentId: "a",
    timestamp: new Date(at).toISOString(),
    ...rest,
  });
  const lines = [
    line("user", { message: { content: prompt } }),
    ...attachments.map((attachment) => line("attachment", { attachment })),
  ];
  for (const [i, pause] of [Infinity, ...pauses].entries()) {
    if (i > 0) at += pause * 60_000;
    const size = 100_000 + 30 * i;
    const written = pause > minutes ? size : 30;
    const usage = {
      cache_read_input_tokens: size - written,
      cache_creation_input_tokens: written,
      cache_creation: { ephemeral_1h_input_tokens: minutes > 5 ? written : 0 },
      output_tokens: 15,
    };
    const [name, input] = calls[i] ?? ["Bash", { command: "true" }];
    const content = [{ type: "tool_use", id: `c${i}`, name, input }];
    lines.push(
      line("assistant", { message: { id: `m${i}`, model: "claude-opus-4-8", usage, content } }),
      line("user", {
        message: { content: [{ type: "tool_result", tool_use_id: `c${i}`, content: "ok" }] },
      }),
    );
  }
  return asLines(lines);
}

export function piSession(
  calls,
  { session = "s", cwd = "/project", start = START, model = "claude-opus-4-8" } = {},
) {
  const steps = billed(calls, start).flatMap(({ name, args, result, id, at, held, added }) => {
    const usage = { input: 2, cacheRead: held, cacheWrite: added, output: 40 };
    const reply = { role: "assistant", provider: "anthropic", model, usage, timestamp: at };
    if (!name) return [{ ...reply, content: [{ type: "text", text: "Done." }] }];
    return [
      { ...reply, content: [{ type: "toolCall", id, name, arguments: args }] },
      {
        role: "toolResult",
        toolCallId: id,
        content: [{ type: "text", text: result }],
        timestamp: at,
      },
    ];
  });
  const entries = [{ role: "user", content: "Fix the orders", timestamp: start }, ...steps].map(
    (message, i) => ({
      type: "message",
      id: `e${i}`,
      parentId: i > 0 ? `e${i - 1}` : null,
      timestamp: new Date(message.timestamp).toISOString(),
      message,
    }),
  );
  return asLines([{ type: "session", version: 3, id: session, cwd }, ...entries]);
}

export function codexRollout(calls, { session = "s", cwd = "/project", start = START } = {}) {
  const line = (type, at, payload) => ({ timestamp: new Date(at).toISOString(), type, payload });
  const steps = billed(calls, start).flatMap(({ name, args, result, id, at, held, added }) => {
    const usage = { input_tokens: held + added + 2, cached_input_tokens: held, output_tokens: 40 };
    const count = line("event_msg", at, { type: "token_count", info: { last_token_usage: usage } });
    const item = (payload) => line("response_item", at, payload);
    if (!name) return [item({ role: "assistant", content: "Done." }), count, count];
    return [
      item({ type: "function_call", call_id: id, name, arguments: JSON.stringify(args) }),
      count,
      item({ type: "function_call_output", call_id: id, output: result }),
    ];
  });
  return asLines([
    line("session_meta", start, { id: session, cwd }),
    line("turn_context", start, { model: "gpt-5.4" }),
    ...steps,
  ]);
}
