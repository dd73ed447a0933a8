// The licence of every library that has code in dist/.
import { existsSync, readdirSync, readFileSync } from "node:fs";

/** Libraries that are published without their licence, and a library of the same repository that has it. */
const licenceHolders = { "@sigstore/verify": "@sigstore/core" };

/** A bundler names the origin of each piece of code in a comment above it. */
const originComment = /^\/\/(?:#region)? \S*node_modules\/((?:@[\w.-]+\/)?[\w.-]+)\/\S+$/gm;

/** Gives the text of THIRD-PARTY-LICENSES.txt for these bundled files, or throws if a licence is missing. */
export function licenceNotices(files, modules = "node_modules") {
  const notices = new Map();
  const add = (title, folder) => notices.has(title) || notices.set(title, licenceText(folder, modules));
  for (const file of files) {
    const folder = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0];
    if (!folder) continue;
    const { name, version, license } = packageIn(folder);
    add(`${name} ${version} (${license})`, folder);
    // Some libraries are bundles themselves. The text then comes from an installed copy of what they contain.
    for (const [, inner] of readFileSync(file, "utf8").matchAll(originComment)) {
      const copy = `${modules}/${inner}`;
      if (!existsSync(copy)) throw new Error(`${name} contains ${inner}. Install that, to get its licence.`);
      add(`${inner}, as part of ${name} ${version} (${packageIn(copy).license})`, copy);
    }
  }
  return [...notices]
    .toSorted(([left], [right]) => left.localeCompare(right, "en"))
    .map(([title, text]) => `${title}\n\n${text}\n`)
    .join(`\n${"-".repeat(72)}\n\n`);
}

function packageIn(folder) {
  return JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
}

function licenceText(folder, modules) {
  const { name } = packageIn(folder);
  const holder = name in licenceHolders ? `${modules}/${licenceHolders[name]}` : folder;
  const read = (pattern) =>
    readdirSync(holder)
      .filter((file) => pattern.test(file))
      .map((file) => readFileSync(`${holder}/${file}`, "utf8").trimEnd());
  const licences = read(/^licen[cs]e/i).filter((text) => text !== "");
  if (licences.length === 0) throw new Error(`${name} is bundled, but ${holder} has no licence text.`);
  return [...licences, ...read(/^notice/i)].join("\n\n");
}
