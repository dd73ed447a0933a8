import { basename, dirname, join, posix, relative } from "node:path";
import { sameContent, textContent } from "../activation/plan/disk.js";
import { entryPlacement, type Placement, partPlacement } from "../activation/plan/placement.js";
import { type AdaptedSkill, adaptSkills, reachingScripts } from "../agents/components/adapt-skills.js";
import { configuredFolders } from "../agents/components/folders.js";
import { type Subject, wholeId } from "../agents/components/names.js";
import { outputsOf, type Unguarded } from "../agents/components/outputs.js";
import { codexScopeFile } from "../agents/components/translation.js";
import type { Output } from "../agents/components/translators.js";
import { wholeAgents } from "../agents/components/whole.js";
import { isServed } from "../agents/layout.js";
import { sourceFolderOf } from "../install/sources/folder.js";
import { entryPath } from "../manifest/config/entries.js";
import { filesByFolder } from "../manifest/extension/contents.js";
import { claudePlugin } from "../manifest/extension/formats.js";
import type { Extension } from "../manifest/extension/read.js";
import { withFoldersInProse } from "../manifest/extension/variables.js";
import { skillFileName } from "../manifest/names.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import type { Scope } from "../manifest/scope.js";
import { diskPath, scopePath } from "../manifest/scope.js";
import { installedFiles } from "../manifest/transforms.js";
import { blame } from "../platform/blame.js";
import { assertDefined, memoised } from "../platform/collections.js";
import type { Warning } from "../platform/context.js";
import { linkedFileInCheckout, realFolderInCheckout } from "../platform/disk-traits.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { toPosix } from "../platform/paths.js";
import { extensionWarnings } from "./component-warnings.js";
import type { Inspection } from "./inspection.js";
import { switchedCopiesOf } from "./on-demand.js";
import { switchesOf, withPersonalPlaces } from "./personal-components.js";
import type { ProjectState } from "./state.js";
import { placerOf } from "./writable-paths.js";

export interface PlacedComponents {
  placements: Map<string, Placement>;
  /** The paths and names that no other package may have, each with the id of the component that could give way. */
  claims: Map<string, string>;
  /** The agents that load it whole. */
  whole: ReadonlySet<string>;
  unguarded: Unguarded[];
  /** For a skill on demand: an agent's switch is left out, since it is personal and its place is the team's. */
  lacksSwitch?: boolean;
  /** One warning for each part that agents do not get as it was published. */
  warnings: Warning[];
}

/** Each skills folder, with the ids of the chosen agents that read it. */
const skillsFoldersOf = memoised(({ scope, skillRoots, agents }: ProjectState) =>
  skillRoots().map((root) => ({
    ...root,
    readers: agents().flatMap((agent) => (isServed(scope, agent, [root]) ? agent.id : [])),
  })),
);

/** A folder of an extension, as one agent's path shall have it. */
interface Part {
  /** Its folder in the package. Without one it has only `texts`. */
  folder: string | undefined;
  texts?: ReadonlyMap<string, string> | undefined;
  lacks?: (file: string) => boolean;
  /** Where a link may lead in place of a copy. */
  link?: string | undefined;
}

/** What a package occupies besides its own folder, if it has components and its bytes could be read. */
export function derivedFrom(
  state: ProjectState,
  name: string,
  pin: Pin,
  inspection: Inspection | undefined,
): PlacedComponents | undefined {
  const extension = inspection?.facts.extension;
  if (extension) return componentsOf(state, name, pin, extension);
  if (!inspection?.switched) return undefined;
  const copiesIn = (one: ProjectState) => switchedCopiesOf(one, name, pin, inspection);
  const ideal = copiesIn(state);
  if (!state.personal) return ideal;
  const placed = withPersonalPlaces(state, state.personal, { name }, (one) =>
    one === state ? ideal : copiesIn(one),
  );
  const contentsOf = ({ placements }: PlacedComponents) =>
    [...placements.values()].map(({ content }) => content);
  const lacksSwitch = contentsOf(ideal).some(
    (one) => !contentsOf(placed).some((other) => sameContent(one, other)),
  );
  return { ...placed, warnings: ideal.warnings, lacksSwitch };
}

/** Returns every path and config entry that an extension occupies besides its own folder. */
function componentsOf(state: ProjectState, name: string, pin: Pin, extension: Extension): PlacedComponents {
  const componentsIn = (one: ProjectState) => placeComponents(one, name, pin, extension);
  if (!state.personal) return componentsIn(state);
  const placed = withPersonalPlaces(state, state.personal, { name, extension }, componentsIn);
  const switches = switchesOf(state, name, placed.whole.has("claude-code") ? extension.scope : undefined);
  return { ...placed, placements: new Map([...placed.placements, ...switches]) };
}

