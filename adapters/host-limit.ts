import type { ToolOutput } from "./protocol.js";

/** A host's default limit on a tool result. */
export interface Limit {
  bytes: number;
  lines?: number;
}

/**
 * For an output that the host cuts after the hook. A view has to beat, and savings count from, as
 * much of it as the model would have got.
 */
export function underLimit(
  { text, whole }: Pick<ToolOutput, "text" | "whole">,
  { bytes, lines }: Limit,
): Pick<ToolOutput, "text" | "whole"> {
  let sent = text;
  if (Buffer.byteLength(sent) > bytes)
    sent = Buffer.from(sent.slice(0, bytes)).toString("utf8", 0, bytes);
  if (lines) sent = sent.split("\n", lines).join("\n");
  return sent === text ? { text, whole } : { text: sent, whole: whole ?? text };
}
