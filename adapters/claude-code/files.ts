// Two things that the host's file tools stop doing once a plugin may change their results.
import type { Part } from "../protocol.js";
import type { Call, Edited, Host } from "./host.js";
import type { Thread } from "./thread.js";

const FIRST_LINES = 3;
const LONGEST_LINE = 200;

function lastCall({ messages }: Thread, tools: string[], path: string): Part | undefined {
  const isOnFile = ({ tool = "", arguments: args, isError }: Part): boolean =>
    tools.includes(tool) && !isError && (args as { file_path?: string }).file_path === path;
  return messages
    .flatMap(({ parts }) => parts)
    .filter(isOnFile)
    .at(-1);
}

/**
 * After a resume, the host counts a file as unread if a plugin changed its Read. This has it read
 * the file again, out of the model's sight, if the file still is as that Read showed it.
 */
export async function markAsRead($: Host, thread: Thread, call: Call): Promise<boolean> {
  const { agentId, file_path = "" } = call;
  const read = lastCall(thread, ["Read"], file_path);
  if (!read) return false;
  const text = (await thread.withoutPointers(read.callId!, read.text)) ?? read.text;
  const shown = text.replace(/\n\[ctxfold.*\s*$/, "").split("\n");
  const onDisk = (await $.fs.read(file_path)).replace(/^\uFEFF/, "").split(/\r?\n/);
  for (let i = 0; i < Math.max(shown.length, onDisk.length); i++) {
    const line = onDisk[i] ?? "";
    const forms = [line, `\t${line}`, `${i + 1}\t${line}`].map((form) => form.trimEnd());
    if (!forms.includes((shown[i] ?? "").trimEnd())) return false;
  }
  return !(await $.agent.call({ tool: "Read", input: { file_path }, agentId })).deny;
}

/** What surrounds an edit of a file that the model has not read. Otherwise empty. */
export async function noteOnEdit($: Host, thread: Thread, edited: Edited): Promise<string> {
  const { filePath, originalFile, structuredPatch: [hunk] = [] } = edited;
  if (!edited.contentNotInModelContext || !hunk || !originalFile) return "";
  if (lastCall(thread, ["Read", "Write"], filePath)) return "";
  const verdict = await $.tool.check({ tool: "Read", input: { file_path: filePath } });
  if (verdict.decision !== "allow") return "";

  const numbered = (line: string, number: number): string =>
    `${number}\t${line.length > LONGEST_LINE ? line.slice(0, LONGEST_LINE) + "…" : line}`;
  const first = originalFile.split(/\r?\n/, Math.min(FIRST_LINES, hunk.newStart - 1));
  const lines = first.map((line, index) => numbered(line, index + 1));
  if (first.length < hunk.newStart - 1) lines.push("...");
  let number = hunk.newStart;
  for (const line of hunk.lines) {
    if (line.startsWith(" ")) lines.push(numbered(line.slice(1), number));
    else if (/^[-+]/.test(line) && lines.at(-1) !== "[your edit]") lines.push("[your edit]");
    if (/^[ +]/.test(line)) number++;
  }
  return `\n\nYou may not have seen this part of the file. Its start, and what surrounds your edit:\n${lines.join("\n")}`;
}
