import { posix } from "node:path";
import { requireGeneration } from "../activation/history/generations.js";
import type { Lease } from "../activation/history/leases.js";
import { openArchive } from "../activation/history/store.js";
import { dependentsOf } from "../manifest/dependencies.js";
import { choicesOf } from "../manifest/extension/choices.js";
import { describeComponents } from "../manifest/extension/summary.js";
import { bodyOf } from "../manifest/frontmatter.js";
import { skillFileName } from "../manifest/names.js";
import { readPackageFacts, requirementsOf } from "../manifest/package-facts.js";
import { describePackage, suits } from "../manifest/package-summary.js";
import type { Catalog, CatalogEntry, CatalogFilter } from "../manifest/public-types.js";
import type { Scope } from "../manifest/scope.js";
import { installedFiles } from "../manifest/transforms.js";
import { sortedEntries } from "../platform/collections.js";
import { yieldIfDue } from "../platform/context.js";
import { SkillpmError } from "../platform/errors.js";
import { readHead } from "../platform/tree.js";
import { namesInUse } from "./personal.js";
import { recordedState } from "./state.js";

/**
 * Builds a generation's catalog from the store, never from the agents' folders, so no later switch or edit changes it.
 * Releasing the catalog releases the lease. If this throws, the caller must release the lease.
 */
export async function catalogOf(
  scope: Scope,
  lease: Lease,
  filter: CatalogFilter,
  signal?: AbortSignal,
): Promise<Catalog> {
  const { generation } = lease;
  const record = requireGeneration(scope, generation);
  const state = recordedState(scope, record);
  const inUse = namesInUse(state);
  const pins = new Map([...state.enabled].filter(([name]) => inUse.has(name)));
  const absent = record.absent.filter((name) => pins.has(name));
  for (const name of absent) pins.delete(name);
  const packages: CatalogEntry[] = [];
  for (const [name, pin] of sortedEntries(pins)) {
    await yieldIfDue(signal);
    const facts = await readPackageFacts(openArchive(scope, pin), name, pin.kind, choicesOf(name, pin));
    const { description, manifest, extension } = facts;
    const entry = {
      ...describePackage(name, pin),
      description: description ?? null,
      allowedProfiles: manifest?.allowedProfiles ?? null,
      requiredTools: manifest?.requires?.tools ?? [],
      requiredCapabilities: requirementsOf(facts).capabilities ?? [],
      components: describeComponents(extension),
    };
    if (suits(entry, filter)) packages.push(entry);
    else pins.delete(name);
  }

  const { capabilities } = filter;
  const needy = packages.filter(({ requiredCapabilities }) => requiredCapabilities.length > 0);
  await capabilities?.negotiate?.(needy.flatMap(({ requiredCapabilities }) => requiredCapabilities));
  const dependents = dependentsOf(pins);

  /** The packages that lack a capability now, and those that depend on them. */
  function withdrawn(): Set<string> {
    const lacks = ({ requiredCapabilities }: CatalogEntry) =>
      requiredCapabilities.some((one) => capabilities?.has(one) === false);
    const names = new Set(needy.filter(lacks).map(({ name }) => name));
    for (const name of names) for (const dependent of dependents.get(name) ?? []) names.add(dependent);
    return names;
  }

  let isReleased = false;
  function pinOf(name: string) {
    if (isReleased) throw new SkillpmError("usage", "The catalog was released.", "Open a new one.");
    const pin = pins.get(name);
    if (pin && !withdrawn().has(name)) return pin;
    throw new SkillpmError("unknown-package", `The catalog has no package ${name}.`, "See its `packages`.");
  }
  async function readFile(name: string, path: string): Promise<Buffer> {
    const tree = openArchive(scope, pinOf(name));
    if (!tree.entries.has(path))
      throw new SkillpmError("usage", `${name} has no file ${path}.`, "See `listFiles`.");
    return readHead(tree, path, Number.MAX_SAFE_INTEGER);
  }
  return {
    generation,
    get packages() {
      const gone = withdrawn();
      return gone.size === 0 ? packages : packages.filter(({ name }) => !gone.has(name));
    },
    absent,
    listFiles: (name) => installedFiles(pinOf(name)).map(({ path }) => path),
    readFile,
    async readBody(name, skill) {
      const parts = skill === undefined ? [] : packages.find((one) => one.name === name)?.components;
      const folder = parts?.find((one) => one.kind === "skill" && one.name === skill)?.path ?? skill ?? ".";
      return bodyOf(await readFile(name, posix.join(folder, skillFileName)));
    },
    release() {
      isReleased = true;
      lease.release();
    },
  };
}
