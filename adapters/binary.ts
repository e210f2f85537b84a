import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { machine, type } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const packageRoot = dirname(dirname(fileURLToPath(import.meta.url)));
const PROBE_MS = 10_000;

let prebuiltRuns = false;

/**
 * The engine's executable: the one that the user names, one built here, or the package's own.
 * Throws a message that says how to get one. bin/ctxfold makes the same choice.
 */
export function findBinary(): string {
  const named = process.env.CTXFOLD_BINARY;
  if (named && existsSync(named)) return named;
  const howToBuild = `build one with \`bash "${join(packageRoot, "scripts", "build-engine.sh")}"\``;
  if (named)
    throw new Error(`there is no engine at ${named}; unset CTXFOLD_BINARY, or ${howToBuild}`);

  const built = join(packageRoot, "build", "ctxfold");
  if (existsSync(built)) return built;

  // The right system and processor are not enough: the C library may be older, or another.
  const platform = `${type()}-${machine()}`;
  const prebuilt = join(packageRoot, "dist", platform, "bin", "ctxfold");
  prebuiltRuns ||=
    spawnSync(prebuilt, ["--version"], { stdio: "ignore", timeout: PROBE_MS }).status === 0;
  if (prebuiltRuns) return prebuilt;
  throw new Error(`no engine here runs on this ${platform} system; ${howToBuild}`);
}