function placeComponents(
  state: ProjectState,
  name: string,
  pin: Pin,
  extension: Extension,
): PlacedComponents {
  const { scope } = state;
  const subject: Subject = { name, extension, prefixed: new Set(pin.prefixed) };
  const roots = skillsFoldersOf(state);
  const whole = wholeAgents(
    subject,
    roots.map(({ readers }) => readers),
    scope,
  );
  const { outputs, warnings, unguarded } = outputsOf(
    subject,
    pin,
    { chosen: state.agents(), whole, isIgnored: !scope.global && state.settings.vendor === false },
    scope,
  );
  const home = `${assertDefined(state.roots().at(-1)).path}/${name}`;
  const homes = [home];
  const mayLink = state.mayLink();
  const [placements, claims] = [new Map<string, Placement>(), new Map<string, string>()];
  const ownSource = sourceFilesOf(scope, pin);
  const files = new Map(installedFiles(pin).map((file) => [file.path, file]));
  const folders = filesByFolder(files.keys());
  const has = (path: string) => files.has(path) || folders.has(path);
  const toHome = (from: string, folder = ".") =>
    toPosix(relative(diskPath(scope, from), join(diskPath(scope, home), folder)));
  const warn = (text: string) => warnings.push({ code: "not-placed", message: `${name}: ${text}.` });

  function place(path: string, placement: Placement, component: string | undefined): void {
    const taken = placements.get(path);
    if (taken && !sameContent(taken.content, placement.content))
      warn(`two components or agents share ${path}, which holds only the first`);
    if (taken || ownSource.has(diskPath(scope, path))) return;
    placements.set(path, placement);
    if (component) claims.set(path, component);
  }

  function placePart(
    path: string,
    { folder, texts = new Map(), lacks, link }: Part,
    component?: string,
  ): void {
    const own = (folder === undefined ? [] : assertDefined(folders.get(folder)))
      .filter((file) => !lacks?.(file))
      .map((file) => ({ ...assertDefined(files.get(posix.join(folder ?? ".", file))), path: file }));
    place(path, partPlacement({ name, pin, folder, files: own, texts, link }, mayLink), component);
  }

  /** A skill is a link into the extension, so that its `../` paths work. One that must differ is copied. */
  const copies = new Map<string, { root: string; texts: string }>();
  function placeSkill(root: string, { skill, name: placed, texts }: AdaptedSkill, forCodex: boolean): void {
    const isExact = texts.size === 0 && skill.path !== ".";
    const first = copies.get(placed) ?? { root, texts: JSON.stringify([...texts]) };
    if (!isExact) copies.set(placed, first);
    const isShared = !isExact && first.root !== root && first.texts === JSON.stringify([...texts]);
    const toCopy = posix.join(toPosix(relative(diskPath(scope, root), diskPath(scope, first.root))), placed);
    const isCopy = !isExact || !mayLink;
    const [manifest, text] = codexScopeFile(extension.scope);
    const isScoped = forCodex && isCopy && !skill.files.includes(manifest);
    const part = {
      folder: skill.path,
      texts: isScoped ? new Map([...texts, [manifest, text]]) : texts,
      lacks: (file: string) => skill.path === "." && file.toLowerCase().startsWith(".claude-plugin/"),
      link: isExact ? toHome(root, skill.path) : isShared ? toCopy : undefined,
    };
    placePart(`${root}/${placed}`, part, `skill:${skill.name}`);
    const [script] = isCopy && !isShared ? reachingScripts(subject, skill, has) : [];
    if (script)
      warn(`${script} uses files outside its skill, which the copy in ${root} lacks; run it from ${home}`);
  }

  const isRepaired = !extension.isUnrepaired;
  const forCodex = isRepaired && state.agents().some(({ id }) => id === "codex");
  for (const { path: root, readers } of roots) {
    if (readers.includes("claude-code") && whole.has("claude-code")) {
      const { dropped, manifest } = extension.whole?.rewritten ?? {};
      const texts = new Map(
        manifest && [[claudePlugin.manifest, `${JSON.stringify(manifest, undefined, 2)}\n`]],
      );
      const link = manifest ? undefined : toHome(root);
      placePart(
        `${root}/${name}`,
        { folder: ".", texts, lacks: (file) => dropped?.has(file) === true, link },
        wholeId,
      );
      if (manifest || !mayLink) homes.push(`${root}/${name}`);
      claims.set(`the plugin name ${extension.scope}`, wholeId);
    }
    if (readers.length > 0 && readers.every((id) => whole.has(id))) continue;
    const skills = isRepaired
      ? adaptSkills(subject, scope, { readers, mayLink, toHome: toHome(root), has })
      : withFolders(subject, scope);
    for (const skill of skills) placeSkill(root, skill, forCodex);
  }

  const realPlace = placerOf(state);
  function realPlaceOf({ path, type }: Output): string {
    // Many projects link Codex's own skills folder to the shared one.
    const parent = type === "folder" ? scopePath(scope, realFolderInCheckout(dirname(path))) : undefined;
    return roots.some((root) => root.path === parent)
      ? `${parent}/${basename(path)}`
      : realPlace(type === "entry" ? linkedFileInCheckout(path) : path, type === "entry");
  }
  for (const output of outputs) {
    const { from, component } = output;
    const path = realPlaceOf(output);
    // The extension's source is in this very folder, so the agent reads the original, perhaps under another name.
    if (from && ownSource.has(join(dirname(diskPath(scope, path)), posix.basename(from)))) continue;
    if (output.type === "folder") {
      const { folder, texts } = output;
      const link = folder === undefined || folder === "." ? undefined : toHome(posix.dirname(path), folder);
      if (folder === "." && component === wholeId) homes.push(path);
      placePart(path, { folder, texts, link }, component);
    } else if (output.type === "file") {
      const { text } = output;
      place(path, { kind: "file", name, content: assertDefined(textContent(text)), text }, component);
    } else {
      place(entryPath(path, output.keys), entryPlacement(name, output.values), component);
    }
  }
  const flat = state.agents().flatMap(({ id }) => (whole.has(id) ? [] : id));
  const isEmpty = extension.ids.length + extension.extras.length === 0;
  return {
    placements,
    claims,
    whole,
    unguarded,
    warnings: [...extensionWarnings(subject, { scope, whole, flat, homes, isEmpty }), ...warnings],
  };
}

