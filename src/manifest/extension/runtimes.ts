import { posix } from "node:path";
import { posixWord } from "../../platform/hints.js";
import { isSecret, isSecretName, reference } from "../../platform/secrets.js";
import { checkForeign } from "../documents.js";
import { withoutEmpty } from "../json.js";
import type { Runtime } from "../schemas/components.js";
import { plainName } from "../vocabulary.js";
import type { Contents } from "./contents.js";
import { findPath, invalidExtension, note, requirePath } from "./contents.js";
import type { PluginFormat } from "./formats.js";
import { agentPlugin } from "./formats.js";
import { normaliseVariables, pluginRoot } from "./variables.js";

const knownFields = new Set(
  "type command args env env_vars cwd url httpUrl headers http_headers env_http_headers bearer_token_env_var description note".split(
    " ",
  ),
);

/** The fields of a server that only its own agent knows, and that no runtime holds. */
export function ownFieldsOf(server: unknown): Record<string, unknown> {
  return Object.fromEntries(Object.entries(Object(server)).filter(([field]) => !knownFields.has(field)));
}

/** An MCP server as another tool's plugin declares it. */
export function foreignRuntime(
  name: string,
  value: unknown,
  format: PluginFormat,
  file: string,
  contents: Contents,
): Runtime {
  const { url: address, command: program } = Object(value) as Record<string, unknown>;
  if (address === "" && program === undefined)
    throw invalidExtension(contents, `its address in ${file} is empty`);
  const server = checkForeign("mcpServer", value, `${contents.label}/${file} (${name})`);
  const isGeminis = format.agent === "gemini-cli" || format.agent === "qwen-code";
  const braced = (text: string) =>
    (isGeminis ? text.replace(/\$([A-Za-z_]\w*)/g, "$${$1}") : text).replace(
      /\$\{(env:|user_config\.)(\w+)\}/g,
      (_whole, kind: string, key: string) => {
        if (kind === "env:") return refer(key);
        note(
          contents,
          "remark",
          `The MCP server ${name} reads its option ${key} from the variable ${key.toUpperCase()}`,
          `mcp:${name}`,
        );
        return refer(key.toUpperCase());
      },
    );
  const texts = (values: object = {}, make = braced) =>
    Object.fromEntries(Object.entries(values).map(([key, inner]) => [key, make(String(inner))]));
  const refer = (variable: string) => `\${${variable}}`;
  const { command, args = [], env_vars: passed = [], bearer_token_env_var: bearer, type = "" } = server;
  const url = server.httpUrl ?? server.url;
  if (command !== undefined) {
    const env = { ...Object.fromEntries(passed.map((key) => [key, refer(key)])), ...texts(server.env) };
    const cwd = server.cwd ?? (format === agentPlugin ? "." : undefined);
    return checked(name, { command: braced(command), args: args.map(braced), env, cwd }, contents, false);
  }
  if (url === undefined || !/^(|http|streamable-http|remote|sse)$/.test(type)) {
    throw invalidExtension(
      contents,
      `the MCP server ${name} in ${file} needs a command, or an HTTP or SSE url`,
    );
  }
  const headers = {
    ...texts(server.headers),
    ...texts(server.http_headers),
    ...texts(server.env_http_headers, refer),
    ...(bearer ? { Authorization: `Bearer ${refer(bearer)}` } : {}),
  };
  const isSse = type === "sse" || (isGeminis && type === "" && server.httpUrl === undefined);
  return checked(name, { url: braced(url), transport: isSse ? "sse" : "http", headers }, contents, false);
}

export function ownRuntimes(
  runtimes: Readonly<Record<string, Runtime>>,
  contents: Contents,
): Record<string, Runtime> {
  return Object.fromEntries(
    Object.entries(runtimes).map(([name, runtime]) => [name, checked(name, runtime, contents, true)]),
  );
}

/** The program that a server needs on the PATH, if it is not one of the package's own files. */
export function programOf(runtime: Runtime): string | undefined {
  return "command" in runtime && bareProgram.test(runtime.command) ? runtime.command : undefined;
}

const script = /\.([cm]?js|ts|py|sh)$/;
const bareProgram = /^[\w.+-]+$/;

/** Whether what a server runs depends on the machine: on an absolute path, a variable or the data folder. */
export function hasOddCommand({ command }: { command: string }): boolean {
  return /^(\/|[A-Za-z]:[\\/]|\$\{(?!PLUGIN_ROOT\}))/.test(command);
}

/**
 * Checks a server and gives it in normal form. Every path into the package then starts with the root variable
 * and exists, and every secret is a reference to a variable.
 */
