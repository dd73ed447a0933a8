import validRange from "semver/ranges/valid.js";
import { npmNameInUrl } from "../manifest/names.js";
import type { PackageJson } from "../manifest/schemas/authoring.js";
import { SkillpmError } from "../platform/errors.js";
import { authorizationAt } from "../platform/http.js";
import { certificateFilesFor, type NpmConfig, registryFor, setting } from "../platform/npm-config.js";
import { publicAddress, userOf } from "../platform/secrets.js";

interface Choices {
  registry?: string | undefined;
  tag?: string | undefined;
  access?: string | undefined;
}

/** Where one package goes, and how. */
export interface Destination {
  config: NpmConfig;
  /** The registry's URL, which may hold credentials. Only `address` may be shown or recorded. */
  registry: string;
  address: string;
  /** The URL of the package's document in the registry. */
  url: string;
  /** Undefined where a client certificate is all that the registry gets. */
  authorization: string | undefined;
  /** The dist-tag, or undefined if neither a flag nor a setting chose one. */
  tag: string | undefined;
  access: string | undefined;
}

/**
 * The settings that `publishConfig` may give. A package may choose its registry, but not a proxy or a
 * certificate authority, since those could expose the user's credentials.
 */
const ownSetting = /^(tag|access|(@.*:)?registry)$/;

export function unusedSettings({ publishConfig = {} }: PackageJson): string[] {
  return Object.keys(publishConfig).filter((key) => !ownSetting.test(key));
}

export function refused(message: string, hint: string): SkillpmError {
  return new SkillpmError("publish-refused", message, hint);
}

/**
 * As in npm, a flag wins over `publishConfig`, and that over npm's settings. A `tag` field at the top of
 * package.json wins over both of those.
 */
export function findDestination(packageJson: PackageJson, npmrc: NpmConfig, choices: Choices): Destination {
  const { name, publishConfig = {} } = packageJson;
  if (packageJson.private) throw refused(`${name} is private.`, 'Remove "private" from package.json.');
  const own = Object.entries(publishConfig).flatMap(([key, value]): [string, string[]][] =>
    ownSetting.test(key) && typeof value === "string" ? [[key, [value]]] : [],
  );
  const config: NpmConfig = new Map([...npmrc, ...own]);
  const registry =
    choices.registry === undefined ? registryFor(config, name) : typedRegistry(choices.registry);
  const tag = choices.tag ?? (typeof packageJson.tag === "string" ? packageJson.tag : setting(config, "tag"));
  const access = choices.access ?? setting(config, "access");
  if (tag !== undefined && (!/^\w[\w.-]*$/.test(tag) || validRange(tag) !== null)) {
    const hint = "Use a word that is no range of versions, such as next.";
    throw new SkillpmError("usage", `"${tag}" cannot be a dist-tag.`, hint);
  }
  if (access !== undefined && access !== "public" && (access !== "restricted" || !name.startsWith("@"))) {
    const hint = "Access is public or, for a name with a @scope/, restricted.";
    throw new SkillpmError("usage", `${name} cannot have the access "${access}".`, hint);
  }
  const url = registry + npmNameInUrl(name);
  const address = publicAddress(registry);
  const authorization = authorizationAt(new URL(url), new URL(registry), config);
  if (
    authorization === undefined ? !certificateFilesFor(config, new URL(url)) : authorization.includes("${")
  ) {
    throw refused(
      `There are no credentials for ${address}${authorization ? ": a variable that .npmrc names is not set" : ""}.`,
      `Run \`npm login --registry ${address}\`, or set ${address.replace(/^\w+:/, "")}:_authToken in .npmrc.`,
    );
  }
  return { config, registry, address, url, authorization, tag, access };
}

function typedRegistry(typed: string): string {
  if (/^https?:\/\//i.test(typed) && URL.canParse(typed) && userOf(typed) === undefined)
    return typed.replace(/\/*$/, "/");
  const message = "--registry must be a web address without credentials.";
  throw new SkillpmError("usage", message, "Credentials belong in .npmrc.");
}
