// What the package holds besides the code: source maps, licences, an SBOM, and a command that needs no build.
import fs from "node:fs";
import { SourceMap } from "node:module";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { copyTree } from "../support/files.js";
import { cycloneDxErrors } from "../support/official-schemas.js";
import { checkout, sandbox } from "../support/sandbox.js";

const read = (...parts) => fs.readFileSync(resolve(checkout, ...parts), "utf8");
const built = fs
  .readdirSync(join(checkout, "dist"), { recursive: true, withFileTypes: true })
  .flatMap((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : []));
const maps = built.filter((file) => file.endsWith(".map"));

/** Makes the look at one folder fail as a bug would. */
const breakStat = `
  const fs = require("node:fs"), { statSync } = fs;
  fs.statSync = (path, options) => {
    if (String(path).endsWith("broken")) throw new TypeError("A bug.");
    return statSync(path, options);
  };
  require("node:module").syncBuiltinESMExports();`;
const callLibrary = `import(${JSON.stringify(pathToFileURL(join(checkout, "dist/index.js")))})
  .then(({ validate }) => validate({ path: "broken" }))
  .catch((error) => console.error(error.stack))`;

test.each([
  ["the command", [join(checkout, "bin/skillpm.cjs"), "validate", "broken"], { SKILLPM_DEBUG: "1" }],
  ["the library", ["--enable-source-maps", "--eval", callLibrary], {}],
])("a stack trace of %s leads to the call in the source", async (_case, args, env) => {
  const { project, spawnNode } = sandbox();
  const preload = project.write({ "break.cjs": breakStat }).at("break.cjs");
  const { stderr } = await spawnNode(["--require", preload, ...args], project.path, env).done;
  const [, file, line, column] = /[\\/](src[\\/]\S+\.ts):(\d+):(\d+)/.exec(stderr) ?? [];
  expect(file, stderr).toBeDefined();
  expect(
    read(file)
      .split("\n")
      [line - 1].slice(column - 1),
  ).toMatch(/^statSync\(/);
});

test("every error that the bundles make maps to a line that makes one", () => {
  const lines = maps.flatMap((file) => {
    const map = new SourceMap(JSON.parse(read(file)));
    return read(file.slice(0, -".map".length))
      .split("\n")
      .flatMap((text, line) =>
        [...text.matchAll(/new [\w.]*SkillpmError\(/g)].map(({ index }) => {
          const { originalSource, originalLine } = map.findEntry(line, index + "new ".length);
          return read(dirname(file), originalSource).split("\n")[originalLine];
        }),
      );
  });
  expect(lines.length).toBeGreaterThan(100);
  expect(lines.filter((line) => !line.includes("new SkillpmError("))).toEqual([]);
});

test("the maps lead only to files of the checkout, and nothing built names its place", () => {
  const sources = maps.flatMap((file) =>
    JSON.parse(read(file)).sources.flatMap((one) =>
      one.endsWith("<stdin>") ? [] : resolve(dirname(file), one),
    ),
  );
  expect(sources.filter((source) => !source.startsWith(checkout) || !fs.existsSync(source))).toEqual([]);
  // A short path, such as /app, could also be a piece of ordinary text.
  const place = join(checkout, "src");
  const spellings = [place, place.replaceAll("\\", "/"), JSON.stringify(place).slice(1, -1)];
  expect(built.filter((file) => spellings.some((one) => read(file).includes(one)))).toEqual([]);
});

test("the SBOM is valid, and it and the licences cover every library in the bundles", async () => {
  const text = read("dist/sbom.cdx.json");
  expect(await cycloneDxErrors(text)).toBeNull();
  const { components, dependencies, metadata } = JSON.parse(text);
  const notices = read("dist/THIRD-PARTY-LICENSES.txt");
  for (const { name, version, components: inside = [] } of components) {
    expect(notices).toContain(`${name} ${version} (`);
    for (const inner of inside) expect(notices).toContain(`${inner.name}, as part of ${name} ${version} (`);
  }

  // The maps are a second witness of what was bundled.
  const mapped = maps
    .flatMap((file) => JSON.parse(read(file)).sources)
    .flatMap((source) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(source)?.[1] ?? []);
  const all = components.flatMap((one) => [one, ...(one.components ?? [])]);
  const names = all.map(({ name }) => name);
  expect([...new Set(mapped)].filter((name) => !names.includes(name))).toEqual([]);
  expect(names).toEqual(expect.arrayContaining(["llhttp", "fast-uri"]));
  expect(names).not.toContain("vitest");

  const { version, integrity } = JSON.parse(read("package-lock.json")).packages["node_modules/tar"];
  const tar = all.find(({ name }) => name === "tar");
  expect(tar.purl).toBe(`pkg:npm/tar@${version}`);
  expect(`sha512-${Buffer.from(tar.hashes[0].content, "hex").toString("base64")}`).toBe(integrity);

  const reached = new Set([metadata.component["bom-ref"]]);
  for (const from of reached)
    for (const to of dependencies.find(({ ref }) => ref === from).dependsOn) reached.add(to);
  expect(components.filter((one) => !reached.has(one["bom-ref"]))).toEqual([]);
});

test("the library's types import no package, since none is installed beside them", () => {
  const files = new Set([join(checkout, "dist/types/index.d.ts")]);
  const packages = [];
  for (const file of files) {
    for (const [, path] of read(file).matchAll(/(?: from |import\()"([^"]+)"/g)) {
      if (path.startsWith(".")) files.add(resolve(dirname(file), path.replace(/\.js$/, ".d.ts")));
      else packages.push(`${path} in ${file}`);
    }
  }
  expect(files.size).toBeGreaterThan(20);
  expect(packages).toEqual([]);
});

test("a command that was not built fails, and says how to get one that works", async () => {
  const { folder, project, spawnNode } = sandbox();
  const installed = folder("installed", { "package.json": '{ "name": "skillpm-cli", "version": "1.2.3" }' });
  copyTree(join(checkout, "bin"), installed.at("bin"));
  const run = () => spawnNode([installed.at("bin/skillpm.cjs"), "--version"], project.path).done;
  const packed = await run();
  expect(packed).toMatchObject({ code: 1, stdout: "" });
  expect(packed.stderr).toMatchInlineSnapshot(`
    "error: skillpm has not been built. An install from git builds it only if scripts are allowed to run.
    hint: Build a tarball from the git address that you installed, and install that instead:
      npm pack --ignore-scripts=false git+<address>
      npm install -g ./skillpm-cli-1.2.3.tgz
    With pnpm, the second command is \`pnpm add -g\`. In a project, leave out -g.
    "
  `);
  installed.write({ "scripts/prepare.js": "" });
  expect((await run()).stderr).toContain(`\n  node "${installed.at("scripts/prepare.js")}"\n`);
});
