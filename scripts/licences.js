// The licence of every library that has code in dist/.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { librariesIn, packageIn } from "./libraries.js";

/** Libraries that are published without their licence, and a library of the same repository that has it. */
const licenceHolders = { "@sigstore/verify": "@sigstore/core" };

/** Gives the text of THIRD-PARTY-LICENSES.txt for these bundled files, or throws if a licence is missing. */
export function licenceNotices(files, modules = "node_modules") {
  const notices = new Map();
  for (const library of librariesIn(files)) {
    const { name, version, license, folder } = library;
    const texts = [licenceText(folder, modules), ...borrowedCodeNotices(library)];
    notices.set(`${name} ${version} (${license})`, texts.join("\n\n"));
    for (const inner of library.contains) {
      const terms = termsOfInner(inner, name, modules);
      notices.set(`${inner.name}, as part of ${name} ${version} (${terms.license})`, terms.text);
    }
  }
  return [...notices]
    .toSorted(([left], [right]) => left.localeCompare(right, "en"))
    .map(([title, text]) => `${title}\n\n${text}\n`)
    .join(`\n${"-".repeat(72)}\n\n`);
}

/** The terms of a library inside another come from an installed copy, or from licence-texts/ if npm has none. */
export function termsOfInner({ name, license }, outer, modules = "node_modules") {
  if (license) return { license, text: textOf(new URL(`licence-texts/${name}.txt`, import.meta.url)) };
  const copy = `${modules}/${name}`;
  if (!existsSync(copy)) throw new Error(`${outer} contains ${name}. Install that, to get its licence.`);
  return { license: packageIn(copy).license, text: licenceText(copy, modules) };
}

function licenceText(folder, modules) {
  const { name } = packageIn(folder);
  const holder = Object.hasOwn(licenceHolders, name) ? `${modules}/${licenceHolders[name]}` : folder;
  const licences = textsIn(holder, licenceFile);
  if (licences.length === 0) throw new Error(`${name} is bundled, but ${holder} has no licence text.`);
  return [...licences, ...textsIn(holder, /^notice(\.(md|txt))?$/i)].join("\n\n");
}

const licenceFile = /^(licen[cs]e|copying)(?!.*\.([cm]?[jt]s|json|map)$)/i;

/** A library credits code that it took from others with a licence file in an inner folder, or a `/*!` comment. */
function borrowedCodeNotices({ folder, files }) {
  const notices = new Set();
  for (const file of files) {
    for (let inner = posix.dirname(file); inner !== folder; inner = posix.dirname(inner))
      for (const text of textsIn(inner, licenceFile))
        notices.add(`For ${inner.slice(folder.length + 1)}:\n\n${text}`);
    for (const [comment] of textOf(file).matchAll(/\/\*![^]*?\*\//g))
      if (/licen[cs]e|copyright/i.test(comment)) notices.add(comment);
  }
  return notices;
}

function textsIn(folder, pattern) {
  return readdirSync(folder, { withFileTypes: true })
    .flatMap((entry) => (!entry.isDirectory() && pattern.test(entry.name) ? entry.name : []))
    .toSorted()
    .map((name) => textOf(`${folder}/${name}`))
    .filter((text) => text !== "");
}

function textOf(file) {
  return readFileSync(file, "utf8").replaceAll("\r\n", "\n").trimEnd();
}
