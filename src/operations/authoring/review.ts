import { join } from "node:path";
import type { SkillpmError } from "../../platform/errors.js";
import { packageJsonName } from "../../publish/package-json.js";
import { type Examined, examine, ownOffers, sourceOfSnapshot } from "./examine.js";
import { secretsIn, staleSignaturesIn } from "./guards.js";
import { type Site, shown } from "./site.js";
import type { Snapshot } from "./snapshot.js";
import type { AuthorFinding } from "./types.js";

interface Review {
  packages: Examined[];
  /** Secrets and stale signatures. */
  hazards: SkillpmError[];
  /** The packages' own, and any version that is not package.json's. */
  findings: AuthorFinding[];
}

/** Examines the listed files as those who install them will get them. */
export async function review(site: Site, snapshot: Snapshot, version: unknown): Promise<Review> {
  const { copy, files } = snapshot;
  const label = shown(site.scope, site.folder);
  const hazards = [...secretsIn(copy, files, label), ...staleSignaturesIn(copy, files, label)];
  const source = sourceOfSnapshot(site, snapshot);
  const packages: Examined[] = [];
  for (const offer of await ownOffers(source)) packages.push(await examine(site, source, offer));
  const findings = packages.flatMap((one) => one.findings);
  const root = packages.find(({ offer }) => offer.path === ".")?.staged;
  if (typeof version === "string" && root?.facts.version !== undefined && root.facts.version !== version) {
    const path = shown(site.scope, join(site.folder, packageJsonName));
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
  return { packages, hazards, findings };
}

/** Refuses a hazard, and what could not be installed. A breach of the specification is only a warning here. */
export function requireShippable({ context }: Site, { packages, hazards, findings }: Review): void {
  const [refusal] = [...hazards, ...packages.flatMap((one) => one.refusal ?? [])];
  if (refusal) throw refusal;
  for (const { rule, message } of findings) context.warn(rule, message);
}
