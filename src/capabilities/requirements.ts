import { projectFileName } from "../manifest/names.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { lineWithout } from "../platform/hints.js";
import { environment } from "../platform/invocation.js";
import { findProgram } from "../platform/programs.js";
import { reasonsAgainst } from "./registry.js";
import type { CapabilityRegistry } from "./types.js";

/**
 * Checks the packages' requirements, and returns the provider of each required capability. It throws one
 * error that names every unmet requirement and its remedy. Providers are probed only as far as needed.
 * `serversOf` gives the components that a missing program is needed for.
 */
export async function requireMet(
  requirements: ReadonlyMap<string, NonNullable<Pin["requires"]>>,
  registry: CapabilityRegistry,
  serversOf: (name: string, program: string) => string[],
): Promise<Map<string, Record<string, string>>> {
  const required = [...requirements.values()].flatMap(({ capabilities = [] }) => capabilities);
  await registry.negotiate(required);
  const isMissing = (program: string) => findProgram(program) === undefined;
  const lines = [...requirements].flatMap(([name, { capabilities = [], programs = [], env = [] }]) => [
    ...programs
      .filter(isMissing)
      .map((program) => `${name} needs the program ${program}; install it on the PATH`),
    ...env
      .filter((variable) => !environment()[variable])
      .map((variable) => `${name} needs the variable ${variable}; set it`),
    ...capabilities
      .filter((one) => !registry.has(one))
      .flatMap((one) => {
        const reasons = reasonsAgainst(registry.providers, one);
        return [
          `${name} needs the capability ${one}`,
          ...(reasons.length > 0 ? reasons : ["no provider offers it"]).map((reason) => `  ${reason}`),
        ];
      }),
  ]);
  if (lines.length === 0) {
    const providerOf = (capability: string) =>
      registry.providers.find(({ capabilities }) => capabilities.includes(capability))?.name ?? "host";
    const supplied = (capabilities: readonly string[]) =>
      Object.fromEntries(capabilities.map((one) => [one, providerOf(one)]));
    return new Map([...requirements].map(([name, { capabilities = [] }]) => [name, supplied(capabilities)]));
  }
  const lacksCapability = required.some((one) => !registry.has(one));
  const assertion = lacksCapability
    ? `A capability can also be asserted by a static provider in ${projectFileName}. `
    : "";
  const servers = [...requirements].flatMap(([name, { programs = [] }]) =>
    programs.filter(isMissing).flatMap((program) => serversOf(name, program)),
  );
  const without =
    servers.length > 0 ? ` To leave out the servers that need them, run: ${lineWithout(servers)}` : "";
  throw new SkillpmError(
    "requirement-unproven",
    `Some requirements are not met:${listed(lines)}`,
    `${assertion}For an image or CI that only needs the files, pass --files-only.${without}`,
  );
}
