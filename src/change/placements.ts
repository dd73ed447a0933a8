import type { Placement } from "../activation/plan/placement.js";
import type { StagingContext } from "../install/sources/source.js";
import { enabledPins } from "../manifest/dependencies.js";
import type { ProjectFile } from "../manifest/project-file.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import type { Warning } from "../platform/context.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import { claimAll, componentsOf } from "../project/components.js";
import type { Stock } from "../project/packages.js";
import type { Current } from "../project/project.js";
import type { Candidate, Owned } from "./candidate.js";

interface Layout {
  wanted: Map<string, Placement>;
  /** `Owned`, with the components of the extensions that the lockfile pins. */
  owned: Owned;
  /** What each extension's agents do not get. */
  warnings: Map<string, Warning[]>;
}

/**
 * Adds the extensions' components to where whole packages are and shall be. Only what may move is fetched for
 * that.
 */
export async function layOut(
  context: StagingContext,
  current: Current,
  { project, skips = () => false }: Candidate,
  whole: { wanted: ReadonlyMap<string, Placement>; owned: Owned },
  stock: Stock,
): Promise<Layout> {
  const { scope } = context;
  const extensionsIn = (placements: ReadonlyMap<string, Placement>) =>
    [...placements.values()].flatMap(({ name, pin }) =>
      pin?.kind === "extension" ? [[name, pin] as const] : [],
    );
  const derive = async (from: ProjectFile, name: string, pin: Pin) => {
    const extension = (await stock.inspect(name, pin))?.facts.extension;
    return extension && componentsOf(scope, from, name, pin, extension);
  };
  const fetchMissing = async (pins: readonly (readonly [string, Pin])[]) => {
    const missing = [];
    for (const [name, pin] of pins)
      if (!skips(name) && !(await stock.inspect(name, pin))) missing.push([name, pin] as const);
    await stock.stage(missing);
  };

  const coming = extensionsIn(whole.wanted);
  await fetchMissing(coming);
  const warnings: Layout["warnings"] = new Map();
  const components: ReadonlyMap<string, Placement>[] = [];
  for (const [name, pin] of coming) {
    const derived = await derive(project, name, pin);
    components.push(
      derived?.placements ??
        new Map([...whole.owned.placed].filter(([, one]) => one.isComponent && one.name === name)),
    );
    warnings.set(name, derived?.warnings ?? []);
  }
  const wanted = new Map(whole.wanted);
  claimAll(wanted, components, (name) => !skips(name));

  const pinned = new Map(whole.owned.pinned);
  const enabled = enabledPins(current.project, current.pins);
  for (const [name, pin] of extensionsIn(whole.owned.pinned).filter(
    ([one]) => enabled.has(one) && !skips(one),
  )) {
    // A clone may have committed entries of an extension that it never installed. A removal must work
    // regardless.
    await fetchMissing([[name, pin]]).catch((error: unknown) => {
      rethrowUnlessUserError(error);
      context.warn(
        "not-checked",
        `${name} could not be fetched at its pin, so any committed entries of it stay: ${error.message}`,
      );
    });
    for (const [path, placement] of (await derive(current.project, name, pin))?.placements ?? []) {
      if (!pinned.has(path)) pinned.set(path, placement);
    }
  }
  return { wanted, owned: { placed: whole.owned.placed, pinned }, warnings };
}
