import { hasCode, listed, SkillpmError } from "../../platform/errors.js";
import { withFolder } from "./folder.js";
import { withRepository } from "./git/source.js";
import type { SourceContext, UseSource } from "./source.js";
import type { SourceSpec } from "./spec/type.js";
import { siteSpec } from "./spec/web.js";

export const sourcesAtOnce = 16;

/** Opens a source for `use`, which is run once more if the cache turns out to be damaged. */
export async function withSource<T>(spec: SourceSpec, context: SourceContext, use: UseSource<T>): Promise<T> {
  switch (spec.type) {
    case "folder":
      return withFolder(spec, context, use);
    case "git":
      return spec.maybeSite ? withRepositoryOrSite(spec, context, use) : withRepository(spec, context, use);
    case "archive":
      return (await import("./archive.js")).withArchiveFile(spec, context, use);
    case "npm":
      return (await import("./npm.js")).withNpmPackage(spec, context, use);
    case "well-known":
      return (await import("./well-known.js")).withSite(spec, context, use);
  }
}

function withAccount({ url, account = "" }: SourceSpec): string {
  return Object.assign(new URL(url), { username: account }).href;
}

async function withRepositoryOrSite<T>(
  spec: SourceSpec,
  context: SourceContext,
  use: UseSource<T>,
): Promise<T> {
  let isOpen = false;
  const opened: UseSource<T> = (source) => {
    isOpen = true;
    return use(source);
  };
  const failures: SkillpmError[] = [];
  for (const open of [
    () => withRepository(spec, context, opened),
    () =>
      withSource(
        { ...siteSpec(spec.secretUrl ?? withAccount(spec)), path: spec.path, skill: spec.skill },
        context,
        opened,
      ),
  ]) {
    try {
      return await open();
    } catch (error) {
      const isAbsence = hasCode(error, "source-unavailable", "ref-not-found", "offline", "git-missing");
      if (isOpen || !isAbsence || !(error instanceof SkillpmError)) throw error;
      failures.push(error);
    }
  }
  const lines = failures.flatMap(({ message }) => message.split("\n"));
  throw new SkillpmError(
    failures[0]?.code ?? "source-unavailable",
    `${spec.url} was tried as a git repository, and as a site with an index of skills:${listed(lines)}`,
    failures[0]?.hint ?? "",
  );
}
