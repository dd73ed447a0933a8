import { Argument, type Command, Option } from "commander";
import { defineCommand } from "../define.js";
import { type Flags, run } from "../run.js";

/** Each script asks skillpm at every Tab, so it never goes stale. When skillpm suggests nothing, it offers files. */
const scripts = {
  bash: `_skillpm() {
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(
    skillpm completions bash --suggest -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null
  )
}
complete -o default -F _skillpm skillpm`,
  zsh: `_skillpm() {
  local -a found
  found=(\${(f)"$(skillpm completions zsh --suggest -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a found || _files
}
compdef _skillpm skillpm`,
  fish: `function __skillpm
  set -l typed (commandline -ct)
  skillpm completions fish --suggest -- (commandline -opc)[2..] "$typed" 2>/dev/null | string match -r '.+'
  or __fish_complete_path "$typed"
end
complete -c skillpm -f -a '(__skillpm)'`,
};

export const completions = () =>
  defineCommand("completions", "print a script that completes commands, flags and names", [
    ["completions bash", 'in ~/.bashrc: eval "$(skillpm completions bash)"'],
    ["completions zsh", 'in ~/.zshrc, after compinit: eval "$(skillpm completions zsh)"'],
    ["completions fish", "in config.fish: skillpm completions fish | source"],
  ])
    .addArgument(new Argument("<shell>", "bash, zsh or fish").choices(Object.keys(scripts)))
    .addOption(new Option("--suggest").hideHelp())
    .argument("[word...]", "what has been typed; only the script gives these")
    .action(
      (
        shell: keyof typeof scripts,
        words: string[],
        flags: Flags & { suggest?: boolean },
        command: Command,
      ) =>
        flags.suggest
          ? run(
              flags,
              async () => ({
                words: await (await import("../suggest.js")).suggest(command.parent ?? command, words),
              }),
              (result) => result.words,
            )
          : run(
              flags,
              async () => ({ script: scripts[shell] }),
              ({ script }) => [script],
            ),
    );
