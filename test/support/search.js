import { execFileSync } from "node:child_process";
import { sandbox } from "./sandbox.js";

export const described = (name, description) => ({
  [`skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: ${description}\n---\nBody.\n`,
});

/** A sandbox in which `owner/repo` leads to the repositories that `hub` makes. */
export function withHub() {
  const box = sandbox();
  const { home, root, repo } = box;
  home.write({
    ".gitconfig": `${home.read(".gitconfig")}[url "file://${root}/hub/"]\ninsteadOf = https://github.com/\n`,
  });
  return { ...box, hub: (name, files) => repo(`hub/${name}.git`, files) };
}

/** Runs a line that skillpm printed, as a shell splits it, and expects it to succeed. */
export function paste(folder, line, options = {}) {
  const words = execFileSync("sh", ["-c", `printf '%s\\0' ${line}`], { encoding: "utf8" }).split("\0");
  return folder.ok(...words.slice(1, -1), options);
}
