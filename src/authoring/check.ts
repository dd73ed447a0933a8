import { mkdtempSync } from "node:fs";
import { basename, join, posix } from "node:path";
import { allOffers } from "../install/discover/match.js";
import { discoverAll, type Offer } from "../install/discover/skills.js";
import type { Source, StagingContext } from "../install/sources/source.js";
import { indexTree } from "../install/sources/tree-index.js";
import { type StagedPackage, stagePackages } from "../install/stage/stage.js";
import { auditRules } from "../manifest/audit-rules.js";
import { skillHeadBytes } from "../manifest/frontmatter.js";
import { manifestFileName, normaliseName, skillFileName } from "../manifest/names.js";
import { rethrowUnlessUserError, SkillpmError } from "../platform/errors.js";
import { readBytes } from "../platform/files.js";
import { folderTree } from "../platform/folder-tree.js";
import { examineFile } from "../platform/hash.js";
import { textScanner } from "../provenance/text-scan.js";
import { packageJsonName } from "../publish/package-json.js";
import type { AuthorFinding, TokenOptions } from "../types.js";
import { checkFrontmatter } from "./frontmatter.js";
import { secretsIn, staleSignaturesIn, tokensAmong } from "./must-not-ship.js";
import type { Snapshot } from "./package-folder.js";
import { type AuthorContext, shown } from "./package-folder.js";

// A package is checked by staging it as an install would, so that the check and the install cannot disagree.

export interface PackageCheck {
  offer: Offer;
  /** Why an install would refuse it. */
  refusal?: SkillpmError;
  staged?: StagedPackage;
  findings: AuthorFinding[];
}

export function stagingContextAt(context: AuthorContext): StagingContext {
  return {
    ...context,
    outputs: () => new Set(),
    newFolder: () => join(mkdtempSync(join(context.scratch, "staged-")), "package"),
  };
}

/** Presents the snapshot as a source from a registry, so that a dependency on a local path is refused. */
export function sourceOfSnapshot(
  { folder, scope, signal }: AuthorContext,
  { copy, files }: Snapshot,
): Source {
  const index = indexTree(folderTree(copy, new Map(files.map(({ path }) => [path, "file"])), signal));
  const url = "a registry";
  return {
    spec: { type: "npm", source: `the listed files of ${shown(scope, folder)}`, url },
    folderName: basename(folder),
    pinAt: (path) => ({ type: "npm", url, path, version: "0.0.0", integrity: "" }),
    index: async () => index,
  };
}

/**
 * The packages that the source itself publishes. This leaves out those that its marketplace points to
 * elsewhere, and those installed in its own agent folders.
 */
export async function ownPackages(source: Source): Promise<Offer[]> {
  const offers = (await discoverAll(source)).filter(({ remote }) => !remote);
  const usual = new Set(allOffers(offers));
  return offers.filter((offer) => usual.has(offer) || offer.path === ".");
}

export async function checkPackage(
  context: AuthorContext,
  source: Source,
  offer: Offer,
): Promise<PackageCheck> {
  const { kind, name, path } = offer;
  try {
    const problem = offer.problem ?? offer.nameProblem;
    if (problem) throw new SkillpmError(`invalid-${kind}`, `${problem}.`, `Correct the ${kind}.`);
    const [staged] = await stagePackages(
      source,
      [{ ...offer, request: undefined }],
      stagingContextAt(context),
    );
    const folderName = path === "." ? source.folderName : posix.basename(path);
    return { offer, staged, findings: staged ? findingsOn(staged, folderName, context, path) : [] };
  } catch (error) {
    rethrowUnlessUserError(error);
    return { offer, refusal: error, findings: [findingOf(error, context, path, name)] };
  }
}

/** Turns an error that would stop a command into a finding, with the error's code as its rule. */
export function findingOf(
  error: SkillpmError,
  context: AuthorContext,
  path: string,
  name: string | null,
): AuthorFinding {
  const at = shown(context.scope, join(context.folder, path));
  return { rule: error.code, severity: "error", package: name, path: at, line: null, message: error.message };
}

