import { readFileSync } from "node:fs";
import { join } from "node:path";
import { withArchive } from "../activation/history/store.js";
import { describeDifference, isWork } from "../activation/plan/compare.js";
import { installedPolicyCheck } from "../audit/policy.js";
import { ambiguous } from "../change/choices.js";
import { namesSource } from "../install/sources/spec/written.js";
import { chainTo, dependentsOf, neededBy } from "../manifest/dependencies.js";
import { componentsNamed } from "../manifest/extension/choices.js";
import { describeComponents } from "../manifest/extension/summary.js";
import { limits } from "../manifest/limits.js";
import { isLive, sameBytes } from "../manifest/lockfile.js";
import { normaliseName, skillFileName } from "../manifest/names.js";
import { describePackage } from "../manifest/package-summary.js";
import { extensionText } from "../manifest/package-text.js";
import type { PresetMark } from "../manifest/preset-types.js";
import type {
  ComponentSummary,
  PackagePreview,
  PackageSummary,
  PersonalMarks,
  PowerUse,
  SignatureSummary,
} from "../manifest/public-types.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath, looksFromHome, type Scope } from "../manifest/scope.js";
import type { Power } from "../manifest/vocabulary.js";
import { assertDefined } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { hasCode, SkillpmError } from "../platform/errors.js";
import { lstatIfExists } from "../platform/files.js";
import { quotedCommand } from "../platform/hints.js";
import { readHead } from "../platform/tree.js";
import { derivedFrom } from "../project/components.js";
import { operate } from "../project/context.js";
import { earlierPinFinder, isInPlace } from "../project/earlier-pins.js";
import { asInspected, checkInstalled, readInstalledSkill } from "../project/inspection.js";
import { presetMarkOf } from "../project/layers.js";
import { sourceContext } from "../project/local-sources.js";
import { inspector } from "../project/packages.js";
import { marksOf, namesInUse, warnOfShadowed } from "../project/personal.js";
import type { Project } from "../project/project.js";
import { openProject } from "../project/project.js";
import { recordedPackages } from "../project/recorded-packages.js";
import { warnIfUnsettled } from "../project/recovery.js";
import { stagingContext, withScratchFolder } from "../project/staging.js";
import { knownNames, layerStates, requirePin } from "../project/state.js";
import { approvalsOf, unapprovedPowers } from "../provenance/approvals.js";
import { readPolicies } from "../provenance/policy.js";
import type { PolicyOptions, RecordedPackage, Report, SourceOptions } from "../types.js";

export interface InfoResult extends PackageSummary, PersonalMarks, PresetMark, Report {
  /** The description in the installed SKILL.md, or in an extension's manifest. */
  description: string | null;
  /** The folder that holds its files, as opposed to the agents' links or copies. */
  path: string;
  /** Every path that it occupies: its own folder, and the agents' links, copies, files and config entries. */
  paths: string[];
  /** What gives it each of its powers. This and `components` are empty if its files are not on this machine. */
  uses: PowerUse[];
  unapproved: Power[];
  requires: { capabilities: string[]; programs: string[]; env: string[] };
  components: ComponentSummary[];
  /** If the name was that of a component and not of a package: its id, such as `skill:review`. */
  component: string | null;
  /** One sentence for each part that agents do not get as it was published. */
  notPlaced: string[];
  /** As they were published. */
  files: { path: string; hash: string; mode: "644" | "755" }[];
  /** One sentence for each way in which the disk differs from the pin. */
  differences: string[];
  /** The result of checking its signature now, under the current policies. */
  signature: SignatureSummary;
  /** What the active generation recorded about it, or null if that generation does not have these bytes. */
  record:
    | ({ generation: number; command: string; time: string } & Pick<
        RecordedPackage,
        "signatureStatus" | "approved" | "capabilities"
      >)
    | null;
  enabled: boolean;
  /** Whether the project file or one of its presets names it. */
  requested: boolean;
  /** The source of each package that it depends on, by name. */
  dependencies: Record<string, string>;
  /** For each package that depends on it, the chain of dependencies that leads here from the project file. */
  chains: string[][];
  /** Set if it was read from a source. `path` and `paths` are then where an install would put it. */
  preview?: PackagePreview;
  /** If it was asked for: its SKILL.md, or the texts of an extension's skills, subagents, commands and rules. */
  body?: string;
}

