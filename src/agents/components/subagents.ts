import { stringify } from "smol-toml";
import type { Prompt } from "../../manifest/extension/prompts.js";
import { asText, isRecord } from "../../manifest/json.js";
import { textOf } from "../../manifest/skill-file.js";
import type { TargetId } from "./targets.js";
import type { PromptFile, Translation } from "./translation.js";
import { pick, withFrontmatter } from "./translation.js";

/** Each of Claude Code's tools, with its name in Gemini CLI, Qwen Code and Copilot. */
const toolNames: readonly (readonly [string, string, string, string])[] = [
  ["Read", "read_file", "read_file", "read"],
  ["Grep", "grep_search", "grep_search", "search"],
  ["Glob", "glob", "glob", "search"],
  ["LS", "list_directory", "list_directory", "search"],
  ["Bash", "run_shell_command", "run_shell_command", "execute"],
  ["Edit", "replace", "edit", "edit"],
  ["Write", "write_file", "write_file", "edit"],
  ["WebFetch", "web_fetch", "web_fetch", "web"],
  ["WebSearch", "google_web_search", "web_search", "web"],
  ["TodoWrite", "write_todos", "todo_write", "todo"],
];
const columns = { "gemini-cli": 1, "qwen-code": 2, "github-copilot": 3 } as const;
const limitFields = "tools readonly sandbox_mode";

/**
 * The list omits `hooks`, `mcpServers` and `permissionMode`. Claude Code ignores them in a plugin's subagent,
 * but would obey them in the plain file that skillpm writes.
 */
const claudeFields =
  "disallowedTools model color effort maxTurns skills memory background isolation initialPrompt";

/**
 * Only fields that the agent is known to accept are written, since one wrong field can disable its whole
 * config.
 */
export function translateSubagent(prompt: Prompt, id: TargetId): Translation<PromptFile> {
  const { name, description, body } = prompt;
  const tools = toolsOf(prompt);
  const isReadOnly =
    isMarkedReadOnly(prompt) ||
    (tools !== undefined && !tools.some((tool) => /^(Bash|Edit|Write|MultiEdit|NotebookEdit)\b/.test(tool)));
  const own =
    { "claude-code": claudeFields, codex: "nickname_candidates model_reasoning_effort" }[String(id)] ?? "";
  const { kept, dropped: unknown } = pick(prompt, own);
  const dropped = unknown.filter((field) => !limitFields.split(" ").includes(field));
  const markdown = (fields: Record<string, unknown>, lost: string[] = [], ending = ".md") => ({
    result: { file: name + ending, text: withFrontmatter(fields, body) },
    dropped: [...dropped, ...lost],
  });
  const exactTools = prompt.fields.tools === undefined ? [] : ["tools"];
  switch (id) {
    case "claude-code":
      return markdown({ name, description, tools: tools?.length === 0 ? [] : tools?.join(", "), ...kept });
    case "codex": {
      const fields = {
        name,
        description,
        ...(isReadOnly ? { sandbox_mode: "read-only" } : {}),
        ...Object.fromEntries(
          Object.entries(kept).filter(([, value]) => [value].flat().every((one) => typeof one === "string")),
        ),
        developer_instructions: body,
      };
      return {
        result: { file: `${name}.toml`, text: `${stringify(fields).trim()}\n` },
        dropped: [...dropped, ...exactTools],
      };
    }
    case "cursor":
      return markdown({ name, description, readonly: isReadOnly || undefined }, exactTools);
    case "opencode": {
      const lacking = Object.entries({
        edit: /^(Edit|Write)$/,
        bash: /^Bash$/,
        webfetch: /^WebFetch$/,
      }).filter(([, pattern]) => tools && !tools.some((tool) => pattern.test(tool)));
      const allowed = (prompt.shellPatterns ?? []).map((pattern) => [pattern, "allow"]);
      const denial = (kind: string) =>
        kind === "bash" && allowed.length > 0 ? Object.fromEntries([["*", "deny"], ...allowed]) : "deny";
      const permission =
        lacking.length > 0 ? Object.fromEntries(lacking.map(([kind]) => [kind, denial(kind)])) : undefined;
      return markdown({ description, mode: "subagent", permission });
    }
    default: {
      const nameOf = (tool: string) =>
        toolNames.find(([claudes]) => claudes === tool)?.[columns[id]] ?? prompt.serverTools?.get(tool);
      const mapped = tools && [...new Set(tools.flatMap((tool) => nameOf(tool) ?? []))];
      if (mapped?.length === 0) return { refusal: "it has none of their tools" };
      if (id === "qwen-code" && body.trim().length < 10) return { refusal: "it needs a longer prompt" };
      if (id === "gemini-cli" && name.includes(".")) return { refusal: "it allows no dot in a name" };
      const lost = tools?.some((tool) => !nameOf(tool)) ? ["some tools"] : [];
      return markdown(
        { name, description, tools: mapped },
        lost,
        id === "github-copilot" ? ".agent.md" : ".md",
      );
    }
  }
}

