// Builds dist/: the command and the library, which need no other package, their source maps, the types, and the
// bundled libraries' licences and SBOM.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { build, transform } from "esbuild";
import { frequentCommands, groupedChunks } from "./chunks.js";
import { isInLibrary } from "./libraries.js";
import { licenceNotices } from "./licences.js";
import { bundleSbom } from "./sbom.js";
import { compileValidators } from "./validators.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { version } = JSON.parse(readFileSync("package.json", "utf8"));

const sources = readdirSync("src", { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".ts"))
  .map((file) => file.replaceAll(sep, "/"));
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
  // The package ships src/, which is smaller than a copy of it in the maps of both bundles.
  sourcemap: true,
  sourcesContent: false,
  logLevel: "warning",
};
/** Each file that has code in dist/, or only passes on another's exports, and the files that it imports. */
const bundledFiles = new Map();

/**
 * A library's own map leads to files on its author's machine. Without it, ours leads to the file in the release
 * that the SBOM names.
 */
const withoutLibraryMaps = {
  name: "without-library-maps",
  setup(bundler) {
    bundler.onLoad({ filter: /node_modules.*\.[cm]?js$/, namespace: "file" }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(/^\/\/# sourceMappingURL=.*/gm, ""),
    }));
  },
};

/** It does not declare that loading it does nothing, so the tables of its unused formatter would be built at each start. */
const withoutUnusedModules = {
  name: "without-unused-modules",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/string-intern$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, `${path}.js`),
      sideEffects: false,
    }));
  },
};

async function bundle(options) {
  const result = await build({
    ...output,
    // esbuild would take the folder that the process started in.
    absWorkingDir: process.cwd(),
    // If node_modules is a link, its real path must not get into the maps.
    preserveSymlinks: true,
    // Unless it is named, esbuild overlooks this file in a checkout below node_modules.
    tsconfig: "tsconfig.json",
    bundle: true,
    mainFields: ["module", "main"],
    metafile: true,
    external: ["../../dist/parts/*"],
    ...options,
    define: {
      "globalThis.Headers": "undefined",
      SKILLPM_VERSION: JSON.stringify(version),
      SKILLPM_BUILD: JSON.stringify(sourceHash),
      ...options.define,
    },
    plugins: [...(options.plugins ?? []), withoutLibraryMaps, withoutUnusedModules],
  });
  const { inputs, outputs } = result.metafile;
  for (const file of Object.values(outputs).flatMap((one) => Object.keys(one.inputs))) {
    const imports = inputs[file]?.imports.map(({ path }) => path) ?? [];
    bundledFiles.set(file, new Set([...(bundledFiles.get(file) ?? []), ...imports]));
  }
  return result;
}

/** A part is a file that is loaded with `require`, at the moment when the command or the library needs it. */
function buildPart(name, contents, options) {
  const stdin = { contents, resolveDir: "." };
  return bundle({ stdin, format: "cjs", outfile: `dist/parts/${name}.cjs`, ...options });
}

/** Each is built once, since Windows may refuse to let two builds write one file. */
const libraryParts = new Map();

/** Code that cannot await loads a library late with `require`. Such a library becomes a part. */
const requiredLibraries = {
  name: "required-libraries",
  setup(bundler) {
    bundler.onResolve({ filter: /^[\w@][^:]*$/ }, async ({ path, kind, importer }) => {
      if (kind !== "require-call" || isInLibrary(importer)) return undefined;
      const name = path.replace(/\W+/g, "-");
      if (!libraryParts.has(name))
        libraryParts.set(name, buildPart(name, `module.exports = require(${JSON.stringify(path)});`));
      await libraryParts.get(name);
      return { path: `../../dist/parts/${name}.cjs`, external: true };
    });
  },
};

async function buildValidators() {
  const { parts, index } = compileValidators();
  // This code is generated, so there is no source to map it to.
  const options = { minifyIdentifiers: true, sourcemap: false };
  await Promise.all([...parts].map(([name, code]) => buildPart(name, code, options)));
  writeFileSync("src/manifest/validators.js", index);
}

/**
 * A program is split at every `import()`, so that a run parses only the code that it may use. Node loads
 * CommonJS sooner than modules, but esbuild splits only modules, so each file is converted afterwards. It gives
 * the path from dist/ to the file to load.
 */
async function buildProgram(entry, folder, frequent) {
  const options = {
    entryPoints: [entry],
    entryNames: `${folder}/[name]-[hash]`,
    outdir: "dist",
    chunkNames: `${folder}/[name]-[hash]`,
    outExtension: { ".js": ".cjs" },
    splitting: true,
    format: "esm",
    write: false,
    // The conversion reads this map and continues it. It also minifies, so that until then a statement has its
    // own line, and `asAscii` moves no other statement away from its place in the map.
    sourcemap: "inline",
    minifyWhitespace: false,
    lineLimit: 0,
  };
  const { metafile } = await bundle({ ...options, sourcemap: false, plugins: [requiredLibraries] });
  const plugins = [requiredLibraries, groupedChunks(metafile.inputs, frequent)];
  const { outputFiles, metafile: written } = await bundle({ ...options, plugins });
  mkdirSync(`dist/${folder}`);
  await Promise.all(
    outputFiles.map(async ({ path, text }) => {
      const { code, map } = await transform(asAscii(text), {
        ...output,
        // For Node, esbuild would list the exports again, for importers that these files never have.
        platform: "neutral",
        format: "cjs",
        supported: { "dynamic-import": false },
      });
      // A file that only loads others has no source.
      const hasSource = !JSON.parse(map).sources.includes("<stdin>");
      writeFileSync(path, hasSource ? `${code}//# sourceMappingURL=${basename(path)}.map\n` : code);
      if (hasSource) writeFileSync(`${path}.map`, map);
    }),
  );
  // The entry's own file may only pass on the exports of the one that has its code.
  const own = Object.keys(written.outputs).find((file) => entry in written.outputs[file].inputs);
  return `./${folder}/${basename(own)}`;
}

/**
 * The entry is a file by itself, which chooses between two programs. `route` runs before every prompt, so its usual
 * calls have a program of their own. That is one file to load, where the whole program has the same code in ten.
 */
async function buildCommand() {
  const route = await buildProgram("src/cli/route/start.ts", "route", ["src/cli/route/start.ts"]);
  const main = await buildProgram("src/cli/main.ts", "command", frequentCommands);
  const built = { "./route/start.js": route, "./main.js": main };
  const builtPrograms = {
    name: "built-programs",
    setup: (bundler) =>
      bundler.onResolve(
        { filter: /^\.\// },
        ({ path }) => built[path] && { path: built[path], external: true },
      ),
  };
  await bundle({
    entryPoints: ["src/cli/launch.ts"],
    format: "cjs",
    supported: { "dynamic-import": false },
    outfile: "dist/skillpm.cjs",
    define: { SKILLPM_ROUTE_FILE: JSON.stringify(route) },
    plugins: [builtPrograms],
  });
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

rmSync("dist", { recursive: true, force: true, maxRetries: 5 });
await buildValidators();
await buildCommand();
await buildLibrary();
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", licenceNotices(bundledFiles.keys()));
writeFileSync("dist/sbom.cdx.json", bundleSbom(bundledFiles));
// Only the library has types. Those of the command could not be written in a checkout below node_modules.
execFileSync(
  process.execPath,
  ["node_modules/typescript/bin/tsc", "--project", "scripts/tsconfig.types.json"],
  { stdio: ["ignore", 2, 2] },
);
