import { join } from "node:path";
import {
  checkPackage,
  checkSnapshot,
  findingOf,
  ownPackages,
  type PackageCheck,
  stagingContextAt,
} from "../authoring/check.js";
import { secretsIn, staleSignaturesIn } from "../authoring/must-not-ship.js";
import { type AuthorContext, atPackage, shown, takeSnapshot } from "../authoring/package-folder.js";
import { leftOut, neverShipped } from "../authoring/unlisted-files.js";
import type { Offer } from "../install/discover/skills.js";
import { withFolder } from "../install/sources/folder.js";
import type { Source } from "../install/sources/source.js";
import { signatureFileName } from "../manifest/names.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import { listFiles, ownTarballs } from "../publish/file-list.js";
import { checkPackageJson, packageJsonName, readPackageJson } from "../publish/package-json.js";
import type { AuthorFinding, PackageOptions, Report } from "../types.js";

export interface ValidateOptions extends PackageOptions {
  /** Fail on warnings too. */
  strict?: boolean | undefined;
}

export interface ValidateResult extends Report {
  ok: boolean;
  packages: { name: string; kind: "skill" | "extension"; path: string }[];
  findings: AuthorFinding[];
}

type Checked = Pick<ValidateResult, "packages" | "findings">;

/** Checks every package at or below a folder strictly. It writes nothing there, and runs nothing. */
export function validate(options: ValidateOptions = {}): Promise<ValidateResult> {
  return atPackage("validate", options, async (context) => {
    const parts = (await checkAsListed(context)) ?? (await checkAsFolder(context));
    // An extension's files include those of its skills, so one finding can come up twice.
    const findings = [
      ...new Map(parts.flatMap((part) => part.findings).map((one) => [one.message, one])).values(),
    ];
    return {
      ok: !findings.some(({ severity }) => severity === "error" || options.strict),
      packages: parts.flatMap((part) => part.packages),
      findings,
    };
  });
}

/**
 * Checks the folder as it would be packed. It returns undefined if package.json has no `files`, since such a
 * package.json may exist only for a skill's scripts.
 */
async function checkAsListed(context: AuthorContext): Promise<Checked[] | undefined> {
  const file = shown(context.scope, join(context.folder, packageJsonName));
  try {
    const written = readPackageJson(context.folder, file);
    if (written?.files === undefined) return undefined;
    const packageJson = checkPackageJson(written, file);
    const snapshot = await takeSnapshot(context, packageJson);
    const { packages, blockers, findings } = await checkSnapshot(context, snapshot, packageJson.version);
    const unlisted = (await leftOut(context.folder, snapshot, ownTarballs(packageJson))).map(
      ({ code, message }): AuthorFinding => ({
        rule: code,
        severity: "warning",
        package: null,
        path: file,
        line: null,
        message: `${file}: ${message}`,
      }),
    );
    return [
      {
        packages: packages.map((one) => summaryOf(one, context)),
        findings: [
          ...findings,
          ...blockers.map((error) => findingOf(error, context, ".", null)),
          ...unlisted,
        ],
      },
    ];
  } catch (error) {
    rethrowUnlessUserError(error);
    // A program's repository may have skills that its own npm package does not ship.
    if (error.code === "skill-not-found") return undefined;
    return [{ packages: [], findings: [findingOf(error, context, packageJsonName, null)] }];
  }
}

function checkAsFolder(context: AuthorContext): Promise<Checked[]> {
  const spec = { type: "folder", source: shown(context.scope, context.folder), url: context.folder } as const;
  return withFolder(spec, stagingContextAt(context), async (source) => {
    const parts: Checked[] = [];
    const done: string[] = [];
    const offers = await ownPackages(source);
    // The outermost packages come first, since a package's file list covers the packages inside it.
    for (const offer of offers.toSorted(
      (left, right) => left.path.split("/").length - right.path.split("/").length,
    )) {
      if (done.some((path) => `${offer.path}/`.startsWith(`${path}/`))) continue;
      const listed =
        offer.path === "."
          ? undefined
          : await checkAsListed({ ...context, folder: join(context.folder, offer.path) });
      if (listed) done.push(offer.path);
      parts.push(...(listed ?? [await checkInPlace(context, source, offer)]));
    }
    return parts;
  });
}

async function checkInPlace(context: AuthorContext, source: Source, offer: Offer): Promise<Checked> {
  const check = await checkPackage(context, source, offer);
  const { staged } = check;
  const folder = join(context.folder, offer.path);
  const label = shown(context.scope, folder);
  const findingsWithout = (paths: ReadonlySet<string>) => {
    const files = staged?.pin.files.filter(({ path }) => !paths.has(path)) ?? [];
    const blockers = staged
      ? [secretsIn, staleSignaturesIn].flatMap((find) => find(staged.folder, files, label))
      : [];
    const places = new Set([...paths].map((path) => shown(context.scope, join(folder, path))));
    return [
      ...check.findings.filter(({ path }) => !places.has(path)),
      ...blockers.map((error) => findingOf(error, context, offer.path, offer.name)),
    ];
  };
  // Most packages have no finding, and so need no file list.
  const findings = findingsWithout(new Set());
  const unshipped = staged && findings.length > 0 ? await unshippedIn(folder, label) : [];
  return {
    packages: [summaryOf(check, context)],
    findings: unshipped.length > 0 ? findingsWithout(new Set(unshipped)) : findings,
  };
}

/** If no file list can be made, every file counts as shipped. */
async function unshippedIn(folder: string, label: string): Promise<string[]> {
  try {
    const packageJson = readPackageJson(folder, join(label, packageJsonName)) ?? {};
    return await neverShipped(folder, await listFiles(folder, packageJson, [signatureFileName]));
  } catch (error) {
    rethrowUnlessUserError(error);
    return [];
  }
}

function summaryOf(
  { offer: { name, kind, path } }: PackageCheck,
  { scope, folder }: AuthorContext,
): Checked["packages"][number] {
  return { name, kind, path: shown(scope, join(folder, path)) };
}
