import { projectFileName } from "../manifest/names.js";
import { placementChoices } from "../manifest/vocabulary.js";
import { SkillpmError } from "../platform/errors.js";
import { commandLine, quotedCommand, shellWord } from "../platform/hints.js";
import { operate } from "../project/context.js";
import { answerIfInSync } from "../project/in-sync.js";
import type { ChangeResult, InstallOptions } from "../types.js";

export async function install(options: InstallOptions = {}): Promise<ChangeResult> {
  checkUsage(options);
  const {
    sources = [],
    agents = [],
    allow = [],
    exclude = [],
    ours = [],
    theirs = [],
    placement,
    copy,
    dryRun,
    frozen = false,
  } = options;
  const isPlain =
    [sources, agents, allow, exclude, ours, theirs].flat().length === 0 &&
    !placement &&
    !copy &&
    !dryRun &&
    options.suggest === undefined &&
    !options.personal;
  return operate("install", options, async (scope, context) => {
    const known = isPlain ? await answerIfInSync(scope, context, frozen) : undefined;
    if (known) {
      const nothing = { changes: [], plan: [], powers: [], signatures: [], saved: [] };
      return {
        outcome: "unchanged" as const,
        generation: known.generation,
        agents: known.agents,
        ...nothing,
      };
    }
    // Most installs have nothing to do and end above, so the code for a change is loaded only here.
    const [{ changeIn }, { linksAreOwn, proposeInstall }] = await Promise.all([
      import("../change/change.js"),
      import("../change/propose-install.js"),
    ]);
    const personal = options.personal || (options.link && (await linksAreOwn(scope, context, options)));
    return changeIn(
      scope,
      context,
      {
        ...options,
        personal,
        startsProject: sources.length > 0 || options.suggest === true,
        mayMerge: !frozen && !personal && { ours, theirs },
      },
      (project, staging, whole) => proposeInstall(project, staging, options, whole),
    );
  });
}

function checkUsage({
  sources = [],
  skills = [],
  extensions = [],
  exclude = [],
  agents = [],
  ...flags
}: InstallOptions): void {
  const { placement } = flags;
  if (placement !== undefined && !placementChoices.includes(placement))
    throw new SkillpmError("usage", `"${placement}" is no placement.`, "Give --placement native or flat.");
  const setsSuggest = flags.suggest !== undefined;
  if (
    flags.frozen &&
    (sources.length + agents.length + exclude.length > 0 || flags.copy || placement || setsSuggest)
  ) {
    const message = `--frozen never writes ${projectFileName}, so it takes no source, --agent, --copy, --suggest, --placement or --exclude.`;
    throw new SkillpmError(
      "usage",
      message,
      `Run ${quotedCommand`install --frozen`} alone, or leave --frozen out.`,
    );
  }
  if (flags.link && (sources.length === 0 || flags.as !== undefined))
    throw new SkillpmError(
      "usage",
      "--link needs a folder, and links it under its own name.",
      `Run: ${commandLine`install ./<folder> --link`}`,
    );
  const teams = flags.copy ? "--copy" : setsSuggest ? "--suggest" : undefined;
  if (flags.personal && teams)
    throw new SkillpmError(
      "usage",
      `${teams} is a setting of the team's.`,
      `Leave out ${teams} or --personal.`,
    );
  const [ours, theirs] = [flags.ours ?? [], flags.theirs ?? []];
  if ((flags.frozen || flags.personal) && ours.length + theirs.length > 0)
    throw new SkillpmError(
      "usage",
      "--ours and --theirs write the team's files, which --frozen and --personal never do.",
      `Leave ${flags.frozen ? "--frozen" : "--personal"} out.`,
    );
  if (sources.length > 0) return;
  // An option that takes a list also takes a source written after it, so the hint moves that word to the front.
  const swallowed = [skills, extensions, exclude, agents]
    .map((list) => (list.length > 1 ? list.at(-1) : undefined))
    .find((word) => word?.includes("/"));
  // These two also change extensions that are installed already.
  const changesInstalled =
    placement !== undefined || exclude.some((word) => extensions.length > 0 || word.includes(":"));
  const selects = skills.length > 0 || flags.all || flags.path !== undefined || flags.as !== undefined;
  if (
    changesInstalled &&
    !selects &&
    !flags.onDemand &&
    (swallowed === undefined || swallowed.includes(":command:"))
  )
    return;
  const list = (flag: string, words: readonly string[]) =>
    words.length === 0 ? [] : [flag, ...words.filter((word) => word !== swallowed).map(shellWord)];
  const selection = [
    ...list("--skill", skills),
    ...list("--extension", extensions),
    ...(flags.all ? ["--all"] : []),
    ...list("--exclude", exclude),
    ...list("--path", flags.path === undefined ? [] : [flags.path]),
    ...list("--as", flags.as === undefined ? [] : [flags.as]),
  ];
  if (selection.length === 0 && swallowed === undefined) {
    if (!flags.onDemand) return;
    const hint = `For the skills that are installed, run: ${commandLine`enable ${"*"} --on-demand`}`;
    throw new SkillpmError("usage", "--on-demand needs a source.", hint);
  }
  const line = [
    commandLine`install`,
    swallowed ? shellWord(swallowed) : "<source>",
    ...selection,
    ...list("--agent", agents),
    ...(flags.onDemand ? ["--on-demand"] : []),
  ];
  throw new SkillpmError("usage", "A selection needs a source, written before it.", `Run: ${line.join(" ")}`);
}
