// Builds dist/: the command and the library, which need no other package, the types, and the libraries' licences.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build, transform } from "esbuild";
import { groupedChunks } from "./chunks.js";
import { licenceNotices } from "./licences.js";
import { compileValidators } from "./validators.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { version } = JSON.parse(readFileSync("package.json", "utf8"));

const sources = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((file) =>
  file.endsWith(".ts"),
);
const sourceHash = sources
  .toSorted()
  .reduce((hash, file) => hash.update(readFileSync(`src/${file}`)), createHash("sha256").update(version))
  .digest("hex");

const output = {
  platform: "node",
  target: "node20.20",
  // This leaves less to parse at every start. Names stay, so a stack trace can still be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  logLevel: "warning",
};
const bundledFiles = new Set();

async function bundle(options) {
  const result = await build({
    ...output,
    bundle: true,
    mainFields: ["module", "main"],
    metafile: true,
    external: ["../../dist/parts/*"],
    define: { SKILLPM_VERSION: JSON.stringify(version), SKILLPM_BUILD: JSON.stringify(sourceHash) },
    ...options,
  });
  for (const { inputs } of Object.values(result.metafile.outputs))
    for (const file of Object.keys(inputs)) bundledFiles.add(file);
  return result;
}

/** A part is a file that is loaded with `require`, at the moment when the command or the library needs it. */
function buildPart(name, contents, options) {
  const stdin = { contents, resolveDir: "." };
  return bundle({ stdin, format: "cjs", outfile: `dist/parts/${name}.cjs`, ...options });
}

/** Code that cannot await loads a library late with `require`. Such a library becomes a part. */
const requiredLibraries = {
  name: "required-libraries",
  setup(bundler) {
    bundler.onResolve({ filter: /^[\w@][^:]*$/ }, async ({ path, kind, importer }) => {
      if (kind !== "require-call" || importer.includes("node_modules")) return undefined;
      const name = path.replace(/\W+/g, "-");
      await buildPart(name, `module.exports = require(${JSON.stringify(path)});`);
      return { path: `../../dist/parts/${name}.cjs`, external: true };
    });
  },
};

async function buildValidators() {
  const { parts, index } = compileValidators();
  await Promise.all([...parts].map(([name, code]) => buildPart(name, code, { minifyIdentifiers: true })));
  writeFileSync("src/manifest/validators.js", index);
}

/**
 * The command is split at every `import()`, so that a run parses only the code that it may use. Node loads
 * CommonJS sooner than modules, but esbuild splits only modules, so each file is converted afterwards.
 */
async function buildCommand() {
  const options = {
    entryPoints: { skillpm: "src/cli/launch.ts" },
    outdir: "dist",
    chunkNames: "command/[name]-[hash]",
    outExtension: { ".js": ".cjs" },
    splitting: true,
    format: "esm",
    write: false,
  };
  const { metafile } = await bundle({ ...options, plugins: [requiredLibraries] });
  const plugins = [requiredLibraries, groupedChunks(metafile.inputs)];
  const { outputFiles } = await bundle({ ...options, plugins });
  mkdirSync("dist/command");
  await Promise.all(
    outputFiles.map(async ({ path, text }) => {
      const { code } = await transform(text, {
        ...output,
        // For Node, esbuild would list the exports again, for importers that these files never have.
        platform: "neutral",
        format: "cjs",
        supported: { "dynamic-import": false },
      });
      writeFileSync(path, asAscii(code));
    }),
  );
  chmodSync("dist/skillpm.cjs", 0o755);
}

/** Node reads ASCII without decoding it. esbuild escapes other letters everywhere but in regular expressions. */
function asAscii(code) {
  return code.replace(
    /[\u0080-\uffff]/g,
    (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function buildLibrary() {
  return bundle({
    entryPoints: ["src/index.ts"],
    outdir: "dist",
    chunkNames: "chunks/[name]-[hash]",
    splitting: true,
    format: "esm",
    plugins: [requiredLibraries],
    // CommonJS libraries in the bundle call require for Node's own modules.
    banner: {
      js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
    },
  });
}

rmSync("dist", { recursive: true, force: true });
await buildValidators();
await buildCommand();
await buildLibrary();
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", licenceNotices(bundledFiles));
execFileSync(
  process.execPath,
  ["node_modules/typescript/bin/tsc", "--declaration", "--emitDeclarationOnly", "--noCheck"],
  { stdio: ["ignore", 2, 2] },
);
