// Builds dist/: a lazily loaded bundle that needs no other package, its types, and its libraries' licences.
import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Ajv } from "ajv";
import standaloneCode from "ajv/dist/standalone/index.js";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

function compileValidators() {
  const ajv = new Ajv({ strict: true, allowUnionTypes: true, code: { source: true, esm: true } });
  const [own, foreign] = ["schemas", "schemas/foreign"].map((folder) => {
    const names = readdirSync(folder).flatMap((file) => /^(\w+)\.schema\.json$/.exec(file)?.[1] ?? []);
    for (const name of names) ajv.addSchema(readJson(`${folder}/${name}.schema.json`), name);
    return names;
  });
  const code = standaloneCode(ajv, Object.fromEntries([...own, ...foreign].map((name) => [name, name])));
  const tables = `export default { ${own.join(", ")} };\nexport const foreignValidators = { ${foreign.join(", ")} };`;
  writeFileSync("src/manifest/validators.js", `${code}\n${tables}\n`);
}

function licenceNotices(inputs) {
  const folders = inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []);
  const notices = [...new Set(folders)]
    .toSorted((left, right) => left.localeCompare(right, "en"))
    .map((folder) => {
      const { name, version, license } = readJson(`${folder}/package.json`);
      const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
      return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, "utf8") : ""}`;
    });
  return notices.join(`\n${"-".repeat(72)}\n\n`);
}

compileValidators();
rmSync("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: { skillpm: "src/cli/main.ts", index: "src/index.ts" },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.20",
  mainFields: ["module", "main"],
  // Less to parse at every start. Names stay, so a stack can still be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  metafile: true,
  logLevel: "warning",
  define: { SKILLPM_VERSION: JSON.stringify(readJson("package.json").version) },
  // CommonJS libraries in the bundle call require for Node's own modules.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
});
chmodSync("dist/skillpm.js", 0o755);
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", licenceNotices(Object.keys(metafile.inputs)));
execFileSync(
  process.execPath,
  ["node_modules/typescript/bin/tsc", "--declaration", "--emitDeclarationOnly", "--noCheck"],
  { stdio: ["ignore", 2, 2] },
);
