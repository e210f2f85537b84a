// Bundles the page, and writes it to the file named as two C strings, between which the data goes.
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

const [start, end] = readFileSync(join(folder, "page.html"), "utf8").split("DATA");
const strings = {
  ctxfold_page_start: start.replace("STYLE", () => bundled(".css")),
  ctxfold_page_end: end.replace(
    "SCRIPT",
    () => `/* Includes uPlot.\n${licence}*/${bundled(".js")}`,
  ),
};
const definitions = Object.entries(strings).map(
  ([name, text]) => `const char ${name}[] = {${new Int8Array(Buffer.from(text)).join()},0};\n`,
);
writeFileSync(process.argv[2], definitions.join(""));
