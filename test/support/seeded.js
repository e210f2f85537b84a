import { createHash } from "node:crypto";

/** A function that gives whole numbers below its argument, the same ones for the same seed. */
export function seeded(seed) {
  let draws = 0;
  return (limit) =>
    createHash("sha256").update(`${seed}:${draws++}`).digest().readUInt32LE() % limit;
}

/** A log that folds well, but whose request ids keep it large in the store. */
export function tracedLog(seed, count = 200) {
  const ids = createHash("shake128", { outputLength: 16 * count })
    .update(`${seed}`)
    .digest("hex");
  const line = (_, i) =>
    `2025-03-01T10:00:00Z INFO served request ${ids.slice(32 * i, 32 * i + 32)}\n`;
  return Array.from({ length: count }, line).join("");
}
