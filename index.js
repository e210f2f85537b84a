import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

// An install from a git URL has no bundles if npm did not let it run its build.
if (!existsSync(here("dist/plugin.js")))
  throw new Error(`ctxfold is not built; run \`bash "${here("scripts/build-engine.sh")}"\``);

export default (await import("./dist/plugin.js")).default;
