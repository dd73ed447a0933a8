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
  powershell: `Register-ArgumentCompleter -Native -CommandName skillpm -ScriptBlock {
  param($typed, $line, $cursor)
  $before = $line.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { $_.Extent.Text }
  $words = [Text.Encoding]::UTF8.GetBytes((@($before) + $typed) -join [char]10)
  skillpm completions powershell --suggest ([Convert]::ToBase64String($words)) 2>$null | ForEach-Object {
    [Management.Automation.CompletionResult]::new($_)
  }
}`,
};

/**
 * PowerShell may drop an empty argument, and cmd.exe would read the words again on their way through npm's launcher.
 * So its script sends the whole line as one argument in base64. A backslash there is part of a path, not an escape.
 */
function typedWords(shell: keyof typeof scripts, words: string[]): string[] {
  if (shell !== "powershell") return words;
  return Buffer.from(words[0] ?? "", "base64")
    .toString()
    .replaceAll("\\", "/")
    .split("\n")
    .slice(1);
}

export const completions = () =>
  defineCommand("completions", "print a script that completes commands, flags and names", [
    ["completions bash", 'in ~/.bashrc: eval "$(skillpm completions bash)"'],
    ["completions zsh", 'in ~/.zshrc, after compinit: eval "$(skillpm completions zsh)"'],
    ["completions fish", "in config.fish: skillpm completions fish | source"],
    [
      "completions powershell",
      "in $PROFILE: skillpm completions powershell | Out-String | Invoke-Expression",
    ],
  ])
    .addArgument(new Argument("<shell>", "bash, zsh, fish or powershell").choices(Object.keys(scripts)))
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
                words: await (await import("../suggest.js")).suggest(
                  command.parent ?? command,
                  typedWords(shell, words),
                ),
              }),
              (result) => result.words,
            )
          : run(
              flags,
              async () => ({ script: scripts[shell] }),
              ({ script }) => [script],
            ),
    );
