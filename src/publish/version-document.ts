// What a registry is told of one version. Its web page and its clients read this rather than the tarball, so
// package.json is brought into the form in which `npm publish` sends it.

import { join, posix } from "node:path";
import hostedGitInfo from "hosted-git-info";
import { isRecord } from "../manifest/json.js";
import { limits } from "../manifest/limits.js";
import type { PackageJson } from "../manifest/schemas/authoring.js";
import { hasCode } from "../platform/errors.js";
import { readBytes } from "../platform/files.js";
import { git } from "../platform/git.js";
import { findGitRoot } from "../platform/work-tree.js";
import { pathInPackage, programsOf } from "./package-json.js";

type Fields = Record<string, unknown>;

/** The copy of the files that are shipped. Nothing is read from any other file, which may be private. */
interface Shipped {
  copy: string;
  paths: readonly string[];
}

/** A field whose value is undefined is not sent. */
export async function versionDocument(
  packageJson: PackageJson,
  shipped: Shipped,
  folder: string,
): Promise<PackageJson> {
  const { name, version, gitHead } = packageJson;
  // Names with an underscore belong to the registry and to npm.
  const own = Object.fromEntries(Object.entries(packageJson).filter(([key]) => !key.startsWith("_")));
  return {
    ...own,
    ...textFields(own, shipped),
    ...addressFields(own),
    ...peopleFields(own, shipped),
    ...fileFields(own, shipped),
    ...dependencyFields(own),
    name,
    version,
    gitHead: gitHead ?? (await commitAt(folder)),
    _id: `${name}@${version}`,
    _nodeVersion: process.versions.node,
  };
}

function textFields(fields: Fields, shipped: Shipped): Fields {
  const file = fields.readme
    ? undefined
    : (shipped.paths.find((path) => /^readme\.(md|mk|mkd|mkdn|mdown|markdown)$/i.test(path)) ??
      shipped.paths.find((path) => path === "README"));
  const readme = file === undefined ? textOf(fields.readme) : readShipped(shipped, file);
  const keywords = typeof fields.keywords === "string" ? fields.keywords.split(/,\s+/) : fields.keywords;
  return {
    readme,
    readmeFilename: file ?? fields.readmeFilename,
    description: textOf(fields.description) ?? (readme && firstParagraph(readme)),
    keywords: Array.isArray(keywords) ? keywords.filter(textOf) : undefined,
  };
}

function firstParagraph(markdown: string): string {
  const lines = markdown.split(/\r?\n/);
  const start = lines.findIndex((line) => /^\s*[^#\s]/.test(line));
  const rest = start < 0 ? [] : lines.slice(start);
  const end = rest.findIndex((line) => line.trim() === "");
  return (end < 0 ? rest : rest.slice(0, end)).join(" ").trim();
}

/** A repository on a well-known host also tells where its home page and its bug reports are. */
function addressFields({ repository, homepage, bugs }: Fields): Fields {
  const written = typeof repository === "string" ? { type: "git", url: repository } : repository;
  const hosted = isRecord(written) ? hostedAt(written.url) : undefined;
  const url = hosted?.getDefaultRepresentation() === "shortcut" ? hosted.https() : hosted?.toString();
  const page = textOf(homepage) ?? hosted?.docs();
  const reports = bugs || hosted?.bugs() || undefined;
  return {
    repository: isRecord(written) && url ? { ...written, url } : written,
    homepage: page === undefined || URL.canParse(page) ? page : `http://${page}`,
    bugs: typeof reports === "string" ? bugsAt(reports) : reports,
  };
}

function bugsAt(address: string): Fields | undefined {
  if (URL.canParse(address)) return { url: address };
  return address.includes("@") ? { email: address } : undefined;
}

function peopleFields({ author, contributors, maintainers }: Fields, shipped: Shipped): Fields {
  const listed = shipped.paths.includes("AUTHORS")
    ? readShipped(shipped, "AUTHORS")
        .split(/\r?\n/)
        .filter((line) => /^\s*[^#\s]/.test(line))
    : undefined;
  const people = (value: unknown) => (Array.isArray(value) ? value.map(personOf) : value);
  return {
    author: personOf(author),
    contributors: people(contributors ?? listed),
    maintainers: people(maintainers),
  };
}

/** A person may be written as `Name <email> (url)`. */
function personOf(person: unknown): unknown {
  if (isRecord(person))
    return { name: person.name, email: person.email ?? person.mail, url: person.url ?? person.web };
  if (typeof person !== "string" || person === "") return person;
  return {
    name: textOf(person.split(/[<(]/, 1)[0]?.trim()),
    email: /<([^<>]+)>/.exec(person)?.[1],
    url: /\(([^()]+)\)/.exec(person)?.[1],
  };
}

/** The fields that name files, and those that npm fills in when it finds certain files. */
function fileFields(fields: Fields, { paths }: Shipped): Fields {
  const filesIn = (kind: "bin" | "man") => {
    const folder = pathInPackage(isRecord(fields.directories) ? fields.directories[kind] : undefined);
    const prefix = posix.join(folder, "/");
    return paths.filter((path) => path.startsWith(prefix) && !posix.basename(path).startsWith("."));
  };
  const pages = [fields.man ?? filesIn("man").filter((path) => /\.\d$/.test(path))].flat();
  const man = pages.map(pathInPackage).filter(textOf);
  const declarations = pathInPackage(fields.main ?? "index.js").replace(/(\.\w+)?$/, ".d.ts");
  const hasTypes = fields.typings === undefined && paths.includes(declarations);
  return {
    bin: programsOf({ name: fields.name, bin: fields.bin ?? filesIn("bin") }),
    man: man.length > 0 ? man : undefined,
    types: fields.types ?? (hasTypes ? `./${declarations}` : undefined),
  };
}

function dependencyFields(fields: Fields): Fields {
  const spelledOut = (ranges: unknown) =>
    isRecord(ranges)
      ? Object.fromEntries(
          Object.entries(ranges).map(([name, range]) => [name, hostedAt(range)?.toString() ?? range]),
        )
      : ranges;
  return {
    dependencies: spelledOut(fields.dependencies),
    devDependencies: spelledOut(fields.devDependencies),
  };
}

/** There is none outside a repository, before its first commit, or without git. */
async function commitAt(folder: string): Promise<string | undefined> {
  if (findGitRoot(folder) === undefined) return undefined;
  try {
    const { failure, stdout } = await git(["rev-parse", "--verify", "HEAD"], { cwd: folder });
    return failure === undefined ? stdout.trim() : undefined;
  } catch (error) {
    if (hasCode(error, "git-missing")) return undefined;
    throw error;
  }
}

function hostedAt(address: unknown) {
  return typeof address === "string" ? hostedGitInfo.fromUrl(address) : undefined;
}

function readShipped({ copy }: Shipped, path: string): string {
  return readBytes(join(copy, path), { length: limits.manifestBytes }).toString();
}

function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}
