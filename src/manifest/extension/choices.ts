// What a project has chosen for one extension, and the words by which its components are named.

import { canonicalJson } from "../json.js";
import type { Pin } from "../schemas/lockfile.js";
import type { PlacementChoice } from "../vocabulary.js";
import { componentKinds, listedKinds } from "./kinds.js";
import type { Extension } from "./read.js";

/** All that decides how an extension's bytes are read. */
export interface Choices {
  /** Its name in its source, which scopes its components if no manifest gives one. */
  name: string;
  entry: Pin["entry"];
  /** Undefined for an entry that has never been given one. See `unrepaired.ts`. */
  placement: PlacementChoice | undefined;
  /** The ids of the components that are left out. */
  exclude: readonly string[];
}

export function choicesOf(
  name: string,
  { entry, request, placement }: Pick<Pin, "entry" | "request" | "placement">,
): Choices {
  const chosen = request ? request.placement : placement;
  return {
    name: request?.extension ?? name,
    // The lockfile sorts an entry's keys, and files that are made from it must be the same before and after.
    entry: entry && chosen ? JSON.parse(canonicalJson(entry)) : entry,
    placement: chosen,
    exclude: request?.exclude ?? [],
  };
}

/** Hooks have no names, so they are one component together. Any other id is `<kind>:<name>`. */
export const hooksId = "hooks";

const kindWords = Object.values(componentKinds).map(({ kind }) => kind);

export function isComponentId(word: string): boolean {
  return word === hooksId || kindWords.some((kind) => word.startsWith(`${kind}:`));
}

type Components = Pick<Extension, (typeof listedKinds)[number]["key"] | "hooks" | "servers" | "rules">;

const namedKinds = [...listedKinds, { key: "rules", kind: componentKinds.rules.kind }] as const;

export function idsOf(components: Components): string[] {
  return [
    ...namedKinds.flatMap(({ key, kind }) => components[key].map(({ name }) => `${kind}:${name}`)),
    ...(components.hooks.length > 0 ? [hooksId] : []),
    ...Object.keys(components.servers).map((name) => `mcp:${name}`),
  ];
}

export function withoutExcluded<T extends Components>(components: T, exclude: ReadonlySet<string>): T {
  if (exclude.size === 0) return components;
  const named = namedKinds.map(({ key, kind }) => [
    key,
    components[key].filter(({ name }) => !exclude.has(`${kind}:${name}`)),
  ]);
  return {
    ...components,
    ...Object.fromEntries(named),
    hooks: exclude.has(hooksId) ? [] : components.hooks,
    servers: Object.fromEntries(
      Object.entries(components.servers).filter(([name]) => !exclude.has(`mcp:${name}`)),
    ),
  };
}

/**
 * The components of the package `owner` that a typed word names. It may be an id or only the name in one, with
 * or without the package's name before it, so the `plugin:skill` that an agent shows is understood too. The
 * plural of a kind, such as `rules`, names all that the extension has of it.
 */
export function componentsNamed(word: string, owner: string, { ids, scope, skills }: Extension): string[] {
  const scopes = [owner, scope].flatMap((one) => [`${one}:`, `${one}/`]);
  const forms = [word, ...scopes.flatMap((one) => (word.startsWith(one) ? word.slice(one.length) : []))];
  const exact = ids.filter((id) => forms.includes(id));
  if (exact.length > 0) return exact;
  // An agent shows the command `git/ship` as `git:ship`, and knows a skill by its folder too.
  const names = new Set(forms.map((form) => form.replaceAll(":", "/")));
  for (const { name, path } of skills) if (names.has(path.slice(path.lastIndexOf("/") + 1))) names.add(name);
  const named = ids.filter((id) => names.has(id.slice(id.indexOf(":") + 1)));
  const whole = Object.entries(componentKinds).find(([key]) => forms.includes(key))?.[1].kind;
  return named.length > 0 ? named : ids.filter((id) => id.startsWith(`${whole}:`));
}
