import type { RuleId } from "../manifest/audit-rules.js";
import { lockfileName } from "../manifest/names.js";
import type { Pins } from "../manifest/schemas/lockfile.js";
import { groupBy, mapConcurrently, present } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { doubtAttestation } from "./attest.js";
import { cachedRepository } from "./sources/git-cache.js";
import { isReachable } from "./sources/git-refs.js";
import { sourcesAtOnce, withSource } from "./sources/open.js";
import type { Workspace } from "./sources/source.js";
import { joinPaths } from "./sources/source-paths.js";
import { specOfPin } from "./sources/spec.js";
import { digestInSource } from "./stage.js";

export interface Disproof {
  name: string;
  rule: RuleId;
  message: string;
}

/** Asks each pin's source whether it holds the pinned bytes. What the cache remembers is not its answer. */
export async function proveSources(pins: Pins, workspace: Workspace): Promise<Disproof[]> {
  // One repository's commits go in turn, since fetching one of them cuts the history that another needs.
  const sources = groupBy(pins, ([, { source }]) => source.url).values();
  const results = await mapConcurrently(sources, sourcesAtOnce, async (ofSource) => {
    const found: Disproof[][] = [];
    for (const group of groupBy(ofSource, ([, { source }]) =>
      JSON.stringify({ ...source, path: "" }),
    ).values())
      found.push(await proveRevision(new Map(group), workspace));
    return found.flat();
  });
  return results.flat();
}

async function proveRevision(pins: Pins, workspace: Workspace): Promise<Disproof[]> {
  const { source } = present([...pins.values()][0]);
  const ofAll = (rule: RuleId, message: string) =>
    [...pins.keys()].map((name) => ({ name, rule, message: `${name}: ${message}` }));
  try {
    const spec = { ...specOfPin(source), integrity: undefined, path: undefined };
    if (
      source.type === "git" &&
      !(await isReachable(cachedRepository(spec, workspace.context), source.commit))
    ) {
      const causes = "it may be a fork's or a pull request's, or a force-push dropped it";
      return ofAll(
        "commit-unreachable",
        `no branch or tag of ${source.url} leads to ${source.commit}; ${causes}`,
      );
    }
    const packages = [...pins].map(([name, pin]) => ({
      name,
      pin,
      path: present(joinPaths(pin.source.path)),
    }));
    const digests = await withSource(spec, workspace, (opened) => digestInSource(opened, packages));
    const found: Disproof[] = [];
    for (const [{ name, pin }, digest] of digests) {
      const doubt =
        digest === pin.digest
          ? pin.attestation && (await doubtAttestation(pin, pins, workspace))
          : `${source.url} gives ${digest}, but ${lockfileName} pins ${pin.digest}`;
      if (doubt) found.push({ name, rule: "source-mismatch", message: `${name}: ${doubt}` });
    }
    return found;
  } catch (error) {
    if (!(error instanceof SkillpmError) || error.code === "interrupted") throw error;
    const isUnreached = ["source-unavailable", "git-missing", "locked"].includes(error.code);
    return ofAll(isUnreached ? "source-unchecked" : "source-mismatch", error.message);
  }
}
