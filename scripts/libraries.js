// Finds the libraries that have code in dist/. The licence notices and the SBOM are both written from this list.
import { existsSync, readFileSync } from "node:fs";
import { relative, sep } from "node:path";

/** Code that a library holds with no mark of its origin, by the files that it is in. */
const unmarked = [{ files: /\/undici\/lib\/llhttp\//, name: "llhttp", license: "MIT" }];

/** A bundler names the origin of each piece of code in a comment above it, or in a source map. */
const originComment = /^\/\/(?:#region)? (\S*node_modules\/\S+)$/gm;

/**
 * Groups bundled files by library. Paths are as esbuild gives them, with `/` on every system. `contains` has the
 * libraries that one has bundled into itself. Those with a `license` of their own are not from npm.
 */
export function librariesIn(files) {
  const libraries = new Map();
  for (const file of sorted(files)) {
    const folder = libraryFolderOf(file);
    if (folder === undefined) continue;
    if (!libraries.has(folder)) {
      const { name, version, license } = packageIn(folder);
      libraries.set(folder, { name, version, license, folder, files: [], contains: new Map() });
    }
    const library = libraries.get(folder);
    library.files.push(file);
    for (const inner of containedIn(file)) library.contains.set(`${inner.name}@${inner.version}`, inner);
  }
  return [...libraries.values()].map((one) => ({ ...one, contains: [...one.contains.values()] }));
}

export function libraryFolderOf(file) {
  return /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0];
}

/** Takes an absolute path. The checkout may itself lie in a node_modules folder, as it does after Bun's install. */
export function isInLibrary(file) {
  return relative(".", file).split(sep).includes("node_modules");
}

/** In an order that no locale changes. */
export function sorted(texts) {
  return [...texts].toSorted((left, right) => Number(left > right) - Number(left < right));
}

export function packageIn(folder) {
  return JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
}

function containedIn(file) {
  const origins = [
    ...[...readFileSync(file, "utf8").matchAll(originComment)].map(([, path]) => path),
    ...(existsSync(`${file}.map`) ? JSON.parse(readFileSync(`${file}.map`, "utf8")).sources : []),
  ];
  const marked = origins.flatMap((path) => {
    const [, above, name] = /^(.*node_modules\/)((?:@[\w.-]+\/)?[\w.-]+)\//.exec(path) ?? [];
    // Only pnpm's folders tell the version.
    return name ? { name, version: /\.pnpm\/@?[^@/]+@([^_/]+)[^/]*\/node_modules\/$/.exec(above)?.[1] } : [];
  });
  const known = unmarked.filter(({ files }) => files.test(file));
  return [...marked, ...known.map(({ name, license }) => ({ name, license }))];
}
