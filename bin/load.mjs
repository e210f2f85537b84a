import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** Imports a bundle. An install from a git URL has none if npm did not let it run its build. */
export async function load(name) {
  const bundle = new URL(`../dist/${name}`, import.meta.url);
  if (existsSync(bundle)) return import(bundle.href);
  const script = fileURLToPath(new URL("../scripts/build-engine.sh", import.meta.url));
  throw new Error(`this copy of ctxfold has not been built; build one with \`bash "${script}"\``);
}
