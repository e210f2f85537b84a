// Bundles the page, and writes it to the file named as a C string.
import { build } from "esbuild";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const folder = fileURLToPath(new URL(".", import.meta.url));
const { outputFiles } = await build({
  entryPoints: [join(folder, "main.ts"), join(folder, "page.css")],
  outdir: "unwritten",
  write: false,
  bundle: true,
  minify: true,
  target: "es2022",
  logLevel: "warning",
});
const bundled = (extension) => outputFiles.find(({ path }) => path.endsWith(extension)).text;
const licence = readFileSync(join(folder, "../../../node_modules/uplot/LICENSE"), "utf8");

const page = readFileSync(join(folder, "page.html"), "utf8")
  .replace("STYLE", () => bundled(".css"))
  .replace("SCRIPT", () => `/* Includes uPlot.\n${licence}*/${bundled(".js")}`);
const bytes = new Int8Array(Buffer.from(page)).join();
writeFileSync(process.argv[2], `const char ctxfold_page[] = {${bytes},0};\n`);
