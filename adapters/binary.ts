import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { machine, type } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const packageRoot = dirname(dirname(fileURLToPath(import.meta.url)));

const PROBE_MS = 10_000;
const PLATFORM = `${process.platform}-${process.arch}`;
const ENGINE_PACKAGE = `@ctxfold/${PLATFORM}`;
const FILE_NAME = process.platform === "win32" ? "ctxfold.exe" : "ctxfold";

let prebuilt: string | undefined;

/**
 * The engine's executable: the one that the user names, one built here, the one in this tarball,
 * or the one in this platform's package. Throws a message that says how to get one.
 */
export function findBinary(): string {
  const named = process.env.CTXFOLD_BINARY;
  if (named && existsSync(named)) return named;
  if (named)
    throw new Error(`there is no engine at ${named}; unset CTXFOLD_BINARY, or ${remedy()}`);

  const built = join(packageRoot, "build", FILE_NAME);
  if (existsSync(built)) return built;

  const packed = join(packageRoot, "dist", `${type()}-${machine()}`, "bin", FILE_NAME);
  prebuilt ??= [packed, inEnginePackage()].find(runs);
  if (prebuilt) return prebuilt;
  throw new Error(`no engine here runs on this ${PLATFORM} system; ${remedy()}`);
}

function inEnginePackage(): string | undefined {
  try {
    return createRequire(import.meta.url).resolve(`${ENGINE_PACKAGE}/bin/${FILE_NAME}`);
  } catch {
    return undefined;
  }
}

// The right name is not enough: the file may be cut short, or on a disk that forbids running it.
function runs(file: string | undefined): boolean {
  if (!file || !existsSync(file)) return false;
  const options = { stdio: "ignore", timeout: PROBE_MS, windowsHide: true } as const;
  return spawnSync(file, ["--version"], options).status === 0;
}

function remedy(): string {
  const script = join(packageRoot, "scripts", "build-engine.sh");
  if (existsSync(script) && process.platform !== "win32")
    return `build one with \`bash "${script}"\``;
  const manifest = JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8")) as {
    version: string;
    optionalDependencies?: Record<string, string>;
  };
  if (process.platform === "win32" || manifest.optionalDependencies?.[ENGINE_PACKAGE])
    return `install one beside ctxfold with \`npm install ${ENGINE_PACKAGE}@${manifest.version}\``;
  return "run `make` in a clone of ctxfold, and set CTXFOLD_BINARY to its build/ctxfold";
}