/** Copilot's other words for Claude Code's tools. A word may have a tool of that set after it, as in `search/usages`. */
const copilotsWords: readonly (readonly [RegExp, string])[] = [
  [
    /^(execute|shell|bash|powershell|terminal\w*|run(Commands|InTerminal|Tasks|Tests|_in_terminal))$/i,
    "Bash",
  ],
  [/^(edit|write|editFiles|create\w*|new|multiedit|notebookedit)$/i, "Edit Write"],
  [/^(read|view|readFile|problems|changes|notebookread)$/i, "Read"],
  [/^(search\w*|codebase|usages|grep|glob|findTestFiles)$/i, "Read Grep Glob"],
  [/^(web|fetch|websearch|webfetch|githubRepo)$/i, "WebFetch WebSearch"],
  [/^(agent|custom-agent|task|runSubagent)$/i, "Agent"],
  [/^(todos?|todowrite)$/i, "TodoWrite"],
];

/** Puts a subagent's tools in the words that `translateSubagent` knows, so that it keeps what it may do. */
export function inClaudesTerms(prompt: Prompt, id: TargetId): Prompt {
  const { disallowedTools, ...others } = prompt.fields;
  const denied =
    id === "claude-code" ? [] : (toolsOf({ ...prompt, fields: { tools: disallowedTools } }) ?? []);
  const known = toolNames.map(([name]) => name);
  const isDenying = known.some((tool) => denied.includes(tool));
  const written = (toolsOf(prompt) ?? (isDenying ? known : undefined))?.filter(
    (tool) => !denied.includes(tool),
  );
  if (!written || (prompt.fields.tools === undefined && !isDenying)) return prompt;
  const tools = written.flatMap((tool) => {
    const [set = "", member] = tool.split("/");
    const words = copilotsWords.find(([pattern]) => pattern.test(set))?.[1];
    const isKnown = known.includes(tool);
    if (prompt.agent === "github-copilot" && !isKnown) {
      if (words) return words.split(" ");
      return member === undefined || set === "vscode"
        ? []
        : `mcp__${set}${member === "*" ? "" : `__${member}`}`;
    }
    return id !== "claude-code" && /^(Multi|Notebook)Edit$/.test(tool) ? "Edit" : tool;
  });
  const shellPatterns = tools.flatMap(
    (tool) => /^Bash\((.+)\)$/.exec(tool)?.[1]?.replace(/:\*$/, " *") ?? [],
  );
  const serverTools = tools.flatMap((tool) => {
    const [, server, name = "*"] = /^mcp__([\w-]+?)(?:__(.+))?$/.exec(tool) ?? [];
    const spelt = { "gemini-cli": `mcp_${server}_${name}`, "github-copilot": `${server}/${name}` }[
      String(id)
    ];
    return server === undefined ? [] : [[tool, spelt ?? tool] as const];
  });
  const fields = { ...(isDenying ? others : prompt.fields), tools: [...new Set(tools)] };
  return { ...prompt, fields, shellPatterns, serverTools: new Map(serverTools) };
}

function isMarkedReadOnly({ fields }: Prompt): boolean {
  return asText(fields.readonly) === "true" || fields.sandbox_mode === "read-only";
}

/** The tools that a subagent is limited to, by Claude Code's names, or undefined if it may use all. */
function toolsOf(prompt: Prompt): string[] | undefined {
  const { tools } = prompt.fields;
  if (!tools) return isMarkedReadOnly(prompt) ? ["Read", "Grep", "Glob"] : undefined;
  const enabled = isRecord(tools)
    ? Object.keys(tools).filter((tool) => asText(tools[tool]) === "true")
    : tools;
  const listed = Array.isArray(enabled)
    ? enabled.map(asText)
    : ((textOf(enabled) ?? "").match(/[^\s,(]+(\([^)]*\))?/g) ?? []);
  const claudesFor = (tool: string) =>
    toolNames.filter((row) => row.includes(tool) || row[0].toLowerCase() === tool).map(([name]) => name);
  return listed.includes("*")
    ? undefined
    : [...new Set(listed.flatMap((tool) => (claudesFor(tool).length > 0 ? claudesFor(tool) : tool)))];
}
