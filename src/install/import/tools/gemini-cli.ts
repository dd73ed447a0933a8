// Gemini CLI puts a record in each extension's folder. It names the source and a ref, and no commit.

import { join } from "node:path";
import { locate } from "../../../agents/places.js";
import { extensionsFolder } from "../../../agents/table.js";
import { readText } from "../../../manifest/documents.js";
import { limits } from "../../../manifest/limits.js";
import type { Scope } from "../../../manifest/scope.js";
import { assertDefined } from "../../../platform/collections.js";
import { lstatIfExists, realPathOf } from "../../../platform/files.js";
import { shellWord } from "../../../platform/hints.js";
import { homeFolder } from "../../../platform/invocation.js";
import { toPosix } from "../../../platform/paths.js";
import { commitOfClone, contentOfCopy, foldersIn } from "../copies.js";
import { folderSpec, type Origin, packageName, readRecord, repositorySpec, type Tool } from "../record.js";

const recordName = ".gemini-extension-install.json";

/** It keeps the user's settings for an extension in `.env`. They may be secret, and are never read. */
const isOwn = (path: string) => path === recordName || path === ".env";

export const geminiCli: Tool = {
  id: "gemini-cli",
  title: "Gemini CLI",
  keeps: (scope) => `extension in ${folderOf(scope)}`,
  losesRecord: true,
  read(scope) {
    const folder = folderOf(scope);
    const found = foldersIn(folder).filter(
      ({ path }) => lstatIfExists(join(path, recordName)) && !isSkillpms(path),
    );
    if (found.length === 0) return undefined;
    const enablement = readRecord("geminiEnablement", join(folder, "extension-enablement.json")) ?? {};
    const isOff = ({ name }: { name: string }) => isOffForUser(enablement[name]?.overrides ?? []);
    return {
      packages: found
        .filter((one) => !isOff(one))
        .map(({ name, path }) => ({
          name: packageName(name),
          kind: "extension",
          agent: "gemini-cli",
          copies: [path],
          replaces: join(path, recordName),
          remedies: scope.global ? () => [`gemini extensions disable ${shellWord(name)}`] : undefined,
          origin: () => originOf(path, scope),
        })),
      leftOut: found.filter(isOff).map(({ name }) => `${name} is disabled in Gemini CLI, and stays with it.`),
    };
  },
};

function folderOf(scope: Scope): string {
  const home = scope.global ? "$GEMINI_CLI_HOME/.gemini|~/.gemini" : "./.gemini";
  return join(assertDefined(locate(home, scope)), "extensions");
}

/** skillpm writes such a record too, which leads into its own folder of extensions. */
function isSkillpms(copy: string): boolean {
  return (
    readText(join(copy, recordName), recordName, limits.manifestBytes)?.includes(`/${extensionsFolder}/`) ===
    true
  );
}

/** Of the rules for all of the home folder, the last one counts. */
function isOffForUser(overrides: readonly string[]): boolean {
  const homes = [homeFolder(), realPathOf(homeFolder())].map((home) => `${toPosix(home)}/*`);
  return overrides.findLast((rule) => homes.some((home) => rule.endsWith(home)))?.startsWith("!") === true;
}

function originOf(copy: string, scope: Scope): Origin {
  const { type, source, ref, releaseTag } = assertDefined(readRecord("geminiRecord", join(copy, recordName)));
  // A linked extension has no copy: Gemini CLI loads the folder as it is.
  if (type === "link") return { spec: folderSpec(source, ".", scope) };
  const content = contentOfCopy(copy, { isOwn });
  if (type === "local") return { spec: folderSpec(source, ".", scope), content };
  return { spec: repositorySpec(source, releaseTag ?? ref, "."), revision: commitOfClone(copy), content };
}
