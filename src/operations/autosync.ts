import { delimiter, dirname, join, relative } from "node:path";
import { sourceFolderOf } from "../install/sources/folder.js";
import { isLive } from "../manifest/lockfile.js";
import { projectFileName, stateFolderName } from "../manifest/names.js";
import { findScope, type Scope } from "../manifest/scope.js";
import type { Context } from "../platform/context.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { lstatIfExists, realPathOf } from "../platform/files.js";
import { addHooks, areHooksCalled, removeHooks } from "../platform/git-hooks.js";
import {
  type GitFolders,
  gitFoldersOf,
  isAutostashed,
  isMidway,
  isSquashing,
  linkedWorkTrees,
} from "../platform/git-state.js";
import { quotedCommand } from "../platform/hints.js";
import { absolutePath, environment, withInvocation } from "../platform/invocation.js";
import { ownCommandFile } from "../platform/own-command.js";
import { isWithin, toPosix } from "../platform/paths.js";
import { findProgram } from "../platform/programs.js";
import {
  forgetProject,
  hookedProjects,
  readAccepted,
  writeAccepted,
  writeHookedProjects,
} from "../project/autosync-files.js";
import { autosyncScript } from "../project/autosync-script.js";
import { openStamp, stampedFiles } from "../project/autosync-stamp.js";
import { operate } from "../project/context.js";
import type { PackageChange, Report, ScopeOptions } from "../types.js";

export interface AutosyncOptions extends ScopeOptions {
  /** `on` and `off` add and remove the clone's git hooks. `run` is the sync that those start. */
  action: "on" | "off" | "run";
}

export interface AutosyncResult extends Report {
  /** `deferred` means that git is in the middle of a rebase or a conflict, and a later hook will sync. */
  outcome: "on" | "off" | "committed" | "unchanged" | "deferred";
  changes: PackageChange[];
  /** The packages that are left for `install`, each with the reason in a few words. */
  held: { name: string; reason: string }[];
}

type Result = Omit<AutosyncResult, keyof Report>;

const nothing = { changes: [], held: [] };

export function autosync(options: AutosyncOptions): Promise<AutosyncResult> {
  const { action } = options;
  // A branch may lack the project file, and then the project above is not the one that is meant.
  const locate = ({ cwd, global }: ScopeOptions) =>
    findScope({ cwd, global }, lstatIfExists(absolutePath(cwd ?? ".", stateFolderName)) !== undefined);
  const body = async (scope: Scope, context: Context): Promise<Result> => {
    if (!["on", "off", "run"].includes(action))
      throw new SkillpmError(
        "usage",
        `"${action}" is not something that autosync does.`,
        "Give on, off or run.",
      );
    const clone = requireClone(scope);
    if (action === "run") return withInvocation({ env: unattended() }, () => sync(scope, context, clone));
    await (action === "on" ? turnOn(scope, context, clone) : turnOff(scope, context, clone));
    return { outcome: action, ...nothing };
  };
  const { cwd, global, signal, onProgress, onWarning } = options;
  return operate("autosync", { cwd, global, signal, onProgress, onWarning }, body, locate);
}

function requireClone(scope: Scope): GitFolders {
  if (scope.global)
    throw new SkillpmError("usage", "autosync is for a project in a git repository.", "Leave out -g.");
  const clone = gitFoldersOf(scope.root);
  if (clone && !/[\r\n]/.test(clone.prefix + clone.common)) return clone;
  throw clone
    ? new SkillpmError("unsafe-path", `The path ${scope.root} holds a line break.`, "Rename the folder.")
    : new SkillpmError("no-project", `${scope.root} is not in a git repository.`, "Run `git init` first.");
}

async function turnOn(scope: Scope, context: Context, clone: GitFolders): Promise<void> {
  const [{ openProject }, { requireProject }, { inspector }, { withAccepted }, { admissionTest }] =
    await Promise.all([
      import("../project/project.js"),
      import("../project/state.js"),
      import("../project/packages.js"),
      import("../project/accepted.js"),
      import("../change/admit.js"),
    ]);
  const project = await openProject(scope, context);
  requireProject(project);
  const script = autosyncScript(commandOutside(clone));
  // The branch that is checked out may be anyone's, so only what is installed here counts as accepted.
  const active = project.activeState();
  const wasAdmitted = admissionTest(project);
  const installed = [...active.enabled].filter(([name, pin]) => wasAdmitted(name, pin));
  const recorded = readAccepted(clone);
  const isNew = !recorded?.size && installed.length > 0;
  const accepted = isNew
    ? await withAccepted(new Set(), active, installed, inspector(project))
    : (recorded ?? new Set<string>());
  const hooked = hookedProjects(clone);
  try {
    await writeAccepted(clone, accepted);
    await writeHookedProjects(clone, [...new Set([...hooked, clone.prefix])]);
    await addHooks(clone, script);
    if (!(await areHooksCalled(clone)))
      throw new SkillpmError(
        "io",
        "Git would not call autosync's hooks: this work tree has a core.hooksPath of its own, or another tool has replaced them.",
        "Add `skillpm autosync run` to your post-checkout, post-merge and post-rewrite hooks yourself.",
      );
  } catch (error) {
    if (!hooked.includes(clone.prefix)) await unhook(clone);
    if (!recorded) forgetProject(scope, clone);
    throw error;
  }
  if (accepted.size === 0 && project.enabled.size > 0)
    context.warn(
      "autosync",
      `Nothing is installed here yet, so no source is accepted. Run ${quotedCommand`install`} once.`,
    );
}

