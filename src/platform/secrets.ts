/** Query parameters that say which file is meant. Any other may be a credential. */
const publicParameter = /^(ref|ref_type|sha|tag|at|version|v|path|format|job|raw|dl|download|inline)$/;

/** Hides credentials in any URL within a text. A bare user name stays in SSH URLs, where it is no secret. */
export function redact(text: string): string {
  return text.replace(/:\/\/[^\s"]+/g, (url, at: number) => {
    const user = userOf(url);
    const isPrivate = user !== undefined && !(text.endsWith("ssh", at) && !user.includes(":"));
    return (isPrivate ? `://***${url.slice(user.length + "://".length)}` : url).replace(
      /(?<=[?&])([^=&#]*=)?([^&#]*)(?<![.,:;'`)])/g,
      (whole, name = "") => (whole === "" || publicParameter.test(name.slice(0, -1)) ? whole : `${name}***`),
    );
  });
}

/**
 * The `user:password` part of an address, if it has one. A password typed without escapes may hold `/`, `?`
 * or `#`.
 */
export function userOf(address: string): string | undefined {
  return /^[\w+:-]*?:\/\/([^/:[]*:(?!\d+(?:[/?#]|$)).*|[^/?#]+)@/.exec(address)?.[1];
}

/** A web address as it may be recorded and shown. */
export function publicAddress(address: string): string {
  const url = new URL(address);
  const query = url.search.slice(1).split("&");
  url.search = query.filter((pair) => publicParameter.test(pair.split("=", 1)[0] ?? "")).join("&");
  [url.username, url.password, url.hash] = ["", "", ""];
  return url.href;
}

/** Whether a variable or header of this name holds a secret, rather than, say, the path to one. */
export function isSecretName(name: string): boolean {
  return /(token|secret|passw(or)?d|credentials?|authorization|cookie|apikey|(?<!public)[-_]key|(^|[-_])(pat|dsn))$/i.test(
    name,
  );
}

export function isSecret(name: string, value = ""): boolean {
  return isSecretName(name) || userOf(value) !== undefined;
}

/** Whether a parsed value has a secret written out, rather than a reference to one. */
export function holdsSecret(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return Object.entries(value).some(([key, inner]) =>
    typeof inner === "string"
      ? inner !== "" && !inner.includes("$") && isSecret(key, inner)
      : holdsSecret(inner),
  );
}

/** Hides the values of secret variables in a child's output. */
export function withoutSecrets(text: string, env: NodeJS.ProcessEnv): string {
  const secrets = Object.entries(env).flatMap(([name, value = ""]) =>
    isSecret(name, value) && value.length > 3 ? value : [],
  );
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
}

/**
 * Hides credentials in a command that is shown for approval. Unlike `redact`, it never hides text that a
 * shell would act on.
 */
export function withoutTokens(command: string): string {
  return command
    .replace(/(?<=:\/\/)[\w.%~+-]*:[\w.%~+:-]+@/g, "***@")
    .replace(/(?<=\?)([\w-]+)=[\w.%~+-]+/g, (whole, name: string) =>
      isSecretName(name) ? `${name}=***` : whole,
    );
}

/**
 * Matches a reference to a variable, `${NAME}` or `${NAME:-default}`, which is written in place of a secret.
 */
export const reference = /\$\{([A-Za-z_]\w*)(?::-([^{}]*))?\}/g;
