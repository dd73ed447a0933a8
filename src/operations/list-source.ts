import { warnOfUnsearched } from "../install/discover/all.js";
import { offeredPackage } from "../install/discover/discovered.js";
import { discoverAll } from "../install/discover/skills.js";
import { sourcesAtOnce, withSource } from "../install/sources/open.js";
import { typedSource } from "../install/sources/spec/spec.js";
import { namingSubmodules } from "../install/sources/submodules.js";
import type { OfferedPackage } from "../manifest/public-types.js";
import { findScope, looksFromHome } from "../manifest/scope.js";
import { mapConcurrently } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { operate } from "../project/context.js";
import { sourceContext } from "../project/local-sources.js";
import { openProject } from "../project/project.js";
import type { Report, SourceOptions } from "../types.js";

export interface ListSourceOptions extends SourceOptions {
  sources: readonly string[];
  path?: string | undefined;
}

export interface ListSourceResult extends Report {
  packages: (OfferedPackage & { source: string })[];
}

/** Lists the skills and extensions that sources offer, including broken ones. It changes nothing but the cache. */
export function listSource(options: ListSourceOptions): Promise<ListSourceResult> {
  const locate = () => findScope({ ...options, global: options.global || looksFromHome(options) });
  return operate(
    "install",
    options,
    async (scope, context) => {
      if (options.sources.length === 0) {
        throw new SkillpmError(
          "usage",
          "--list needs a source.",
          `Run ${quotedCommand`install <source> --list`}, or ${quotedCommand`list`} for what is installed.`,
        );
      }
      const reading = sourceContext(context, await openProject(scope, context));
      const lists = await mapConcurrently(options.sources, sourcesAtOnce, (text) =>
        withSource(typedSource(text, options.path, scope), reading, async (source) => {
          const offers = await namingSubmodules(source, ["--list"], reading, () => discoverAll(source));
          await warnOfUnsearched(source, offers, "--list", reading);
          return offers
            .filter(({ visibility }) => visibility !== "nested")
            .map((offer) => ({ ...offeredPackage(offer), source: source.spec.source }));
        }),
      );
      return { packages: lists.flat() };
    },
    locate,
  );
}
