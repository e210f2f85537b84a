// Writes the plugin for Claude Code: one module, and the manifests that make its folder both a
// plugin and a marketplace that lists it.
import { build } from "esbuild";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const FOLDER = "dist/claude-code";
const { name, version, description, license } = JSON.parse(readFileSync("package.json", "utf8"));

const manifests = {
  ".claude-plugin/plugin.json": {
    name,
    version,
    description,
    license,
    author: { name },
    types: "./state.d.ts",
  },
  ".claude-plugin/marketplace.json": {
    name,
    description,
    owner: { name },
    plugins: [{ name, description, source: "./" }],
  },
  "hooks/hooks.json": { modules: ["./register.js"] },
};

for (const [path, content] of Object.entries(manifests)) {
  mkdirSync(dirname(join(FOLDER, path)), { recursive: true });
  writeFileSync(join(FOLDER, path), JSON.stringify(content, null, 2) + "\n");
}
// The host wants to be told what a plugin keeps with a conversation.
writeFileSync(
  join(FOLDER, "state.d.ts"),
  'declare module "claude-code" {\n  interface PluginState {\n    ctxfold: { sessions: string[] };\n  }\n}\n',
);

// On this platform, an import of Node's API fails the build instead of the plugin.
await build({
  entryPoints: ["adapters/claude-code/plugin.ts"],
  outfile: join(FOLDER, "hooks", "register.js"),
  bundle: true,
  format: "esm",
  platform: "neutral",
  target: "es2022",
  logLevel: "warning",
});
