/**
 * Every agent that skillpm knows. Places are written as `./x` (in the project), `~/x`, `/x` or
 * `$VARIABLE/x`; `a|b` is the first of them whose variable is set, and `$CONFIG` is the XDG config folder.
 */
export interface Agent {
  id: string;
  /** Its skills folder in a project. */
  project: string;
  /**
   * Its skills folder for the user. If there are several, the first whose parent exists is used, or else the
   * first.
   */
  user: readonly string[];
  /** It is detected if one of these exists. */
  signs: readonly string[];
  /** If this is set, it is detected only where the project's package.json also depends on this package. */
  dependency?: string;
  /** It also reads the shared folder, so it needs no link where that one is in use. */
  readsShared?: boolean;
  /** What it is known to do with unusual skills. */
  quirks?: readonly Quirk[];
}

export type Quirk =
  | "rejects-byte-order-mark"
  | "lists-nested-skills"
  | "lists-both-namesakes"
  | "needs-no-description"
  | "reserves-synced"
  | "skips-ignored-files";

export const extensionsFolder = ".agents/extensions";
/** It holds the skills that are on demand. No agent reads it. */
export const onDemandFolder = ".agents/on-demand";
export const sharedFolder = ".agents/skills";
export const sharedUserFolder = "~/.agents/skills";
export const defaultAgentIds = ["claude-code", "codex"];

/** An agent whose skills are in `.<name>/skills`, in a project and in the home folder. */
function own(
  id: string,
  name = id,
  more: Partial<Agent> & { variable?: string; alsoBy?: string } = {},
): Agent {
  const { variable, alsoBy, ...rest } = more;
  const home = variable ? `$${variable}|~/.${name}` : `~/.${name}`;
  const user = home.split("|").map((place) => `${place}/skills`);
  return {
    id,
    project: `.${name}/skills`,
    user: [user.join("|")],
    signs: [home, ...(alsoBy ? [alsoBy] : [])],
    ...rest,
  };
}

/**
 * An agent that reads the shared folder in a project. Give `user` if it is not known to read the user's
 * shared folder too. It then gets links in that folder of its own.
 */
function shared(id: string, signs: string[], user = sharedUserFolder, ...quirks: Quirk[]): Agent {
  return { id, project: sharedFolder, user: [user], signs, quirks };
}

/** An agent whose folders in a project and for the user have unrelated names. */
function irregular(id: string, project: string, home: string, signs = [home]): Agent {
  return { id, project, user: [`${home}/skills`], signs };
}

const regularIds =
  `adal aider-desk augment bob codemaker codestudio junie kode lingma mcpjam moxby mux neovate
  ona openhands pochi qoder reasonix roo rovodev terramind tinycloud trae zencoder`.split(/\s+/);
const openclawHomes = ["~/.openclaw", "~/.clawdbot", "~/.moltbot"];

