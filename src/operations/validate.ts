import { join } from "node:path";
import {
  type Examined,
  examine,
  findingOf,
  ownOffers,
  review,
  stagingContextAt,
} from "../authoring/check.js";
import { secretsIn, staleSignaturesIn } from "../authoring/must-not-ship.js";
import { atPackage, type Site, shown, takeSnapshot } from "../authoring/package-folder.js";
import { leftOut } from "../authoring/unlisted-files.js";
import type { Offer } from "../install/discover/skills.js";
import { withFolder } from "../install/sources/folder.js";
import type { Source } from "../install/sources/source.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import { ownTarballs } from "../publish/file-list.js";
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

/** The strict check of every package at or below a folder. It writes nothing there, and runs nothing. */
export function validate(options: ValidateOptions = {}): Promise<ValidateResult> {
  return atPackage("validate", options, async (site) => {
    const parts = (await checkAsListed(site)) ?? (await checkAsFolder(site));
    // An extension's check meets the files of its skills again.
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

/** Undefined unless package.json has `files`: without that, it may only be for a skill's scripts. */
async function checkAsListed(site: Site): Promise<Checked[] | undefined> {
  const file = shown(site.scope, join(site.folder, packageJsonName));
  try {
    const written = readPackageJson(site.folder, file);
    if (written?.files === undefined) return undefined;
    const packageJson = checkPackageJson(written, file);
    const snapshot = await takeSnapshot(site, packageJson);
    const { packages, hazards, findings } = await review(site, snapshot, packageJson.version);
    const unlisted = (await leftOut(site.folder, snapshot, ownTarballs(packageJson))).map(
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
        packages: packages.map((one) => summaryOf(one, site)),
        findings: [...findings, ...hazards.map((error) => findingOf(error, site, ".", null)), ...unlisted],
      },
    ];
  } catch (error) {
    rethrowUnlessUserError(error);
    // A program's repository may have skills that its own npm package does not ship.
    if (error.code === "skill-not-found") return undefined;
    return [{ packages: [], findings: [findingOf(error, site, packageJsonName, null)] }];
  }
}

function checkAsFolder(site: Site): Promise<Checked[]> {
  const spec = { type: "folder", source: shown(site.scope, site.folder), url: site.folder } as const;
  return withFolder(spec, stagingContextAt(site), async (source) => {
    const parts: Checked[] = [];
    const done: string[] = [];
    const offers = await ownOffers(source);
    // Outermost first, since a file list speaks for all that is below it.
    for (const offer of offers.toSorted(
      (left, right) => left.path.split("/").length - right.path.split("/").length,
    )) {
      if (done.some((path) => `${offer.path}/`.startsWith(`${path}/`))) continue;
      const listed =
        offer.path === "."
          ? undefined
          : await checkAsListed({ ...site, folder: join(site.folder, offer.path) });
      if (listed) done.push(offer.path);
      parts.push(...(listed ?? [await checkInPlace(site, source, offer)]));
    }
    return parts;
  });
}

async function checkInPlace(site: Site, source: Source, offer: Offer): Promise<Checked> {
  const examined = await examine(site, source, offer);
  const { staged, findings } = examined;
  const label = shown(site.scope, join(site.folder, offer.path));
  const hazards = [secretsIn, staleSignaturesIn].flatMap((find) =>
    staged ? find(staged.folder, staged.pin.files, label) : [],
  );
  return {
    packages: [summaryOf(examined, site)],
    findings: [...findings, ...hazards.map((error) => findingOf(error, site, offer.path, offer.name))],
  };
}

function summaryOf(
  { offer: { name, kind, path } }: Examined,
  { scope, folder }: Site,
): Checked["packages"][number] {
  return { name, kind, path: shown(scope, join(folder, path)) };
}
