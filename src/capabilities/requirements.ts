import { projectFileName } from "../manifest/names.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { blaming } from "../platform/blame.js";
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
  const unmet = [...requirements].flatMap(
    ([name, { capabilities = [], programs = [], env = [] }]): Unmet | [] => {
      const missing = programs.filter((program) => findProgram(program) === undefined);
      const lacking = capabilities.filter((one) => !registry.has(one));
      const lines = [
        ...missing.map((program) => `${name} needs the program ${program}; install it on the PATH`),
        ...env
          .filter((variable) => !environment()[variable])
          .map((variable) => `${name} needs the variable ${variable}; set it`),
        ...lacking.flatMap((one) => {
          const reasons = reasonsAgainst(registry.providers, one);
          return [
            `${name} needs the capability ${one}`,
            ...(reasons.length > 0 ? reasons : ["no provider offers it"]).map((reason) => `  ${reason}`),
          ];
        }),
      ];
      const servers = missing.flatMap((program) => serversOf(name, program));
      return lines.length === 0 ? [] : { name, lines, servers, lacksCapability: lacking.length > 0 };
    },
  );
  if (unmet.length > 0) throw blaming(unmet, refusal);
  const providerOf = (capability: string) =>
    registry.providers.find(({ capabilities }) => capabilities.includes(capability))?.name ?? "host";
  const supplied = (capabilities: readonly string[]) =>
    Object.fromEntries(capabilities.map((one) => [one, providerOf(one)]));
  return new Map([...requirements].map(([name, { capabilities = [] }]) => [name, supplied(capabilities)]));
}

interface Unmet {
  name: string;
  lines: string[];
  /** The components that need a missing program. */
  servers: string[];
  lacksCapability: boolean;
}

function refusal(unmet: readonly Unmet[]): SkillpmError {
  const assertion = unmet.some((one) => one.lacksCapability)
    ? `A capability can also be asserted by a static provider in ${projectFileName}. `
    : "";
  const servers = unmet.flatMap((one) => one.servers);
  const without =
    servers.length > 0 ? ` To leave out the servers that need them, run: ${lineWithout(servers)}` : "";
  return new SkillpmError(
    "requirement-unproven",
    `Some requirements are not met:${listed(unmet.flatMap((one) => one.lines))}`,
    `${assertion}For an image or CI that only needs the files, pass --files-only.${without}`,
  );
}
