import { stringify } from "smol-toml";
import type { Prompt } from "../../manifest/extension/prompts.js";
import { asText } from "../../manifest/json.js";
import type { TargetId } from "./targets.js";
import type { PromptFile, Translation } from "./translation.js";
import { pick, withFrontmatter } from "./translation.js";

const claudeFields = `argument-hint arguments allowed-tools disallowed-tools model effort context agent hooks shell
  disable-model-invocation user-invocable when_to_use`;
const shellLine = /(?<=^|\s)!`([^`]+)`|```!([^]*?)```/g;

/** What Codex does not convert when it installs a plugin itself, since a skill has no arguments and runs nothing. */
const beyondSkills = /\$ARGUMENTS|\$\d|\{\{[^{}]*\}\}|!`|(?<=^|\s)@\S/;

/** Codex has no commands. It lists those of a plugin as skills, under this name. */
export function commandAsSkill({
  name,
  description,
  body,
}: Prompt): Translation<{ name: string; text: string }> {
  const slug = `source-command-${name.toLowerCase().replace(/[^a-z0-9]+/g, "-")}`;
  if (!description) return { refusal: "it takes a command as a skill, which needs a description" };
  if (beyondSkills.test(body))
    return { refusal: "it takes a command as a skill, which has no arguments, inline shell or @file" };
  const text = withFrontmatter({ name: slug, description }, `# The command ${name}\n\n${body.trim()}\n`);
  if (slug.length > 64 || Buffer.byteLength(body + description) + 3 * name.length > 3800)
    return { refusal: "it takes a command as a skill only up to 4,000 bytes" };
  return { result: { name: slug, text }, dropped: [] };
}

export function translateCommand(prompt: Prompt, id: TargetId): Translation<PromptFile> {
  const { name, description, body } = prompt;
  const { kept, dropped } = pick(
    prompt,
    { "claude-code": claudeFields, codex: "argument-hint", "github-copilot": "argument-hint" }[String(id)] ??
      "",
  );
  const flat = name.replaceAll("/", "-");
  const lacks = (what: string, pattern: RegExp) => (body.search(pattern) >= 0 ? [what] : []);
  const [shell, positions] = [lacks("inline shell", shellLine), lacks("numbered arguments", /\$\d\b/)];
  const withShell = (wrap: (command: string) => string) =>
    body.replace(shellLine, (_whole, line?: string, block?: string) => wrap(line ?? block?.trim() ?? ""));
  const file = (path: string, text: string, lost: string[] = []) => ({
    result: { file: path, text },
    dropped: [...dropped, ...lost],
  });
  const hint = kept["argument-hint"];
  // People write the hint as `[file]`, which YAML takes for a list.
  const fields = {
    description,
    ...kept,
    "argument-hint": Array.isArray(hint) ? `[${hint.map(asText).join(", ")}]` : hint,
  };
  // In Gemini CLI and Qwen Code, `!{` runs a command and `@{` reads a file. A space after the mark keeps
  // `!$ARGUMENTS` and `@$ARGUMENTS` from turning into either.
  const braced = () =>
    withShell((command) => `!{${command}}`).replace(
      /([!@])?\$ARGUMENTS/g,
      (_whole, mark) => `${mark ? `${mark} ` : ""}{{args}}`,
    );
  switch (id) {
    case "claude-code":
      return file(`${name}.md`, withFrontmatter(fields, body));
    case "codex":
      return file(`${flat}.md`, withFrontmatter(fields, body), shell);
    case "cursor":
      return file(`${flat}.md`, body, [...shell, ...positions]);
    case "github-copilot":
      return file(
        `${flat}.prompt.md`,
        withFrontmatter(
          fields,
          body.replaceAll("$ARGUMENTS", () => "${input:arguments}"),
        ),
        [...shell, ...positions],
      );
    case "gemini-cli":
      return file(
        `${name}.toml`,
        `${stringify({ ...(description ? { description } : {}), prompt: braced() }).trim()}\n`,
        positions,
      );
    case "opencode":
      return file(
        `${name}.md`,
        withFrontmatter(
          fields,
          withShell((command) => `!\`${command}\``),
        ),
      );
    case "qwen-code":
      return file(`${name}.md`, withFrontmatter(fields, braced()), positions);
  }
}