/** The skillpm that the hooks start, or undefined for the one on the PATH. A checkout can replace even ignored files. */
function commandOutside({ top }: GitFolders): string | undefined {
  const isOutside = (file: string | undefined) => file !== undefined && !isWithin(top, realPathOf(file));
  const own = ownCommandFile();
  if (isOutside(own) && isOutside(process.execPath)) return own;
  const folders = (environment().PATH ?? "").split(delimiter).filter(isOutside);
  if (isOutside(findProgram("skillpm", { env: { PATH: folders.join(delimiter) } }))) return undefined;
  throw new SkillpmError(
    "unsafe-path",
    "The hooks need a skillpm outside the work tree, where no branch can replace it, and the PATH has none.",
    "Install skillpm globally, and run the command again.",
  );
}

async function turnOff(scope: Scope, context: Context, clone: GitFolders): Promise<void> {
  const tops = [clone.top, dirname(clone.common), ...linkedWorkTrees(clone)];
  const isGone = (prefix: string) => !tops.some((top) => lstatIfExists(join(top, prefix)));
  for (const prefix of [...hookedProjects(clone).filter(isGone), clone.prefix]) {
    await unhook({ ...clone, prefix });
    forgetProject(scope, { ...clone, prefix });
  }
  const others = hookedProjects(clone).map((prefix) => join(clone.top, prefix));
  if (others.length > 0)
    context.warn(
      "autosync",
      `The hooks stay, since autosync is still on for these projects; turn it off in each:${listed(others)}`,
    );
}

async function unhook(clone: GitFolders): Promise<void> {
  const others = hookedProjects(clone).filter((prefix) => prefix !== clone.prefix);
  if (others.length === 0) await removeHooks(clone);
  await writeHookedProjects(clone, others);
}

/** Git and ssh may not ask in a window either, and git's command must not wait long for another skillpm. */
function unattended(): NodeJS.ProcessEnv {
  return { SKILLPM_LOCK_TIMEOUT: "5", ...environment(), GIT_ASKPASS: "", SSH_ASKPASS_REQUIRE: "never" };
}

async function sync(scope: Scope, context: Context, clone: GitFolders): Promise<Result> {
  const stamp = await openStamp(scope);
  if (await stamp.isCurrent()) return { outcome: "unchanged", ...nothing };
  if (await isMidway(clone)) {
    if (isSquashing(clone)) await stamp.awaitCommit();
    return { outcome: "deferred", ...nothing };
  }

  // Without a new stamp the next hook tries again, which is right after any failure.
  stamp.drop();
  if (!lstatIfExists(join(scope.root, projectFileName))) return { outcome: "unchanged", ...nothing };
  if (await isAutostashed(clone, scope.root, stampedFiles))
    throw new SkillpmError(
      "project-changed",
      "Git has stashed your changes to the project's files, and brings them back only after its hooks.",
      `Run ${quotedCommand`install`}.`,
    );
  const { links, ...result } = await installAccepted(scope, context, clone);
  const { placedNow } = await import("../project/project.js");
  await stamp.write(links, placedNow(scope));
  return result;
}

/** `links` are the folders of the repository that are linked, from the top of the work tree. */
async function installAccepted(
  scope: Scope,
  context: Context,
  clone: GitFolders,
): Promise<Result & { links: string[] }> {
  const [
    { changeIn },
    { heldAltogether, proposeSync },
    { describeUnsettled, observeJournal },
    { openProject },
  ] = await Promise.all([
    import("../change/change.js"),
    import("../change/propose-sync.js"),
    import("../project/recovery.js"),
    import("../project/project.js"),
  ]);
  // A recovery may need the project's consumers, and the change that is running may be what started git.
  const unsettled = describeUnsettled(observeJournal(scope));
  if (unsettled) throw new SkillpmError("locked", unsettled, `Then run ${quotedCommand`install`}.`);
  const recorded = readAccepted(clone);
  const accepted = recorded ?? new Set<string>();
  // Where a hook manager starts this, nobody has turned autosync on. With a record, the next install is noted.
  if (!recorded) await writeAccepted(clone, accepted);
  const project = await openProject(scope, context);
  const links = [...project.enabled.values()]
    .filter(isLive)
    .map(({ source }) => sourceFolderOf(scope, source.url, source.path))
    .flatMap((folder) => (isWithin(clone.top, folder) ? toPosix(relative(clone.top, folder)) : []));
  let held = heldAltogether(project, accepted);
  if (held) return { outcome: "unchanged", changes: [], held, links };

  const { outcome, changes } = await changeIn(
    scope,
    context,
    { filesOnly: true },
    async (_, staging, whole) => {
      const proposed = await proposeSync(whole, staging, accepted);
      held = proposed.held;
      return proposed.proposal;
    },
  );
  return { outcome: outcome === "committed" ? outcome : "unchanged", changes, held: held ?? [], links };
}
