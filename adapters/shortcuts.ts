// What an adapter can tell from the engine's description, and so need not ask on the reply path.
import { MOST_BYTES_PER_UNIT, type Description, type ToolOutput } from "./protocol.js";

export function isTooSmallToFold(output: ToolOutput, { fewestBytes }: Description): boolean {
  const { text, savedFile, savedParts, whole } = output;
  if (savedFile || savedParts || whole || text.length >= fewestBytes) return false;
  if (text.length * MOST_BYTES_PER_UNIT < fewestBytes) return true;
  return new TextEncoder().encode(text).length < fewestBytes;
}

/** Whether any text in a call's arguments could hold a gap or a marker line. */
export function mayHoldMark(value: unknown, description: Description): boolean {
  if (typeof value === "string")
    return description.markOpenings.some((text) => value.includes(text));
  if (typeof value !== "object" || value === null) return false;
  return Object.values(value).some((member) => mayHoldMark(member, description));
}
