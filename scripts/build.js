// Builds dist/: the command and the library, which need no other package, the types, and the libraries' licences.
import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Ajv } from "ajv";
import standaloneCode from "ajv/dist/standalone/index.js";
import { build } from "esbuild";
import { precompile } from "./precompile.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const inputs = new Set();

async function bundle(options) {
  const result = await build({
    bundle: true,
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
    ...options,
  });
  for (const input of Object.keys(result.metafile.inputs)) inputs.add(input);
  return result;
}

/** Libraries that are large and seldom needed, and so are parts of their own. */
const apart = /^(@clack|@modelcontextprotocol|@sigstore|(diff|npm-packlist|picomatch|undici|yaml|yauzl)$)/;
const built = new Set();

/** Builds one of the bundles that src/cli/launch.ts loads, and those that it leads to. */
async function buildPart(name, entry, library) {
  const needed = new Set();
  const partOf = (id) => `lib-${id.replace(/\W+/g, "-").replace(/^-/, "")}`;
  const plugin = {
    name: "parts",
    setup(bundler) {
      bundler.onResolve({ filter: apart }, ({ path, importer }) => {
        if (library && !importer.includes("node_modules")) return undefined;
        if (library && !path.startsWith("@sigstore")) return undefined;
        needed.add(path);
        return { path: `./${partOf(path)}.cjs`, external: true };
      });
      // Commander loads this for subcommands that are other programs, and skillpm has none.
      bundler.onResolve({ filter: /^node:child_process$/ }, ({ importer }) =>
        importer.includes("commander") ? { path: "unused", namespace: "empty" } : undefined,
      );
      bundler.onLoad({ filter: /./, namespace: "empty" }, () => ({ contents: "" }));
      // jsonc-parser fills tables of indentation as it loads. They are for formatting, which skillpm never asks of it.
      bundler.onResolve({ filter: /\/string-intern$/ }, ({ path, resolveDir }) => ({
        path: `${resolveDir}/${path}.js`,
        sideEffects: false,
      }));
    },
  };
  const { outputFiles } = await bundle({
    ...entry,
    format: "cjs",
    write: false,
    external: ["../../dist/parts/*"],
    supported: { "dynamic-import": false },
    plugins: [plugin],
  });
  // ASCII needs no decoding, and esbuild leaves the letters of regular expressions as they are.
  const escape = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  writeFileSync(`dist/parts/${name}.cjs`, outputFiles[0].text.replace(/[\u0080-\uffff]/g, escape));
  for (const id of needed) {
    if (built.has(id)) continue;
    built.add(id);
    const contents = `module.exports = require(${JSON.stringify(id)});`;
    await buildPart(partOf(id), { stdin: { contents, resolveDir: "." } }, id);
  }
}

/** Each validator is loaded at its first use: all together take as long as starting Node. */
async function buildValidators() {
  const ajv = new Ajv({ strict: true, allowUnionTypes: true, code: { source: true } });
  const tables = [];
  for (const folder of ["schemas", "schemas/foreign"]) {
    const names = readdirSync(folder).flatMap((file) => /^(\w+)\.schema\.json$/.exec(file)?.[1] ?? []);
    for (const name of names) {
      const contents = standaloneCode(ajv, ajv.compile(readJson(`${folder}/${name}.schema.json`)));
      await buildPart(`schema-${name}`, { stdin: { contents, resolveDir: "." } });
    }
    // The same path leads there from this module and from the library's chunks.
    const getter = (name) =>
      `get ${name}() { return loaded.${name} ??= require("../../dist/parts/schema-${name}.cjs"); }`;
    tables.push(`{ ${names.map(getter).join(", ")} }`);
  }
  writeFileSync(
    "src/manifest/validators.js",
    `const loaded = {};\nexport default ${tables[0]};\nexport const foreignValidators = ${tables[1]};\n`,
  );
}

function licenceNotices() {
  const folders = [...inputs].flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []);
  const notices = [...new Set(folders)]
    .toSorted((left, right) => left.localeCompare(right, "en"))
    .map((folder) => {
      const { name, version, license } = readJson(`${folder}/package.json`);
      const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
      return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, "utf8") : ""}`;
    });
  return notices.join(`\n${"-".repeat(72)}\n\n`);
}

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist/parts", { recursive: true });
await buildValidators();
await buildPart("main", { entryPoints: ["src/cli/main.ts"] });
await bundle({ entryPoints: ["src/cli/launch.ts"], format: "cjs", outfile: "dist/skillpm.cjs" });
chmodSync("dist/skillpm.cjs", 0o755);
precompile();
await bundle({
  entryPoints: ["src/index.ts"],
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  external: ["../../dist/parts/*"],
  splitting: true,
  format: "esm",
  // CommonJS libraries in the bundle call require for Node's own modules.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
});
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", licenceNotices());
execFileSync(
  process.execPath,
  ["node_modules/typescript/bin/tsc", "--declaration", "--emitDeclarationOnly", "--noCheck"],
  { stdio: ["ignore", 2, 2] },
);
