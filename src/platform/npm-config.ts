import { readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parse } from "ini";
import { defaultUrl } from "registry-url";
import { hasCode, SkillpmError } from "./errors.js";
import { ifExists } from "./files.js";
import { absolutePath, environment, homeFolder } from "./invocation.js";
import { isWindows } from "./paths.js";

/** npm's settings. Each has one value, or several if it is a list, or none if it was cleared. */
export type NpmConfig = ReadonlyMap<string, readonly string[]>;

/**
 * Reads npm's settings with npm's precedence: variables first, then the project's file, the user's and the
 * global one.
 */
export function readNpmConfig(project: string | undefined): NpmConfig {
  const config = new Map<string, string[]>();
  const addLayer = (entries: readonly (readonly [string, unknown])[]) => {
    const layer = new Map(entries.map(([key, value]) => [expand(key), valuesOf(value)]));
    // These two give one date, so the nearest layer that has either decides, and within it `before` does.
    if (layer.has("before")) layer.set("min-release-age", []);
    else if (layer.has("min-release-age")) layer.set("before", []);
    for (const [key, values] of layer) if (!config.has(key)) config.set(key, values);
  };
  const addFile = (path: string) => {
    if (isReachableFile(path)) addLayer(Object.entries(parse(new TextDecoder().decode(readFileSync(path)))));
  };
  addLayer(
    Object.entries(environment()).flatMap(([name, value]) => {
      const key = /^npm_config_(.+)$/i.exec(name)?.[1];
      if (!key || !value) return [];
      return [[key.startsWith("//") ? key : key.replace(/(?!^)_/g, "-").toLowerCase(), value] as const];
    }),
  );
  if (project) addFile(join(project, ".npmrc"));
  addFile(pathSetting(config, "userconfig") ?? join(homeFolder(), ".npmrc"));
  const prefix =
    pathSetting(config, "prefix") ??
    (environment().PREFIX || resolve(dirname(process.execPath), isWindows ? "." : ".."));
  addFile(pathSetting(config, "globalconfig") ?? join(prefix, "etc", "npmrc"));
  return config;
}

/** A container may name a home folder that this user cannot enter. Nothing in it is this user's. */
function isReachableFile(path: string): boolean {
  try {
    return ifExists(() => statSync(path))?.isFile() ?? false;
  } catch (error) {
    if (hasCode(error, "EACCES")) return false;
    throw error;
  }
}

/** An empty value, `null` and `false` each clear what a farther layer has set. */
function valuesOf(value: unknown): string[] {
  return [value]
    .flat()
    .flatMap((one) => (typeof one === "string" || typeof one === "number" ? expand(String(one).trim()) : []))
    .filter((one) => !["", "null", "false"].includes(one));
}

/** As in npm, an unset `${NAME}` stays as it is, an unset `${NAME?}` is empty, and a backslash escapes either. */
function expand(text: string): string {
  return text.replace(
    /(?<!\\)(\\*)(\$\{([^${}?]+)(\?)?\})/g,
    (_all, slashes: string, whole: string, name: string, optional) =>
      "\\".repeat(slashes.length >> 1) +
      (slashes.length % 2 ? whole : (environment()[name] ?? (optional ? "" : whole))),
  );
}

export function setting(config: NpmConfig, key: string): string | undefined {
  return config.get(key)?.[0] || undefined;
}

/** A list may be written as several `key[]=` lines, with commas, or both. */
export function listSetting(config: NpmConfig, key: string): string[] {
  return wordsOf(config.get(key)?.join(",") ?? "");
}

