// node scripts/release.js FOLDER PLATFORM=ENGINE...: writes into FOLDER the small main package, a
// package and a standalone archive for each platform, and their checksums.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const LICENCES = ["LICENSE", "THIRD_PARTY_NOTICES.md"];
// All of these are named, so that the main package is the same wherever it was made.
const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"];
const FOR_BUILDING = /^!?(CMakeLists\.txt|adapters|cmake|include|scripts|src|third_party)(\/|$)/;

const checkout = fileURLToPath(new URL("..", import.meta.url));
const manifest = JSON.parse(fs.readFileSync(join(checkout, "package.json"), "utf8"));
const { version, license } = manifest;
const output = resolve(process.argv[2]);
const stage = fs.mkdtempSync(join(tmpdir(), "ctxfold-release-"));
const written = [];

function stageFiles(name, files) {
  const filter = (path) => !/^dist\/(release|\w+-\w+\/bin)/.test(path.slice(checkout.length));
  for (const file of files)
    fs.cpSync(join(checkout, file), join(stage, name, file), { recursive: true, filter });
  return join(stage, name);
}

function pack(folder, fields) {
  fs.writeFileSync(join(folder, "package.json"), `${JSON.stringify(fields, null, 2)}\n`);
  const args = ["pack", "--json", "--offline", "--pack-destination", output];
  written.push(JSON.parse(execFileSync("npm", args, { cwd: folder }))[0].filename);
}

function releaseMain() {
  const files = manifest.files.filter((file) => !FOR_BUILDING.test(file) && !file.startsWith("!"));
  pack(stageFiles("main", [...files, "LICENSE", "README.md"]), {
    ...manifest,
    files: undefined,
    scripts: undefined,
    devDependencies: undefined,
    optionalDependencies: Object.fromEntries(
      PLATFORMS.map((name) => [`@ctxfold/${name}`, version]),
    ),
  });
}

function releaseEngine(platform, engine) {
  if (!PLATFORMS.includes(platform)) throw new Error(`${platform} is none of ${PLATFORMS}`);
  const [os, cpu] = platform.split("-");
  const name = `ctxfold-${version}-${platform}`;
  const folder = stageFiles(name, LICENCES);
  const copy = join(folder, "bin", basename(engine));
  fs.cpSync(engine, copy);
  fs.chmodSync(copy, 0o755);

  const [archive, ...flags] =
    os === "win32" ? [`${name}.zip`, "cf", "--format=zip"] : [`${name}.tar.gz`, "czf"];
  const tar = ["-E", "tar", flags.shift(), join(output, archive), ...flags, name];
  execFileSync("cmake", tar, { cwd: stage });
  written.push(archive);

  const description = `The engine of ctxfold for ${platform}`;
  const fits = { os: [os], cpu: [cpu], preferUnplugged: true };
  pack(folder, { name: `@ctxfold/${platform}`, version, description, license, ...fits });
}

function checksumLine(file) {
  const bytes = fs.readFileSync(join(output, file));
  return `${createHash("sha256").update(bytes).digest("hex")}  ${file}\n`;
}

try {
  fs.mkdirSync(output, { recursive: true });
  releaseMain();
  for (const pair of process.argv.slice(3)) releaseEngine(...pair.split(/=(.*)/));
  const sums = written.sort().map(checksumLine).join("");
  fs.writeFileSync(join(output, "SHA256SUMS"), sums);
  process.stdout.write(sums);
} finally {
  fs.rmSync(stage, { recursive: true });
}
