/** A call of `route` that has nothing to parse or refuse: a request or one hook's flag, and perhaps a scope. */
export interface PlainCall {
  args: readonly string[];
  words: string[];
  flags: Record<"global" | "json" | "hook" | "suggest", boolean>;
}

export function plainCallOf(args: readonly string[]): PlainCall | undefined {
  const [command, ...rest] = args;
  const words = rest.filter((word) => !["-g", "--json", "--hook", "--suggest"].includes(word));
  const has = (flag: string) => rest.includes(flag);
  const flags = { global: has("-g"), json: has("--json"), hook: has("--hook"), suggest: has("--suggest") };
  const modes = [words.length > 0, flags.hook, flags.suggest].filter(Boolean).length;
  const isPlain = command === "route" && modes === 1 && !words.some((word) => word.startsWith("-"));
  return isPlain ? { args, words, flags } : undefined;
}

/** An agent shows its user a hook's errors, and may take its exit code for a refusal of the prompt. */
export function isSuggesting(args: readonly string[]): boolean {
  return args[0] === "route" && args.includes("--suggest");
}