/** The skills with only the extension's folders filled in. */
function withFolders({ name, extension }: Subject, scope: Scope): AdaptedSkill[] {
  return extension.skills.map((skill) => {
    const text = withFoldersInProse(skill.text, configuredFolders(name, scope));
    return { skill, name: skill.name, texts: new Map(text === skill.text ? [] : [[skillFileName, text]]) };
  });
}

/**
 * Returns a local source's files and their folders. A `.codex` tree can be installed from where Codex reads it, and no
 * component may then overwrite these.
 */
function sourceFilesOf(scope: Scope, { source, files }: Pin): Set<string> {
  if (source.type !== "folder") return new Set();
  const folder = sourceFolderOf(scope, source.url, source.path);
  return new Set(files.flatMap(({ path }) => [join(folder, path), dirname(join(folder, path))]));
}

/**
 * Adds extensions' components to `wanted`. Throws if two packages claim one path and `matters` is true for either.
 * Otherwise the first claim stands.
 */
export function claimAll(
  wanted: Map<string, Placement>,
  components: Iterable<ReadonlyMap<string, Placement>>,
  matters: (name: string) => boolean,
): void {
  const owners = new Map([...wanted].map(([path, { name }]) => [path.toLowerCase(), name]));
  const clashes = new Map<string, string>();
  const rivals = new Set<string>();
  for (const placements of components) {
    for (const [path, placement] of placements) {
      const [rival, { name }] = [owners.get(path.toLowerCase()), placement];
      if (rival === undefined) {
        owners.set(path.toLowerCase(), name);
        wanted.set(path, placement);
      } else if (matters(name) || matters(rival)) {
        const key = `${rival} ${name} ${basename(path).split(".", 1)[0]}`;
        clashes.set(key, clashes.get(key) ?? `${rival} and ${name} both have ${path}`);
        rivals.add(rival).add(name);
      }
    }
  }
  if (clashes.size === 0) return;
  const hint = `Of each two, leave one out, or remove or disable it. A plain skill can take another name with --as. After a merge, ${quotedCommand`install`} gives one extension's component a prefix.`;
  const message = `One name can have only one owner:${listed([...clashes.values()])}`;
  throw blame([...rivals].filter(matters), new SkillpmError("name-conflict", message, hint));
}
