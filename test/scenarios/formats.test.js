import fs from "node:fs";
import { Ajv } from "ajv";
import fc from "fast-check";
import { expect, test } from "vitest";
import { editJson } from "../../src/manifest/json-edit.js";
import { schemas } from "../../src/manifest/schemas/index.js";
import { leftIntent } from "../support/authoring.js";
import { link, skills } from "../support/files.js";
import { checkout, sandbox } from "../support/sandbox.js";

const places = {
  project: "skillpm.json",
  personal: "skillpm.local.json",
  lockfile: "skillpm-lock.json",
  manifest: "skills/a/skillpm.package.json",
  generation: ".skillpm/generations/1.json",
  policy: "policy.json",
  pointer: ".skillpm/current.json",
  journal: ".skillpm/journal.json",
};

/** A project that has one file of every format. */
async function withEveryFormat() {
  const box = sandbox();
  const manifest = { schemaVersion: 1, name: "a", author: { name: "x" }, requires: { tools: ["bash"] } };
  box.project.write({
    ...skills(["a", "b"]),
    [places.manifest]: JSON.stringify(manifest),
    [places.policy]: JSON.stringify({
      schemaVersion: 1,
      sources: ["./skills"],
      ignore: [{ rule: "litter", path: "**", reason: "Harmless" }],
      signers: [{ packages: "x", publicKey: "x.pem" }],
    }),
    [places.personal]: JSON.stringify({ schemaVersion: 1, agents: ["roo"], overrides: { gone: "off" } }),
    [places.project]: JSON.stringify({
      schemaVersion: 1,
      consumers: { x: { start: ["true"], timeoutMs: 5000, replay: "safe" } },
    }),
  });
  box.env.SKILLPM_POLICY = places.policy;
  await box.project.ok("trust");
  await box.project.ok("install", "./skills/a", "--as", "c");
  await box.project.ok("install", "./skills/b", "--prepare");
  return box;
}

test("the shipped schemas accept what is written, and agree with zod on damaged copies", async () => {
  const { project, home } = await withEveryFormat();
  const trust = home.readJson(`.config/skillpm/trust/${home.names(".config/skillpm/trust")[0]}`);
  const publishIntent = await leftIntent();
  const { base } = project.readJson(places.generation);
  const generationBase = project.readJson(`.skillpm/generations/base-${base}.json`);
  const pathsIn = (value) =>
    typeof value === "object" && value
      ? Object.keys(value).flatMap((key) => [[key], ...pathsIn(value[key]).map((rest) => [key, ...rest])])
      : [];
  for (const [format, schema] of Object.entries(schemas)) {
    const validate = new Ajv({ strict: true, allowUnionTypes: true }).compile(
      JSON.parse(fs.readFileSync(`${checkout}/schemas/${format}.schema.json`, "utf8")),
    );
    const document = { trust, publishIntent, generationBase }[format] ?? project.readJson(places[format]);
    expect([validate(document), validate(42), validate({ ...document, unknown: 1 })], format).toEqual([
      true,
      false,
      false,
    ]);
    const agree = (path, value) => {
      const copy = structuredClone(document);
      path.slice(0, -1).reduce((parent, key) => parent[key], copy)[path.at(-1)] = value;
      const damaged = JSON.parse(JSON.stringify(copy));
      return validate(damaged) === schema.safeParse(damaged).success;
    };
    const values = fc.oneof(fc.constantFrom(undefined, "", -1, 1.5, [], {}), fc.jsonValue({ maxDepth: 1 }));
    fc.assert(fc.property(fc.constantFrom(...pathsIn(document)), values, agree), { seed: 1, numRuns: 500 });
  }
});

test("a newer format is refused, whichever file has it", async () => {
  const { project } = await withEveryFormat();
  for (const [format, file] of Object.entries(places)) {
    const copy = project.copy(`copy-${format}`);
    copy.editJson(file, (document) => {
      document[Object.keys(document).find((key) => key.endsWith("Version"))] = 3;
      document.novelty = true;
    });
    expect(await copy.fails("newer-format", "install", "./skills/a", "--dry-run")).toMatch(
      /Version 3[^]*Upgrade skillpm/,
    );
  }
});

