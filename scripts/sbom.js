// Lists what is in dist/ as CycloneDX 1.6. Bundling hides the libraries from `npm audit`, so scanners need this.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { librariesIn, libraryFolderOf, packageIn, sorted } from "./libraries.js";
import { termsOfInner } from "./licences.js";

/**
 * `imports` maps each bundled file to the files that it imports. The document holds no time and no path, and its
 * serial number is a hash of the rest, so the same source and lockfile give the same bytes on any machine.
 */
export function bundleSbom(imports) {
  const own = packageIn(".");
  const libraries = librariesIn(imports.keys());
  const locked = JSON.parse(readFileSync("package-lock.json", "utf8")).packages;
  const purls = new Map(libraries.map((library) => [library.folder, purlOf(library)]));
  // npm may install one release of a library in several folders.
  const components = new Map(libraries.map((one) => [purlOf(one), componentOf(one, locked[one.folder])]));

  const needs = new Map([own.name, ...components.keys()].map((purl) => [purl, new Set()]));
  const ownerOf = (file) => purls.get(libraryFolderOf(file)) ?? own.name;
  for (const [file, targets] of imports)
    for (const target of targets)
      if (ownerOf(target) !== ownerOf(file) && purls.has(libraryFolderOf(target)))
        needs.get(ownerOf(file)).add(ownerOf(target));

  const content = {
    version: 1,
    metadata: {
      lifecycles: [{ phase: "build" }],
      // skillpm is not on npm, so it has no package URL.
      component: { type: "application", "bom-ref": own.name, ...described(own) },
    },
    components: sorted(components.keys()).map((purl) => components.get(purl)),
    dependencies: sorted(needs.keys()).map((ref) => ({ ref, dependsOn: sorted(needs.get(ref)) })),
  };
  const document = {
    $schema: "http://cyclonedx.org/schema/bom-1.6.schema.json",
    bomFormat: "CycloneDX",
    specVersion: "1.6",
    serialNumber: `urn:uuid:${uuidOf(JSON.stringify(content))}`,
    ...content,
  };
  return `${JSON.stringify(document, null, 2)}\n`;
}

function componentOf(library, { integrity }) {
  const purl = purlOf(library);
  const digest = /\bsha512-(\S+)/.exec(integrity)?.[1];
  const inside = library.contains.map((inner) => ({
    type: "library",
    ...described({ ...inner, license: termsOfInner(inner, library.name).license }),
    purl: inner.license ? undefined : purlOf(inner),
  }));
  return {
    type: "library",
    "bom-ref": purl,
    ...described(library),
    purl,
    hashes: digest && [{ alg: "SHA-512", content: Buffer.from(digest, "base64").toString("hex") }],
    components: inside.length > 0 ? inside : undefined,
  };
}

function described({ name, version, license }) {
  if (typeof license !== "string")
    throw new Error(`${name} is bundled, but its package.json names no licence.`);
  return { name, version, licenses: [{ expression: license }] };
}

function purlOf({ name, version }) {
  return `pkg:npm/${name.replace(/^@/, "%40")}${version ? `@${encodeURIComponent(version)}` : ""}`;
}

/** Version 8 is the one for a UUID that is made by a method of one's own. */
function uuidOf(text) {
  const hex = createHash("sha256").update(text).digest("hex");
  return [
    hex.slice(0, 8),
    hex.slice(8, 12),
    `8${hex.slice(12, 15)}`,
    `8${hex.slice(15, 18)}`,
    hex.slice(18, 30),
  ].join("-");
}