export const agents: readonly Agent[] = [
  own("claude-code", "claude", {
    variable: "CLAUDE_CONFIG_DIR",
    quirks: ["needs-no-description", "reserves-synced", "lists-both-namesakes"],
  }),
  shared(
    "codex",
    ["$CODEX_HOME|~/.codex", "/etc/codex"],
    sharedUserFolder,
    "rejects-byte-order-mark",
    "lists-nested-skills",
    "lists-both-namesakes",
  ),
  shared("cursor", ["~/.cursor"]),
  shared("gemini-cli", ["~/.gemini"], sharedUserFolder, "skips-ignored-files"),
  shared("github-copilot", ["~/.copilot"]),
  shared("opencode", ["$CONFIG/opencode"], sharedUserFolder, "lists-nested-skills"),
  own("qwen-code", "qwen", { readsShared: true }),

  ...regularIds.map((id) => own(id)),
  ...["codebuddy", "continue", "jazz"].map((id) => own(id, id, { alsoBy: `./.${id}` })),
  own("autohand-code", "autohand", { variable: "AUTOHAND_HOME" }),
  own("codearts-agent", "codeartsdoer"),
  own("command-code", "commandcode"),
  own("forgecode", "forge"),
  own("grok", "grok", { variable: "GROK_HOME" }),
  own("hermes-agent", "hermes", { variable: "HERMES_HOME" }),
  own("iflow-cli", "iflow"),
  own("inference-sh", "inferencesh"),
  own("kiro-cli", "kiro"),
  own("minimax-code", "minimax", { alsoBy: "/Applications/MiniMax Code.app" }),
  own("mistral-vibe", "vibe", { variable: "VIBE_HOME" }),
  own("zcode", "zcode", { alsoBy: "/Applications/ZCode.app" }),
  own("zenflow", "zencoder"),

  ...["cline", "dexto", "fx", "loaf", "warp"].map((id) => shared(id, [`~/.${id}`])),
  ...["antigravity", "antigravity-cli"].map((id) =>
    shared(id, [`~/.gemini/${id}`], `~/.gemini/${id}/skills`),
  ),
  shared("amp", ["$CONFIG/amp"], "$CONFIG/agents/skills"),
  shared("deepagents", ["~/.deepagents"], "~/.deepagents/agent/skills"),
  shared("droid", ["~/.factory"], "~/.factory/skills"),
  shared("firebender", ["~/.firebender"], "~/.firebender/skills"),
  shared("kilo", ["~/.kilo", "~/.kilocode"], "~/.kilo/skills"),
  shared("kimi-code-cli", ["~/.kimi-code", "~/.kimi"]),
  shared("pi", ["~/.pi/agent"]),
  { ...shared("promptscript", ["./.promptscript", "./promptscript.yaml"]), user: [] },
  shared("replit", ["./.replit"], "$CONFIG/agents/skills"),
  shared("sarvam-code", ["$SARVAM_HOME|~/.sarvam"]),
  shared("universal", [], "$CONFIG/agents/skills"),
  shared("zed", ["$CONFIG/zed", "$APPDATA/Zed", "$FLATPAK_XDG_CONFIG_HOME/zed"]),

  irregular("astrbot", "data/skills", "~/.astrbot/data", ["./data/skills", "~/.astrbot"]),
  irregular("cortex", ".cortex/skills", "~/.snowflake/cortex"),
  irregular("crush", ".crush/skills", "~/.config/crush"),
  irregular("devin", ".devin/skills", "$CONFIG/devin"),
  { id: "eve", project: "agent/skills", user: [], signs: ["./agent"], dependency: "eve" },
  irregular("goose", ".goose/skills", "$CONFIG/goose"),
  irregular("kimchi", ".kimchi/skills", "~/.config/kimchi/harness", ["~/.config/kimchi"]),
  {
    id: "openclaw",
    project: "skills",
    user: openclawHomes.map((home) => `${home}/skills`),
    signs: openclawHomes,
  },
  irregular("posit-assistant", ".posit/assistant/skills", "~/.posit/assistant", [
    "~/.posit/assistant",
    "~/.positai",
  ]),
  irregular("qoder-cn", ".qoder/skills", "~/.qoder-cn"),
  irregular("tabnine-cli", ".tabnine/agent/skills", "~/.tabnine/agent", ["~/.tabnine"]),
  irregular("trae-cn", ".trae/skills", "~/.trae-cn"),
  irregular("windsurf", ".windsurf/skills", "~/.codeium/windsurf"),
];

/** Agents also read skills from these folders of a project, though skillpm puts nothing there. */
const alsoReadFolders = ["codex", "cursor", "gemini", "github", "opencode"].map((name) => `.${name}/skills`);

/**
 * Every hidden folder of a project that some agent reads skills from. A repository keeps skills there for its
 * own developers. A visible folder such as `skills` is left out, since it mostly holds skills for publishing.
 */
export const developersFolders: readonly string[] = [
  ...new Set(agents.map(({ project }) => project).filter((folder) => folder.startsWith("."))),
  ...alsoReadFolders,
];