test.each([
  ['{ "agent": ["codex"] }', "skillpm.json: agent is not a known field"],
  ['{ "packages": { "a": { "source": 1 } } }', "skillpm.json: packages.a.source must be string"],
  ['{ "packages": { "a": {} } }', "packages.a.source is required"],
  [
    '{ "consumers": { "x": { "start": ["x"], "replay": "yes" } } }',
    'consumers.x.replay must be one of ["never","safe"]',
  ],
  ['{\n"copy": true,\n"copy": false\n}', 'skillpm.json:3: "copy" is given twice'],
  ['{\n"copy": true,\n}', "skillpm.json:3: is not valid JSON (a comma before a closing bracket)"],
  ["{\n// note\n}", "skillpm.json:2: is not valid JSON (invalid comment token)"],
  [Buffer.from("\ufeff{}", "utf16le"), "is not UTF-8"],
])("a bad project file is explained (%#)", async (text, message) => {
  expect(await sandbox().project.write({ "skillpm.json": text }).fails("invalid-file", "install")).toContain(
    message,
  );
});

test("a manifest is validated, and needs that cannot be proved stop the install", async () => {
  const { project } = sandbox();
  const withManifest = (more) =>
    project.write({
      ...skills(["a"]),
      [places.manifest]: `\ufeff${JSON.stringify({ schemaVersion: 1, ...more })}`,
    });
  expect(await withManifest({ colour: 1 }).fails("invalid-file", "install", "./skills")).toContain(
    "a/skillpm.package.json: colour is not",
  );
  expect(
    await withManifest({ requires: { capabilities: ["pr.read"] } }).fails(
      "requirement-unproven",
      "install",
      "./skills",
    ),
  ).toContain("pr.read");
  await withManifest({ $schema: "x", "x-team": {}, version: "3.0.0" }).ok("install", "./skills");
  expect(project.pins().a.version).toBe("3.0.0");
});

test("edits keep the project file's mark, indentation, order, line ends, mode and link", async () => {
  const { project } = sandbox();
  const lines = (...more) =>
    [
      "\ufeff{",
      '\t"x-note": { "n": 1.0 },',
      '\t"packages": {',
      ...more,
      '\t\t"b": { "source": "./skills" }',
      "\t},",
      '\t"agents": [ "codex" ]',
      "}",
    ].join("\r\n");
  project.write({
    ...skills(["a", "b"]),
    "config/skills.json": { text: lines(), mode: 0o600 },
    "skillpm.json": link("config/skills.json"),
  });
  await project.ok("install", "./skills/a");
  expect(project.read("config/skills.json")).toBe(
    lines('\t\t"a": {', '\t\t\t"source": "./skills/a"', "\t\t},"),
  );
  expect(project.pins().b.source.path).toBe("b");
  await project.ok("remove", "a");
  expect([project.read("config/skills.json"), fs.statSync(project.at("skillpm.json")).mode & 0o777]).toEqual([
    lines(),
    0o600,
  ]);
});

test("any edit of JSON gives the new value, and no edit gives the old text", () => {
  const key = fc.constantFrom("a", "b", "10", "9", "constructor", "é");
  const { document } = fc.letrec((tie) => ({
    document: fc.dictionary(
      key,
      fc.oneof({ maxDepth: 3 }, fc.string(), fc.array(fc.string()), tie("document")),
      { noNullPrototype: true },
    ),
  }));
  const holds = (old, value, indent) => {
    const text = JSON.stringify(old, null, indent);
    expect(editJson(text, old)).toBe(text);
    expect(JSON.parse(editJson(text, value))).toEqual(value);
  };
  fc.assert(fc.property(document, document, fc.constantFrom(0, 2, "\t"), holds), { seed: 1, numRuns: 500 });
});

test("a field that only a newer skillpm knows says to upgrade, if the lockfile is newer too", async () => {
  const { project } = sandbox();
  project.write({
    "skillpm.json": '{ "presets": [] }',
    "skillpm-lock.json": '{ "lockfileVersion": 1, "packages": {} }',
  });
  expect(await project.fails("invalid-file", "install")).toContain("presets is not a known field");
  project.editJson("skillpm-lock.json", (lockfile) => (lockfile.lockfileVersion = 3));
  expect(await project.fails("newer-format", "install")).toBe(
    "skillpm-lock.json has lockfileVersion 3, and this skillpm reads up to 2.\nUpgrade skillpm.",
  );
});
