// Makes git call one script from some of its hooks, in one clone, and leaves the hooks that are there working.
//
// Where the hooks are the clone's own shell scripts, each gains one line. Any other hook must stay as it is: it may be
// in another language, be tracked by git, or serve other repositories too. It cannot be moved aside either, since
// many find their work by their own path. So git is pointed at a folder of hooks that hand over to the real ones.

import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { replaceFile } from "./durable.js";
import { SkillpmError } from "./errors.js";
import { lstatIfExists, makeFolder, move, namesIn, removeIfEmpty, removeTree } from "./files.js";
import { git } from "./git.js";
import { type GitFolders, ownFolderName } from "./git-state.js";
import { posixWord } from "./hints.js";
import { isWindows, toPosix } from "./paths.js";

// These are paths from git's common folder. The forwarders lie as deep as git's own hooks, so one line suits both.
const scriptPath = `${ownFolderName}/autosync`;
const forwardersPath = "skillpm-hooks";
const configPath = `${ownFolderName}/hooks.config`;
const madeFolderPath = `${ownFolderName}/made-hooks-folder`;

/** A merge that stopped at a conflict ends with a commit, and then git calls no `post-merge`. */
const callingHooks = ["post-checkout", "post-commit", "post-merge", "post-rewrite"];

const otherHooks =
  `applypatch-msg commit-msg p4-changelist p4-post-changelist p4-pre-submit p4-prepare-changelist
  post-applypatch post-receive post-update pre-applypatch pre-auto-gc pre-commit pre-merge-commit pre-push pre-rebase
  pre-receive prepare-commit-msg sendemail-validate update`.split(/\s+/);

/** Git calls these very often, or works otherwise once they exist. So they are forwarded only if they do. */
const rareHooks = ["post-index-change", "proc-receive", "push-to-checkout", "reference-transaction"];

const mark = "# skillpm autosync";
const madeHead = "#!/bin/sh\n# `skillpm autosync off` removes this file, unless you add to it.\n";
const shellHead = /^#! ?(\/usr\/bin\/env +|(\/[\w.-]+)*\/)(ba|da|k|z)?sh( +-[a-z]+)* *\n/;
/** Such a script is a shell's only until it hands itself to another language, which could not read a line of ours. */
const handsItselfOver = /\bexec\b.*\s"?\$\{?0\}?"?(\s|$)/m;

/** It comes first, since a hook may end in `exit` or `exec`. It takes none of the hook's input, and cannot fail. */
function callLine(hook: string): string {
  const script = `"\${0%/*}/../${scriptPath}"`;
  return `[ ! -x ${script} ] || ${script} ${hook} "$@" </dev/null || : ${mark}\n`;
}

/** Can be run again, and then mends whatever has changed. A crash leaves every earlier hook working. */
export async function addHooks(folders: GitFolders, script: string): Promise<void> {
  const { common } = folders;
  await writeProgram(common, scriptPath, script);
  const theirs = (await hooksPaths(folders)).findLast((path) => path !== forwardersOf(common));
  if (theirs === undefined && takesLines(join(common, "hooks"))) {
    await stopForwarding(folders);
    await addLines(common);
  } else {
    await removeLines(common);
    await forward(folders, resolve(folders.top, theirs ?? join(common, "hooks")));
  }
}

export async function removeHooks(folders: GitFolders): Promise<void> {
  await stopForwarding(folders);
  await removeLines(folders.common);
  removeTree(join(folders.common, scriptPath));
}

/** Whether git calls the script now. Another tool may have replaced a hook, or pointed git elsewhere. */
export async function areHooksCalled(folders: GitFolders): Promise<boolean> {
  const { top, common } = folders;
  const folder = resolve(top, (await hooksPaths(folders)).at(-1) ?? join(common, "hooks"));
  // pre-commit keeps the hook that it replaces under this name, and still runs it.
  const calls = (hook: string) =>
    [hook, `${hook}.legacy`].some((name) => hookText(join(folder, name))?.includes(callLine(hook)));
  return lstatIfExists(join(common, scriptPath)) !== undefined && callingHooks.every(calls);
}

function takesLines(folder: string): boolean {
  if (lstatIfExists(folder)?.isDirectory() === false) return false;
  return callingHooks.every((hook) => {
    const stats = lstatIfExists(join(folder, hook));
    const isOn = isWindows || Boolean(stats && stats.mode & 0o100);
    const text = hookText(join(folder, hook)) ?? "";
    return !stats || (isOn && stats.nlink === 1 && shellHead.test(text) && !handsItselfOver.test(text));
  });
}

async function addLines(common: string): Promise<void> {
  const folder = join(common, "hooks");
  if (!lstatIfExists(folder)) {
    writeFileSync(join(common, madeFolderPath), "");
    makeFolder(folder);
  }
  for (const hook of callingHooks) {
    const text = hookText(join(folder, hook));
    if (text === undefined) await writeProgram(common, `hooks/${hook}`, madeHead + callLine(hook));
    else if (!text.includes(callLine(hook))) {
      const edited = withoutLine(text).replace(shellHead, (head) => head + callLine(hook));
      await rewrite(common, join(folder, hook), edited);
    }
  }
}

