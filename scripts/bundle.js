// Bundles the adapters with zod, so that the package has no run-time dependencies.
import { build } from "esbuild";
import { existsSync } from "node:fs";

const entryPoints = { plugin: "adapters/plugin.ts", dsh: "adapters/dsh/plugin.ts" };
if (existsSync("adapters/api.ts")) entryPoints.api = "adapters/api.ts";

await build({
  entryPoints,
  outdir: "dist",
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node18",
  logLevel: "warning",
});
