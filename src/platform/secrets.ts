/** Query parameters that say which file is meant. Any other may be a credential. */
const publicParameter = /^(ref|ref_type|sha|tag|at|version|v|path|format|job|raw|dl|download|inline)$/;

/** Hides the secrets in a message. It hides more of an address than a command that is shown for approval may. */
export function redact(text: string): string {
  return maskCommand(withoutCredentials(text));
}

/** Hides credentials in any URL within a text. A bare user name stays in SSH URLs, where it is no secret. */
function withoutCredentials(text: string): string {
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

/** Whether a command in a parsed value is given a secret, and not a placeholder for one. */
export function passesSecret(value: unknown): boolean {
  const text = JSON.stringify(value ?? null, (_key, inner) =>
    typeof inner === "string" && placeholder.test(inner) ? "" : inner,
  );
  return maskCommand(text) !== text;
}

/** Hides, in a child's output, the secrets that it was given in its variables and among its arguments. */
export function withoutSecrets(text: string, env: NodeJS.ProcessEnv, argv: readonly string[] = []): string {
  const secrets = [
    ...Object.entries(env).flatMap(([name, value = ""]) =>
      isSecret(name, value) || (namesSecret(name) && !/^(true|false)$/.test(value)) ? value : [],
    ),
    ...secretsIn(argv.join(" "), { evenIfRunnable: true }).flatMap(({ groups }) => groups?.value ?? []),
  ].filter(({ length }) => length > 3);
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
}

/** Tokens that their issuers mark with a prefix. */
export const tokenShapes = {
  "a GitHub token": /gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{60,120}/,
  "a GitLab token": /glpat-[\w-]{20}/,
  "an npm token": /npm_[A-Za-z0-9]{36}/,
  "a PyPI token": /pypi-AgE[\w-]{50}/,
  "an AWS access key": /A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9+/])/,
  "a Google API key": /AIza[\w-]{35}(?![\w+/-])/,
  "a Slack token": /xox[abprs]-\d{6,16}-[\w-]{16,80}/,
  "a Stripe key": /[rs]k_live_[A-Za-z0-9]{24}/,
  "an AI provider's key": /sk-(?:ant|proj|svcacct)-[\w-]{32,80}|hf_[A-Za-z]{34}\b|nvapi-[\w-]{60}/,
};

/** The start of a token of those shapes that is not its secret: the issuer's mark, a version, and Slack's ids. */
export const tokenPrefix =
  /^(?:A[KS]IA|AIza(?:Sy)?|github_pat_|[rs]k_live_|sk-[a-z]+-(?:[a-z]+\d\d-)?|pypi-AgE(?:IcHlwaS5vcmc)?|xox.-(?:\d+-)+|[a-z]+[-_])/;

export const placeholder = /example|placeholder|redacted|your[-_]|xxxxxx/i;

/** Hiding can afford shapes that are too loose to fail an audit. In JSON a token may follow an escape such as `\n`. */
const anyToken = new RegExp(
  `(?<!(?<!\\\\)[A-Za-z0-9+])(?:${[
    ...Object.values(tokenShapes),
    /(?:gh[pousr]_|github_pat_|sk-|[rs]k_(?:live|test)_)[A-Za-z0-9_]{20}/,
    /eyJ[\w-]{8,500}\.eyJ[\w-]{8,}\./,
  ]
    .map(({ source }) => source)
    .join("|")})[\\w-]*`,
  "g",
);

/** Hides whatever has the shape of a token. */
export function withoutTokens(text: string): string {
  return text.replace(anyToken, "***");
}

/** As `isSecretName`, which also decides what is written to config files and so cannot grow, but only for hiding. */
export function namesSecret(word: string): boolean {
  const name = word.replace(/^-+/, "");
  return (
    !name.startsWith("no-") &&
    (isSecretName(name) || /(^|[-_])(pass|passphrase|auth|bearer)$|(access|private|secret)key$/i.test(name))
  );
}