function findingsOn(
  { name, folder, pin, facts: { skill, extension, manifest }, warnings }: StagedPackage,
  folderName: string,
  context: AuthorContext,
  below: string,
): AuthorFinding[] {
  const { findings, add } = findingList(context, below, name);
  if (skill) {
    const head = readBytes(join(folder, skillFileName), { length: skillHeadBytes });
    for (const { rule, severity, line, message } of checkFrontmatter(head, skill, folderName))
      add(rule, severity, skillFileName, message, line);
    if (manifest?.name && normaliseName(manifest.name) !== name)
      add(
        "skill-name",
        "error",
        manifestFileName,
        `The name is "${manifest.name}", but the skill's is "${name}".`,
      );
  }
  for (const { path } of pin.files) scanText(folder, path, add);
  for (const note of extension?.notes ?? [])
    add("not-placed", note.kind === "left-out" ? "error" : "warning", ".", `${note.text}.`);
  for (const { code, message } of warnings) if (code === "lfs-pointer") add(code, "error", ".", message);
  return findings;
}

type AddFinding = (
  rule: string,
  severity: AuthorFinding["severity"],
  file: string,
  text: string,
  line?: number | null,
) => void;

/** Collects findings on the files of the package `name`, which lies at `below` in the author's folder. */
function findingList(context: AuthorContext, below: string, name: string | null) {
  const findings: AuthorFinding[] = [];
  const add: AddFinding = (rule, severity, file, text, line = null) => {
    const path = shown(context.scope, join(context.folder, below, file));
    const message = `${path}${line ? `:${line}` : ""}: ${text}`;
    findings.push({ rule, severity, package: name, path, line, message });
  };
  return { findings, add };
}

function scanText(folder: string, path: string, add: AddFinding): void {
  const scanner = textScanner(path, ({ rule, line, what }) =>
    add(rule, auditRules[rule].severity, path, `It has ${what}.`, line),
  );
  examineFile(join(folder, path), scanner);
}

/** A collection also ships files that belong to none of its packages. No audit reads them, but anyone can. */
function tokensOutside(
  packages: readonly PackageCheck[],
  { copy, files }: Snapshot,
  context: AuthorContext,
): AuthorFinding[] {
  const scanned = new Set(
    packages.flatMap(
      ({ offer, staged }) => staged?.pin.files.map(({ path }) => posix.join(offer.path, path)) ?? [],
    ),
  );
  const { findings, add } = findingList(context, ".", null);
  for (const { path } of files) if (!scanned.has(path)) scanText(copy, path, add);
  return findings.filter(({ rule }) => rule === "embedded-token");
}

interface SnapshotCheck {
  packages: PackageCheck[];
  /** Secret files and stale signatures, which must not be shipped. */
  blockers: SkillpmError[];
  /** The findings of all packages, and one more if the root package's version is not that of package.json. */
  findings: AuthorFinding[];
}

/** Checks the listed files in the form in which users will install them. */
export async function checkSnapshot(
  context: AuthorContext,
  snapshot: Snapshot,
  version: unknown,
): Promise<SnapshotCheck> {
  const { copy, files } = snapshot;
  const label = shown(context.scope, context.folder);
  const blockers = [...secretsIn(copy, files, label), ...staleSignaturesIn(copy, files, label)];
  const source = sourceOfSnapshot(context, snapshot);
  const packages: PackageCheck[] = [];
  for (const offer of await ownPackages(source)) packages.push(await checkPackage(context, source, offer));
  const findings = [
    ...packages.flatMap((one) => one.findings),
    ...tokensOutside(packages, snapshot, context),
  ];
  const root = packages.find(({ offer }) => offer.path === ".")?.staged;
  if (typeof version === "string" && root?.facts.version !== undefined && root.facts.version !== version) {
    const path = shown(context.scope, join(context.folder, packageJsonName));
    const message = `${path}: The version is ${version}, but the package calls itself ${root.facts.version}.`;
    findings.push({
      rule: "version-mismatch",
      severity: "error",
      package: root.name,
      path,
      line: null,
      message,
    });
  }
  return { packages, blockers, findings };
}

/**
 * Throws if there is a blocker, a package that could not be installed, or a token that is not allowed. All
 * other findings are only warnings here.
 */
export function requireShippable(
  context: AuthorContext,
  { packages, blockers, findings }: SnapshotCheck,
  { allowTokens }: TokenOptions,
): void {
  const [refusal] = [
    ...blockers,
    ...packages.flatMap((one) => one.refusal ?? []),
    ...(allowTokens ? [] : tokensAmong(findings)),
  ];
  if (refusal) throw refusal;
  for (const { rule, message } of findings) context.warn(rule, message);
}
