// The kinds of component that an extension can have. The manifests' schemas, discovery, the reader, the
// inference of powers and every listing follow this table. `src/agents/components` says what each agent
// takes.

/** A kind whose components are files or folders that a manifest lists. */
interface Listed {
  /** The field of a manifest that lists them, and also the folder where they are by default. */
  field: string;
  /** Which reader reads them. A prompt is a Markdown file with frontmatter, or the same in TOML. */
  form: "skill" | "prompt" | "workflow";
  /** Describes the field in the manifest's schema. */
  help: string;
  /** No agent runs hooks or inline shell from it as it is installed, so a prompt is not searched for them. */
  isInert?: true;
}

/** A kind with a reader of its own, such as one whose components are entries of a JSON file. */
interface Configured {
  usualFiles: readonly string[];
}

/** `kind` names one component in JSON output, and `plural` names several in messages. */
type Kind = { kind: string; plural: string } & (Listed | Configured);

export const componentKinds = {
  skills: {
    kind: "skill",
    plural: "skills",
    field: "skills",
    form: "skill",
    help: "Skills, or folders of them.",
  },
  subagents: {
    kind: "subagent",
    plural: "subagents",
    field: "agents",
    form: "prompt",
    help: "Subagents as `.md` or `.toml`, or folders of them.",
    isInert: true,
  },
  commands: {
    kind: "command",
    plural: "commands",
    field: "commands",
    form: "prompt",
    help: "Commands as `.md` or `.toml`, or folders of them.",
  },
  workflows: {
    kind: "workflow",
    plural: "workflows",
    field: "workflows",
    form: "workflow",
    help: "Folders of Codex workflows or Claude Code workflow scripts.",
  },
  hooks: { kind: "hook", plural: "hooks", usualFiles: ["hooks/hooks.json"] },
  servers: { kind: "mcp", plural: "MCP servers", usualFiles: [".mcp.json", "mcp.json"] },
  // A folder named `rules` is too common to show that a repository is a plugin, so none is listed here.
  rules: { kind: "rule", plural: "rules", usualFiles: [] },
} as const satisfies Record<string, Kind>;

type Kinds = typeof componentKinds;

/** A kind, as a key of an extension and of a target. */
export type ComponentKey = keyof Kinds;
export type ComponentKind = Kinds[ComponentKey]["kind"];

/** Each listed kind's row, with its key. */
export type ListedKind = {
  [K in ComponentKey]: Kinds[K] extends Listed ? Kinds[K] & { key: K } : never;
}[ComponentKey];
export type PromptKey = Extract<ListedKind, { form: "prompt" }>["key"];

export const listedKinds = Object.entries(componentKinds).flatMap(([key, row]) =>
  "field" in row ? ({ ...row, key } as ListedKind) : [],
);

/** An object with a value for each field of a manifest that lists components. */
export function byListedField<T>(make: (kind: ListedKind) => T): Record<ListedKind["field"], T> {
  const entries = listedKinds.map((kind) => [kind.field, make(kind)]);
  return Object.fromEntries(entries) as Record<ListedKind["field"], T>;
}

/** The folders and files where a package has its components, other than skills, if no manifest lists them. */
export const usualPlaces: readonly string[] = Object.values(componentKinds).flatMap((row) =>
  row.kind === "skill" ? [] : "field" in row ? [row.field] : [...row.usualFiles],
);