interface InfoOptions extends SourceOptions, PolicyOptions {
  /** An installed package, a component of one, or `<source>@<name>`. */
  name: string;
  /** Take `name` for a source, and select the skill of this name or path in it. */
  skill?: string | undefined;
  /** Take `name` for a source, and select the extension of this name or path in it. */
  extension?: string | undefined;
  body?: boolean | undefined;
}

type Described = Omit<InfoResult, keyof Report>;

export async function info(options: InfoOptions): Promise<InfoResult> {
  const selects = (options.skill ?? options.extension) !== undefined;
  const mayBeSource = selects || namesSource(options.name);
  const global = options.global || (mayBeSource && looksFromHome(options));
  return operate("info", { ...options, global }, async (scope, context) => {
    warnIfUnsettled(scope, context);
    const offline = { ...context, offline: true };
    const project = await openProject(scope, offline);
    const named = selects
      ? undefined
      : await packageNamed(options.name, project).catch((error: unknown) => {
          if (!hasCode(error, "unknown-package")) throw error;
          if (!mayBeSource) throw withSourceHint(error, options.name);
        });
    return named ? ofInstalled(named, options, project, offline) : ofSource(options, project, context);
  });
}

function withSourceHint(error: unknown, word: string): unknown {
  if (!(error instanceof SkillpmError) || !word.includes("/")) return error;
  const hint = `${error.hint} For a package of a source, run ${quotedCommand`info ${word}@<name>`}.`;
  return new SkillpmError(error.code, error.message, hint);
}

/** The package is staged outside the project, by the code that an install runs. */
async function ofSource(options: InfoOptions, project: Project, context: Context): Promise<Described> {
  const { previewPackage } = await import("../project/preview.js");
  const { staged, alone, signature, text, preview } = await withScratchFolder((folder) =>
    previewPackage(options, project, stagingContext(context, project, folder)),
  );
  const { name, pin, facts, uses } = staged;
  const components = derivedFrom(alone, name, pin, staged);
  const paths = [...alone.places().keys(), ...(components?.placements.keys() ?? [])];
  return {
    ...describePackage(name, pin),
    description: facts.description ?? null,
    path: assertDefined(paths[0]),
    paths,
    uses,
    unapproved: unapprovedPowers(pin, approvalsOf(project).get(name), uses),
    requires: requiresOf(pin),
    components: describeComponents(facts.extension),
    component: null,
    notPlaced: components?.warnings.map(({ message }) => message) ?? [],
    files: pin.files,
    signature,
    record: null,
    enabled: false,
    requested: false,
    dependencies: pin.dependencies ?? {},
    chains: [],
    differences: [],
    preview,
    ...(options.body && { body: text }),
  };
}

