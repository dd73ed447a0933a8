import { basename, dirname, join } from "node:path";
import { readText } from "../../manifest/documents.js";
import { contentsOf, requirePath } from "../../manifest/extension/contents.js";
import { readManifests } from "../../manifest/extension/manifests.js";
import { entryAsFirstRead } from "../../manifest/extension/unrepaired.js";
import { parseLockfile } from "../../manifest/lockfile.js";
import { isLitter, lockfileName, skillFileName } from "../../manifest/names.js";
import type { Pin } from "../../manifest/schemas/lockfile.js";
import { scopePath } from "../../manifest/scope.js";
import { folderTree, walkFolder } from "../../platform/folder-tree.js";
import type { Place } from "./folders.js";
import { attempt, type Reading } from "./reading.js";
import { watchPath } from "./watch.js";

const parts = { skills: "skill", workflows: "workflow", agents: "agent" } as const;

/** Where these installed extensions keep their entries. Only their manifests are read. */
export async function extensionPlaces(folders: readonly string[], reading: Reading): Promise<Place[]> {
  const lockfile = join(reading.scope.root, lockfileName);
  watchPath(reading.watch, lockfile);
  const pins = await attempt(reading, lockfile, () => {
    const text = readText(lockfile, lockfileName);
    return text === undefined ? undefined : parseLockfile(text);
  });
  const places: Place[][] = [];
  for (const folder of folders) {
    const pin = pins?.get(basename(folder));
    places.push((await attempt(reading, folder, () => placesIn(folder, pin, reading))) ?? []);
  }
  return places.flat();
}

async function placesIn(folder: string, pin: Pin | undefined, { scope, watch }: Reading): Promise<Place[]> {
  watchPath(watch, folder);
  const { entries, folders } = walkFolder(folder, (_path, name) => isLitter(name) || name === ".git");
  // The places follow from which files there are, and from the manifests among them.
  const manifests = [...entries.keys()].filter((path) => /\.(json|toml)$/.test(path));
  for (const path of [...folders, ...manifests]) watchPath(watch, join(folder, path));
  const contents = contentsOf(folderTree(folder, entries), scopePath(scope, folder));
  const entry = (pin?.request ?? pin)?.placement ? pin?.entry : entryAsFirstRead(pin?.entry);
  const { components } = (await readManifests(contents, entry)).manifest;
  const source = pin?.source.path ?? ".";
  const extension = {
    name: basename(folder),
    folder,
    formerPaths: [".codex", ...(source === "." ? [] : [source])],
  };
  return (Object.keys(parts) as (keyof typeof parts)[]).flatMap((part) => {
    const isOneSkill = part === "skills" && !contents.folders.has(part) && entries.has(skillFileName);
    const paths = components?.[part]?.map((path) => requirePath(contents, path, `"${part}"`));
    return (paths ?? [isOneSkill ? "." : part]).map((path) => ({
      kind: parts[part],
      path: join(folder, basename(path) === skillFileName ? dirname(path) : path),
      extension,
      excluded: pin?.request?.exclude,
    }));
  });
}
