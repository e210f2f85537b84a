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