/** One word, with no character that makes a shell expand, redirect or start another command. */
const inert = /[^\s"'`$;|&<>(){}\\,*=]/.source;
const scheme = "(?:(?:Bearer|Basic|[Tt]oken) +)?";
/** Every `=` may start a value, so without a limit on them the search would take time by the square of the text. */
const form = (before: string) => new RegExp(`${before}(?<value>${inert}+(?:=${inert}*){0,4}))`, "dg");

/** Where a command gives a value under a name. Each value is only looked at, since it can hold another name. */
const forms = {
  variable: form(`(?<![\\w.-])(?<name>[\\w.-]+)(?==(?:\\\\?["']${scheme})?`),
  fallback: form(`\\$\\{(?<name>\\w+)(?=:?-`),
  flag: form(`(?<=^|(?<!\\\\)\\s)(?<name>--?\\w[\\w-]*)(?= +(?:\\\\?["'])?(?!-)`),
  listedFlag: form(`["'](?<name>--?\\w[\\w-]*)(?=["'],\\s*["'](?!-)`),
  field: form(`"(?<name>[\\w.-]+)(?=":\\s*"${scheme}`),
  header: form(
    `(?:(?<![^\\s=,[])\\\\?["']|(?<=-H|--header)[ =]|["']--header=)(?<name>[\\w-]+)(?=: *${scheme}`,
  ),
};

/** Where the place alone says that a value is a secret. */
const unnamedForms = [
  /(?<=:\/\/)(?=(?<value>[\w.%~+-]*:[\w.%~+:!=^-]+)@)/dg,
  /(?<=https?:\/\/)(?=(?<value>[\w.%~+-]+)@)/dg,
  form(`[?&](?:key|sig|signature|X-Amz-Signature)(?==`),
  form(`\\bcurl [^\\n;|&]{0,200}?(?:-u|--user) +["']?[\\w.@-]+(?=:`),
  form(`\\bBearer(?= +(?=[\\w.-]{0,64}\\d)(?=[\\w.-]{12})`),
];

const pathLike =
  /^([./~]|[A-Za-z]:$)|:\/\/|%[A-Za-z_]\w{2,}%|\.(sh|bash|py|[cm]?js|ts|rb|pl|ps1|bat|cmd|exe)$/;
/** These take the word after an option for the program to run. */
const launcher = /(\b(env|exec|xargs|sudo|nohup|time|command|npx|bunx|uvx)( +-\S+)* +|[<>] *)$/;

/**
 * Hides the secrets in a command that somebody must judge. It never hides text that a shell would act on: not a
 * substitution, a path or a second word, and not a value that the command goes on to run.
 */
export function maskCommand(text: string): string {
  return withoutTokens(withValuesHidden(text, secretsIn(text)));
}

function secretsIn(text: string, { evenIfRunnable = false } = {}): RegExpExecArray[] {
  const spans = unnamedForms.flatMap((pattern) => [...text.matchAll(pattern)]);
  const usesArguments = /\$\{?[\d@*]/.test(text);
  const runnable = runnableVariables(text);
  for (const [kind, pattern] of Object.entries(forms)) {
    for (const match of text.matchAll(pattern)) {
      const { name = "", value = "" } = match.groups ?? {};
      if (!namesSecret(name) || pathLike.test(value) || /^(Bearer|Basic|true|false)$/.test(value)) continue;
      const before = text.slice(Math.max(match.index - 200, 0), match.index);
      const mayRun = /flag/i.test(kind) ? usesArguments || launcher.test(before) : runnable.has(name);
      // No program has a name like that.
      if (evenIfRunnable || !mayRun || /^(?=.*\d)[\w+=-]{16,}$/.test(value)) spans.push(match);
    }
  }
  return spans;
}

/** The variables whose values a command may run. It cannot if it only ever passes secrets on as secrets. */
export function runnableVariables(text: string): Set<string> {
  const uses = [...text.matchAll(/(?:\$env:|\$\{?(?:env:)?|%(?=\w+%))(\w+)/g)].filter(([, name = ""]) =>
    namesSecret(name),
  );
  const isPassedOn = ({ index }: RegExpExecArray) =>
    /(token|secret|password|key|authorization)\\?["']?([=:] ?|(?<=\s--[\w-]+) )\\?["']?((Bearer|Basic|token) )?$/i.test(
      text.slice(Math.max(index - 60, 0), index),
    );
  return new Set(uses.every(isPassedOn) ? [] : uses.map(([, name = ""]) => name));
}

/** Writes `***` for the `value` group of each match. Line breaks stay, so the text keeps its line numbers. */
export function withValuesHidden(text: string, matches: readonly RegExpExecArray[]): string {
  const spans = matches.flatMap(({ indices }) => (indices?.groups?.value ? [indices.groups.value] : []));
  let [shown, at] = ["", 0];
  for (const [from, to] of spans.toSorted(([left], [right]) => left - right)) {
    if (from >= at) shown += text.slice(at, from) + text.slice(from, to).replace(/[^\r\n]+/g, "***");
    else shown += text.slice(at, to).replace(/[^\r\n]+/g, "");
    at = Math.max(at, to);
  }
  return shown + text.slice(at);
}

/**
 * Matches a reference to a variable, `${NAME}` or `${NAME:-default}`, which is written in place of a secret.
 */
export const reference = /\$\{([A-Za-z_]\w*)(?::-([^{}]*))?\}/g;