async function ofInstalled(
  { name, found }: { name: string; found: string | null },
  options: InfoOptions,
  files: Project,
  context: Context,
): Promise<Described> {
  const { scope } = files;
  const pin = requirePin(name, files);
  warnOfShadowed(
    context,
    files.personal?.shadowed.filter((one) => one === name),
  );
  const problem = files.linkProblem(name, pin);
  if (problem) context.warn("link-broken", `${problem.message} ${problem.hint}`);
  const whole = [...files.places()].filter(([, one]) => one.name === name);
  const real = assertDefined(whole[0]);
  const [path] = real;
  const { compare } = files;
  const installed = await checkInstalled(scope, compare, real);
  const { inspection } = installed;
  const extension = inspection?.facts.extension;
  const components = derivedFrom(files, name, pin, inspection);
  const placements = [...whole, ...(components?.placements ?? [])];
  const enabled = files.enabled.has(name);
  const parents = neededBy(files.requests.keys(), files.pins);
  const policies = readPolicies(files, options.policy);
  const check = installedPolicyCheck(sourceContext(context, files), files, policies);
  const placed = files.placed().get(path);
  const isBehind =
    enabled &&
    !isLive(pin) &&
    installed.differences.some(isWork) &&
    ((placed && isInPlace(compare, path, placed)) ||
      (await earlierPinFinder(context, files, compare)(...real)));
  return {
    ...describePackage(name, pin),
    ...marksOf(files, name),
    ...presetMarkOf(layerStates(files).team.layers, name),
    description:
      (extension ? extension.manifest : readInstalledSkill(diskPath(scope, path)))?.description ?? null,
    path,
    paths: placements.map(([place]) => place),
    uses: inspection?.uses ?? [],
    unapproved: unapprovedPowers(
      inspection ? asInspected(pin, inspection) : pin,
      approvalsOf(files).get(name),
      inspection?.uses,
    ),
    requires: requiresOf(pin),
    components: describeComponents(extension),
    component: found,
    notPlaced: components?.warnings.map(({ message }) => message) ?? [],
    files: pin.files,
    signature: (await check(name, installed)).signature,
    record: recordOf(name, pin, files),
    enabled: namesInUse(files).has(name),
    requested: files.requests.has(name),
    dependencies: pin.dependencies ?? {},
    chains: (dependentsOf(files.pins).get(name) ?? []).map((by) => [...chainTo(by, parents), name]),
    differences: isBehind
      ? [`${path} is still at an earlier pin`]
      : (enabled ? placements : []).flatMap(([place, placement]) =>
          compare(place, placement).differences.map(describeDifference),
        ),
    ...(options.body && {
      body: extension ? extensionText(extension, found) : await installedText(scope, path, name, pin),
    }),
  };
}

function requiresOf({
  requires: { capabilities = [], programs = [], env = [] } = {},
}: Pin): InfoResult["requires"] {
  return { capabilities, programs, env };
}

/** The SKILL.md that agents read, with any edits, or the pinned one if the skill is not in place. */
async function installedText(scope: Scope, path: string, name: string, pin: Pin): Promise<string> {
  const file = join(diskPath(scope, path), skillFileName);
  // A link that came with a clone could lead to any of the user's files.
  let bytes: Buffer | undefined = lstatIfExists(file)?.isFile() ? readFileSync(file) : undefined;
  if (pin.kind === "skill" && !bytes)
    await withArchive(
      scope,
      pin,
      async (tree) => (bytes = await readHead(tree, skillFileName, limits.packageBytes)),
    );
  if (pin.kind === "skill" && bytes) return bytes.toString();
  throw new SkillpmError(
    "source-unavailable",
    `The files of ${name} are not on this machine.`,
    `${quotedCommand`install`} fetches them.`,
  );
}

/** The package of this name or, if there is none, the extension that has such a component. */
async function packageNamed(word: string, project: Project): Promise<{ name: string; found: string | null }> {
  const owners: { name: string; ids: string[] }[] = [];
  const inspect = inspector(project);
  const isPackage = project.pins.has(normaliseName(word)) || project.requests.has(normaliseName(word));
  for (const [name, pin] of isPackage ? [] : project.pins) {
    const extension = pin.kind === "extension" ? (await inspect(name, pin))?.facts.extension : undefined;
    const ids = extension ? componentsNamed(word, name, extension) : [];
    if (ids.length > 0) owners.push({ name, ids });
  }
  if (owners.length > 1) throw ambiguous(word, owners);
  const [owner] = owners;
  const [name = ""] = owner ? [owner.name] : knownNames([word], project);
  return { name, found: owner?.ids[0] ?? null };
}

function recordOf(name: string, pin: Pin, { active, activeState }: Project): InfoResult["record"] {
  const recorded =
    active &&
    sameBytes(activeState().pins.get(name), pin) &&
    recordedPackages(active, activeState()).find((one) => one.name === name);
  if (!recorded) return null;
  const { signatureStatus, approved, capabilities } = recorded;
  return {
    generation: active.number,
    command: active.command,
    time: active.time,
    signatureStatus,
    approved,
    capabilities,
  };
}
