import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parse } from "ini";
import { defaultUrl } from "registry-url";
import { SkillpmError } from "./errors.js";
import { lstatIfExists, realPathOf } from "./files.js";
import { absolutePath, environment, homeFolder } from "./invocation.js";
import { isWindows } from "./paths.js";

/** npm's settings. Each has one value, except `ca`, which may have several. */
export type NpmConfig = ReadonlyMap<string, readonly string[]>;

/**
 * Reads npm's settings with npm's precedence: variables first, then the project's file, the user's and the
 * global one.
 */
export function readNpmConfig(project: string | undefined): NpmConfig {
  const config = new Map<string, string[]>();
  const add = (key: string, values: string[]) => config.has(key) || config.set(key, values);
  for (const [name, value] of Object.entries(environment())) {
    const key = /^npm_config_(.+)$/i.exec(name)?.[1];
    if (key && value) add(key.startsWith("//") ? key : key.replace(/(?!^)_/g, "-").toLowerCase(), [value]);
  }
  const addFile = (path: string) => {
    if (!lstatIfExists(realPathOf(path))?.isFile()) return;
    for (const [key, value] of Object.entries(parse(new TextDecoder().decode(readFileSync(path))))) {
      const values = [value].flat().filter((one) => typeof one === "string" && one !== "");
      if (values.length > 0) add(expand(key), values.map(expand));
    }
  };
  if (project) addFile(join(project, ".npmrc"));
  addFile(pathSetting(config, "userconfig") ?? join(homeFolder(), ".npmrc"));
  const prefix = pathSetting(config, "prefix") ?? resolve(dirname(process.execPath), isWindows ? "." : "..");
  addFile(pathSetting(config, "globalconfig") ?? join(prefix, "etc", "npmrc"));
  return config;
}

/** As in npm, an unset `${NAME}` stays as it is, and an unset `${NAME?}` is empty. */
function expand(text: string): string {
  return text.replace(
    /\$\{([^${}?]+)(\?)?\}/g,
    (whole, name: string, optional) => environment()[name] ?? (optional ? "" : whole),
  );
}

export function setting(config: NpmConfig, key: string): string | undefined {
  return config.get(key)?.[0] || undefined;
}

export function pathSetting(config: NpmConfig, key: string): string | undefined {
  const path = setting(config, key)?.replace(/^~(?=[/\\])/, () => homeFolder());
  return path && absolutePath(path);
}

/** The URL of the registry for a package. It ends in a slash, and may hold credentials. */
export function registryFor(config: NpmConfig, packageName: string): string {
  const scoped = `${packageName.split("/", 1)[0]}:registry`;
  const key = packageName.startsWith("@") && setting(config, scoped) ? scoped : "registry";
  const registry = setting(config, key) ?? defaultUrl;
  if (/^https?:/i.test(registry) && URL.canParse(registry)) return registry.replace(/\/*$/, "/");
  throw new SkillpmError(
    "invalid-file",
    `npm's setting "${key}" is not a web address.`,
    "Correct it in .npmrc.",
  );
}

/** The Authorization header of the longest `//host/path/:` prefix that the address has. */
export function authorizationFor(config: NpmConfig, { host, pathname }: URL): string | undefined {
  for (let prefix = `//${host}${pathname}`; prefix.length > 2; prefix = prefix.replace(/([^/]+|\/)$/, "")) {
    const [token, auth, username, password] = ["_authToken", "_auth", "username", "_password"].map((key) =>
      setting(config, `${prefix}:${key}`)?.trim(),
    );
    if (token) return `Bearer ${token}`;
    if (auth) return `Basic ${auth}`;
    if (username && password) return basicAuthorization(username, Buffer.from(password, "base64").toString());
  }
  return undefined;
}

export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}