function wordsOf(list: string): string[] {
  return list.split(/[\s,]+/).filter(Boolean);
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
export function authorizationFor(config: NpmConfig, url: URL): string | undefined {
  for (const prefix of prefixesOf(url)) {
    const [token, auth, username, password] = ["_authToken", "_auth", "username", "_password"].map((key) =>
      setting(config, `${prefix}:${key}`)?.trim(),
    );
    if (token) return `Bearer ${token}`;
    if (auth) return `Basic ${auth}`;
    if (username && password) return basicAuthorization(username, Buffer.from(password, "base64").toString());
  }
  return undefined;
}

/** The files of the client certificate and its key for an address. */
export function certificateFilesFor(config: NpmConfig, url: URL): [cert: string, key: string] | undefined {
  // A registry's tarballs may lie outside its own path, and npm then uses what is set for the registry.
  const registries = [...config].flatMap(([key, [address = ""]]) =>
    /^(@.*:)?registry$/.test(key) && URL.canParse(address) ? new URL(address.replace(/\/*$/, "/")) : [],
  );
  for (const prefix of [url, ...registries.filter(({ origin }) => origin === url.origin)].flatMap(
    prefixesOf,
  )) {
    const [cert, key] = ["certfile", "keyfile"].map((name) => pathSetting(config, `${prefix}:${name}`));
    if (cert && key) return [cert, key];
  }
  return undefined;
}

/** The ways in which a setting's key can name an address, longest first. */
function prefixesOf({ host, pathname }: URL): string[] {
  const prefixes: string[] = [];
  for (let prefix = `//${host}${pathname}`; prefix.length > 2; prefix = prefix.replace(/([^/]+|\/)$/, ""))
    prefixes.push(prefix);
  return prefixes;
}

/**
 * Where to download a tarball that a registry lists. A mirror often repeats the addresses of the registry that it
 * copies, and `replace-registry-host` says which of those are asked of `registry` instead.
 */
export function mirrored(config: NpmConfig, tarball: URL, registry: string): URL {
  const rule = setting(config, "replace-registry-host") ?? "npmjs";
  const written = rule === "npmjs" ? defaultUrl : rule;
  const from = /^https?:/i.test(written) && URL.canParse(written) ? new URL(written) : undefined;
  const below = (folder: string) => `${tarball.pathname}/`.startsWith(`${folder}/`);
  const oldFolder = from?.pathname.replace(/\/$/, "") ?? "";
  const isHost = rule === "always" || [tarball.hostname, tarball.host].includes(from?.hostname ?? rule);
  if (rule === "never" || !isHost || !below(oldFolder)) return tarball;
  const { origin, pathname } = new URL(registry);
  const folder = pathname.replace(/\/$/, "");
  const path =
    !oldFolder && below(folder) ? tarball.pathname : folder + tarball.pathname.slice(oldFolder.length);
  return new URL(origin + path + tarball.search);
}

/** The proxy that npm would use. It never sends HTTPS through `HTTP_PROXY`, but does send HTTP through `HTTPS_PROXY`. */
export function proxyFor(config: NpmConfig, url: URL): URL | undefined {
  const variable = (name: string) => environment()[name] || environment()[name.toUpperCase()] || undefined;
  const written =
    setting(config, "https-proxy") ??
    setting(config, "proxy") ??
    variable("https_proxy") ??
    (url.protocol === "http:" ? (variable("http_proxy") ?? variable("proxy")) : undefined);
  const direct = [...listSetting(config, "noproxy"), ...wordsOf(variable("no_proxy") ?? "")];
  if (written === undefined || direct.some((entry) => covers(entry, url))) return undefined;
  // The server's name is always resolved by a SOCKS proxy, which is all that the "h" asks for.
  const address = written.includes("://") ? written.replace(/^socks5h:/i, "socks5:") : `http://${written}`;
  if (/^(https?|socks5?):/i.test(address) && URL.canParse(address)) return new URL(address);
  throw new SkillpmError(
    "source-unavailable",
    "The proxy's address is not a valid http, https or socks5 URL.",
    "Check HTTPS_PROXY, HTTP_PROXY and the proxy in .npmrc.",
  );
}

/** Whether an entry of `noproxy` is `*`, or names this host or a domain above it, with this port or none. */
function covers(entry: string, { hostname, port, protocol }: URL): boolean {
  const [, domain = "", onlyPort] = /^\*?\.?(.*?)\.?(?:(?<!:.*):(\d+))?$/.exec(entry.toLowerCase()) ?? [];
  if (onlyPort !== undefined && onlyPort !== (port || (protocol === "https:" ? "443" : "80"))) return false;
  return entry === "*" || hostname === `[${domain}]` || `.${hostname}`.endsWith(`.${domain}`);
}

export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}