function checked(name: string, runtime: Runtime, contents: Contents, isStrict: boolean): Runtime {
  const subject = `the MCP server ${name}`;
  if (!plainName.test(name))
    throw invalidExtension(contents, `${subject} needs a name of letters, digits, "-", "_" and "."`);
  const written = JSON.stringify(runtime);
  const active = /\{(file|env|command|input|config):[^}"]*/.exec(
    written + written.replace(reference, "$2"),
  )?.[0];
  if (active)
    throw invalidExtension(contents, `${subject} has "${active}}", which some agents would expand or run`);
  const tools = checkedTools(runtime.tools, subject, contents);
  if ("url" in runtime) {
    const address = runtime.url.replace(new RegExp(`[?&][^&#=]*=${reference.source}`, "g"), "");
    const hasSecret =
      /:\/\/[^/$]*@/.test(address) ||
      [...new URLSearchParams(address.split("?")[1]).keys()].some(isSecretName);
    if (!/^(https?:\/\/|\$\{)/.test(address) || hasSecret) {
      throw invalidExtension(contents, `${subject} needs an HTTP address that holds no credentials`);
    }
    const headers = referringToSecrets(runtime.headers, (header) => `${name}_${header}`, subject, contents);
    return withoutEmpty({ ...runtime, headers, tools });
  }
  const rooted = (given: string) => {
    const path = requirePath(contents, given.replace(pluginRoot, "."), subject);
    return path === "." ? pluginRoot : `${pluginRoot}/${path}`;
  };
  const cwd = normaliseVariables(runtime.cwd ?? "${PROJECT_ROOT}");
  const command = normaliseVariables(runtime.command);
  const args = (runtime.args ?? []).map((given) => {
    const arg = normaliseVariables(given);
    if (/^\.\.?\//.test(arg) && /^(\.|\$\{PLUGIN_ROOT|\w)/.test(cwd)) {
      // The server runs in the package, so this is a path there. It need not exist if the server may write
      // it.
      const path = posix.join(cwd.replace(pluginRoot, "."), arg);
      if (isStrict || path.startsWith("..") || script.test(path)) requirePath(contents, path, subject);
    }
    const isOwn =
      arg.startsWith("./") &&
      runtime.cwd === undefined &&
      (isStrict || (arg !== "./" && findPath(contents, arg)));
    const isRooted = arg.startsWith(`${pluginRoot}/`) && !/\s|\$\{.*\$\{/.test(arg);
    const mayBeWritten = !isStrict && !script.test(arg) && !findPath(contents, arg.replace(pluginRoot, "."));
    return isOwn || (isRooted && !mayBeWritten) ? rooted(arg) : arg;
  });
  const env = Object.entries(runtime.env ?? {}).map(
    ([key, value]) => [key, normaliseVariables(value)] as const,
  );
  const leaves = [command, ...args, cwd, ...env.map(([, value]) => value)].find((text) =>
    [...text.matchAll(/\$\{PLUGIN_(?:ROOT|DATA)\}(\/[^\s:"']*)/g)].some(([, path]) =>
      /^\.\.(\/|$)/.test(posix.normalize(`.${path}`)),
    ),
  );
  if (leaves !== undefined)
    throw invalidExtension(contents, `${subject} names "${leaves}", which is outside the package`);
  return withoutEmpty({
    ...runtime,
    command:
      bareProgram.test(command) || (!isStrict && hasOddCommand({ command })) ? command : rooted(command),
    args,
    env: referringToSecrets(Object.fromEntries(env), (key) => key, subject, contents),
    cwd: cwd === "${PROJECT_ROOT}" ? undefined : cwd.startsWith("${PLUGIN_DATA}") ? cwd : rooted(cwd),
    tools,
  });
}

function checkedTools(tools: Runtime["tools"] = {}, subject: string, contents: Contents): Runtime["tools"] {
  return Object.fromEntries(
    Object.entries(tools).map(([name, { effect = "write", replay = "never" }]) => {
      if (effect === "write" && replay === "safe") {
        note(
          contents,
          "remark",
          `The tool ${name} of ${subject} is neither read-only nor idempotent, so its replay is "never"`,
        );
      }
      return [name, { effect, replay: effect === "write" ? "never" : replay }];
    }),
  );
}

function referringToSecrets(
  values: Readonly<Record<string, string>> = {},
  variableFor: (key: string) => string,
  subject: string,
  contents: Contents,
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).map(([key, value]) => {
      if (!isSecret(key, value) || value === "") return [key, value];
      // The default in `${NAME:-default}` would also write a secret into the config file.
      if (value.includes("${"))
        return [key, value.replace(reference, (whole, name, fallback) => (fallback ? `\${${name}}` : whole))];
      const variable = variableFor(key)
        .replace(/\W|^(?=\d)/g, "_")
        .toUpperCase();
      note(
        contents,
        "remark",
        `${key} of ${subject} is written out in the package; agents read it from ${variable} instead`,
      );
      return [key, `${/^(Bearer|Basic|token) /i.exec(value)?.[0] ?? ""}\${${variable}}`];
    }),
  );
}

/** Shows everything that decides what a local server runs, or what is sent to a remote one. */
export function describeRuntime(runtime: Runtime): string {
  const word = (text: string) => (/^[\w@%+=:,./${}-]+$/.test(text) ? text : posixWord(text));
  const pairs = (values: Readonly<Record<string, string>> = {}) =>
    Object.entries(values).map(([key, value]) => `${key}=${word(value)}`);
  if ("url" in runtime) return [runtime.url, ...pairs(runtime.headers)].join(" ");
  const { command, args = [], env, cwd } = runtime;
  return [...pairs(env), ...[command, ...args].map(word), ...(cwd ? [`(in ${cwd})`] : [])].join(" ");
}