/** Other tools rename the hooks that they replace, so every file is looked at whose name starts like one. */
async function removeLines(common: string): Promise<void> {
  const folder = join(common, "hooks");
  if (!lstatIfExists(folder)?.isDirectory()) return;
  for (const name of namesIn(folder).filter((one) => callingHooks.some((hook) => one.startsWith(hook)))) {
    const text = hookText(join(folder, name)) ?? "";
    const rest = withoutLine(text);
    if (rest === madeHead) removeTree(join(folder, name));
    else if (rest !== text) await rewrite(common, join(folder, name), rest);
  }
  if (lstatIfExists(join(common, madeFolderPath))) removeIfEmpty(folder);
  removeTree(join(common, madeFolderPath));
}

function withoutLine(text: string): string {
  return text.replace(new RegExp(`^\\[ ! -x .* ${mark}\\r?\\n`, "gm"), "");
}

/** One character stands for each byte, so that a hook in any encoding is written back as it was. */
function hookText(file: string): string | undefined {
  return lstatIfExists(file)?.isFile() ? readFileSync(file, "latin1") : undefined;
}

function rewrite(common: string, file: string, text: string): Promise<void> {
  return replaceFile(file, Buffer.from(text, "latin1"), join(common, ownFolderName));
}

/** It gets its name last, since git complains of a hook that cannot be run. */
async function writeProgram(common: string, path: string, text: string): Promise<void> {
  const scratch = join(common, ownFolderName, "program.tmp");
  await replaceFile(scratch, text, join(common, ownFolderName));
  chmodSync(scratch, 0o755);
  move(scratch, join(common, path));
}

function forwardersOf(common: string): string {
  return toPosix(join(common, forwardersPath));
}

/**
 * The user's own `core.hooksPath` is never edited. Ours overrides it from an included file, and only while the clone
 * is where it is now: in a clone that was moved, our path would lead nowhere and turn off every hook.
 */
async function forward(folders: GitFolders, theirs: string): Promise<void> {
  const { common } = folders;
  const ours = forwardersOf(common);
  makeFolder(ours);
  const rare = rareHooks.filter((hook) => lstatIfExists(join(theirs, hook)));
  for (const hook of [...callingHooks, ...otherHooks, ...rare]) {
    // What another tool has installed here is its own.
    if (!lstatIfExists(join(ours, hook)) || isForwarder(join(ours, hook)))
      await writeProgram(common, `${forwardersPath}/${hook}`, forwarderText(hook, ours));
  }
  await config(folders, ["--file", join(common, configPath), "core.hooksPath", ours]);
  await dropIncludes(folders);
  const pattern = toPosix(common).replace(/[\\*?[]/g, "\\$&");
  for (const ending of ["", "/worktrees/"])
    await config(folders, ["--local", `includeIf.gitdir:${pattern}${ending}.path`, configPath]);
}

const forwarderHead =
  "#!/bin/sh\n# skillpm autosync: this runs the hook that git would have run otherwise.\n";

/** It asks git each time, so it follows a setting that changes later, or that differs between work trees. */
function forwarderText(hook: string, ours: string): string {
  return `${forwarderHead}${callingHooks.includes(hook) ? callLine(hook) : ""}folder="\${0%/*}/../hooks"
paths=$(git config --path --get-all core.hooksPath)
while IFS= read -r path; do
  [ "$path" = ${posixWord(ours)} ] || folder=$path
done <<EOF
$paths
EOF
[ -n "$folder" ] && [ -x "$folder/${hook}" ] || exit 0
exec "$folder/${hook}" "$@"
`;
}

function isForwarder(file: string): boolean {
  return hookText(file)?.startsWith(forwarderHead) ?? false;
}

async function stopForwarding(folders: GitFolders): Promise<void> {
  await dropIncludes(folders);
  removeTree(join(folders.common, configPath));
  const ours = forwardersOf(folders.common);
  for (const file of namesIn(ours).map((name) => join(ours, name))) if (isForwarder(file)) removeTree(file);
  removeIfEmpty(ours);
}

/** They are found by their value, since a clone that was moved has them under its earlier path. */
async function dropIncludes(folders: GitFolders): Promise<void> {
  const value = `^${configPath}$`;
  const keys = await config(folders, [
    "--local",
    "-z",
    "--name-only",
    "--get-regexp",
    "^includeif\\.",
    value,
  ]);
  for (const key of new Set(keys)) await config(folders, ["--local", "--unset-all", key, value]);
}

/** Each value of `core.hooksPath`, of which the last counts. That of the command line is skillpm's own. */
async function hooksPaths(folders: GitFolders): Promise<string[]> {
  const words = await config(folders, ["-z", "--show-scope", "--path", "--get-all", "core.hooksPath"]);
  return words.filter((_, at) => at % 2 === 1 && words[at - 1] !== "command");
}

async function config({ top }: GitFolders, args: readonly string[]): Promise<string[]> {
  const { exitCode, stdout, failure } = await git(["config", ...args], { cwd: top });
  const foundNothing = exitCode === 1 && args.includes("-z");
  if (failure === undefined || foundNothing) return stdout.split("\0").slice(0, -1);
  throw new SkillpmError(
    "io",
    `Git's settings for ${top} could not be read or changed: ${failure}`,
    "Put that right, and run the command again.",
  );
}
