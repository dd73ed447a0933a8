import type { DeclaredProvider } from "../manifest/schemas/providers.js";
import { knownCapabilities } from "../manifest/vocabulary.js";
import type { Context } from "../platform/context.js";
import { probeGh } from "./gh.js";
import { probeGit } from "./git.js";
import type { Provider } from "./types.js";

const builtIn: Record<string, DeclaredProvider> = { git: { type: "git" }, gh: { type: "gh" } };
/** The order in which providers are probed, cheapest first. */
const order = ["static", "git", "gh", "mcp"];

/**
 * The built-in providers and those of the project file. `requireTrustIn` throws unless the user trusts the
 * named provider's command.
 */
export function declaredProviders(
  folder: string,
  declared: Readonly<Record<string, DeclaredProvider>>,
  context: Context,
  requireTrustIn: (name: string) => Promise<void>,
): Provider[] {
  const all = Object.entries({ ...builtIn, ...declared })
    .filter(
      ([name, { type, disabled }]) =>
        !disabled &&
        (Object.hasOwn(declared, name) || !Object.values(declared).some((one) => one.type === type)),
    )
    .toSorted(([, left], [, right]) => order.indexOf(left.type) - order.indexOf(right.type));
  const refuseOffline = () => {
    if (context.offline) throw new Error("it cannot be probed with --offline");
  };
  return all.map(([name, settings]): Provider => {
    const { type } = settings;
    switch (settings.type) {
      case "static":
        return {
          name,
          type,
          offers: settings.capabilities,
          probe: () => ({ capabilities: settings.capabilities, asserted: true }),
        };
      case "git":
        return { name, type, offers: ["repo.read"], probe: () => probeGit(folder, context) };
      case "gh":
        return {
          name,
          type,
          offers: knownCapabilities,
          async probe() {
            refuseOffline();
            return probeGh(folder, settings.remote, context);
          },
        };
      case "mcp":
        return {
          name,
          type,
          offers: Object.keys(settings.mapping),
          async probe() {
            refuseOffline();
            await requireTrustIn(name);
            return (await import("./mcp.js")).probeMcp(folder, settings, context);
          },
        };
    }
  });
}
