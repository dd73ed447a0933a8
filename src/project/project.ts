import { join } from "node:path";
import { pinsOf, readPointer, requireGeneration } from "../activation/history/generations.js";
import type { Placement } from "../activation/plan/placement.js";
import { placementsOf } from "../activation/plan/placement.js";
import { findAgents, firstAgentIds } from "../agents/choose.js";
import { extensionRootOf, layoutOf } from "../agents/layout.js";
import type { Agent } from "../agents/table.js";
import { readText } from "../manifest/documents.js";
import { hasConflictMarkers, mergeLockfile } from "../manifest/lock-conflict.js";
import { parseLockfile } from "../manifest/lockfile.js";
import { lockfileName, normaliseName, projectFileName } from "../manifest/names.js";
import { type ProjectFile, parseProjectFile } from "../manifest/project-file.js";
import type { Generation, Pointer } from "../manifest/schemas/generation.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import type { PackageRoot, Scope } from "../manifest/scope.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { didYouMean } from "../platform/spelling.js";

/** The two committed files. */
export interface Files {
  project: ProjectFile;
  /** Null if there is no lockfile. */
  lockText: string | null;
  pins: Pins;
  /** Whether the pins were merged from a git conflict, which the lockfile still has. */
  isMerged: boolean;
}

/** And this machine's history. */
export interface Current extends Files {
  pointer: Pointer | undefined;
  active: Generation | undefined;
  activePins: Pins;
}

export function readProject(scope: Scope): ProjectFile {
  return parseProjectFile(readText(join(scope.root, projectFileName), projectFileName) ?? null);
}

export function readFiles(scope: Scope, mayMerge = false): Files {
  const project = readProject(scope);
  const lockText = readText(join(scope.root, lockfileName), lockfileName) ?? null;
  if (lockText === null) return { project, lockText, pins: new Map(), isMerged: false };
  const isMerged = mayMerge && hasConflictMarkers(lockText);
  return { project, lockText, pins: (isMerged ? mergeLockfile : parseLockfile)(lockText), isMerged };
}

export function readCurrent(scope: Scope, mayMerge = false): Current {
  const files = readFiles(scope, mayMerge);
  const pointer = readPointer(scope);
  const active = pointer && requireGeneration(scope, pointer.generation);
  return { ...files, pointer, active, activePins: active ? pinsOf(active) : new Map() };
}

export function requireProject(scope: Scope, { project, lockText }: Files): void {
  if (project.text !== null) return;
  const hint =
    lockText === null
      ? `Start with ${quotedCommand`install <source>`}.`
      : `Restore it from version control, or delete ${lockfileName} to start again.`;
  throw new SkillpmError("no-project", `There is no ${projectFileName} in ${scope.root}.`, hint);
}

export function agentsOf(scope: Scope, { settings }: ProjectFile): Agent[] {
  return findAgents(settings.agents ?? firstAgentIds(scope), scope);
}

/** The skills folders, the real one first, and last the extensions' if one of these pins needs it. */
export function rootsOf(scope: Scope, project: ProjectFile, pins: Iterable<Pin> = []): PackageRoot[] {
  const roots = layoutOf(scope, agentsOf(scope, project), project.settings.copy ?? false);
  return [...pins].some(({ kind }) => kind === "extension")
    ? [...roots, extensionRootOf(scope, roots)]
    : roots;
}

/** Where these pins' whole packages belong. */
export function placesOf(scope: Scope, project: ProjectFile, pins: Pins): Map<string, Placement> {
  return pins.size === 0 ? new Map() : placementsOf(rootsOf(scope, project, pins.values()), pins);
}

export function requirePin(name: string, { pins }: Files): Pin {
  const pin = pins.get(name);
  if (pin) return pin;
  throw new SkillpmError(
    "lock-mismatch",
    `${name} is not in ${lockfileName} yet.`,
    `Run ${quotedCommand`install`}.`,
  );
}

/** Names as typed, checked against those that the project has. */
export function knownNames(typed: readonly string[], { project, pins }: Files): Set<string> {
  const names = new Set(typed.map(normaliseName));
  const unknown = [...names].filter((name) => !pins.has(name) && !project.requests.has(name));
  if (unknown.length === 0) return names;
  const message = `No installed package is named ${unknown.map((name) => `"${name}"`).join(", ")}.`;
  const hint = `${didYouMean(unknown[0] ?? "", pins.keys())}${quotedCommand`list`} shows the names.`;
  throw new SkillpmError("unknown-package", message, hint);
}
