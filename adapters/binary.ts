import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const packageRoot = dirname(dirname(fileURLToPath(import.meta.url)));

/** The engine's executable. Throws a message that says how to get one. */
export function findBinary(): string {
  const binary = process.env.CTXFOLD_BINARY || join(packageRoot, "build", "ctxfold");
  if (existsSync(binary)) return binary;
  throw new Error(`there is no engine at ${binary}; build it with \`make -C ${packageRoot}\``);
}
