// Bundles the adapters with zod, so that the package has no run-time dependencies.
import { build } from "esbuild";

await build({
  entryPoints: ["adapters/plugin.ts"],
  outdir: "dist",
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node18",
  logLevel: "warning",
});
