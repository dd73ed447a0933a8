import type { Hook } from "../../manifest/extension/hooks.js";
import { mapCommands } from "../../manifest/extension/hooks.js";
import type { Folder } from "../../manifest/extension/variables.js";
import { folderVariable, pluginRoot, withFolders } from "../../manifest/extension/variables.js";
import type { Scope } from "../../manifest/scope.js";
import { posixWord } from "../../platform/hints.js";
import type { Folders } from "./folders.js";
import { configuredFolders, foldersFrom } from "./folders.js";

/**
 * Where git ignores the extensions, a clone has a hook's entry before it has its script. This makes the hook say so,
 * and then fail as it would have. It needs a POSIX shell, which only Claude Code has on every system. For the other
 * agents it is added to a command that starts with the script, since that works in no other shell anyway.
 */
export function withInstallNotice(hook: Hook, name: string): Hook {
  const notice = `[ -d "${pluginRoot}" ] || echo ${posixWord(`${name} is not installed. Run: skillpm install`)} >&2; `;
  const item = mapCommands(hook.item, (command, form) => {
    const needsIt =
      hook.agent === "claude-code"
        ? command.includes(pluginRoot)
        : command.replace(/^"/, "").startsWith(pluginRoot);
    return form === "shell" && needsIt ? notice + command : command;
  });
  return { ...hook, item };
}

/** A hook, with the extension's folders filled in so that it works wherever the project lies. */
export function resolveHook({ agent, item }: Hook, name: string, scope: Scope): Record<string, unknown> {
  // Only Claude Code needs a variable for the project's root. The other agents run a project's hooks there.
  const variable = scope.global ? "HOME" : agent === "claude-code" ? "CLAUDE_PROJECT_DIR" : undefined;
  const foldersAs = (spell: (name: string) => string) =>
    foldersFrom(variable ? spell(variable) : ".", name, scope);
  const braced = foldersAs((one) => `\${${one}}`);
  const byQuote: Record<Quote, Folders> = {
    '"': braced,
    "": foldersAs((one) => `"\${${one}}"`),
    "'": foldersAs((one) => `'"\${${one}}"'`),
  };
  return mapCommands(item, (command, form) => {
    if (form === "word") return withFolders(command, scope.global ? configuredFolders(name, scope) : braced);
    if (form === "powershell")
      return withFolders(
        command,
        foldersAs((one) => (one === "HOME" ? "$HOME" : `$env:${one}`)),
      );
    return inShell(command, byQuote);
  });
}

type Quote = "" | '"' | "'";

/** The project's path may have spaces, so it is quoted to suit the place where the variable stands. */
function inShell(command: string, byQuote: Record<Quote, Folders>): string {
  let quote: Quote = "";
  return command.replace(
    new RegExp(`${folderVariable.source}|\\\\["']?|["']`, "g"),
    (token, folder?: Folder) => {
      if (folder) return byQuote[quote][folder];
      const mark = quote === "'" ? token.at(-1) : token;
      if (mark === quote) quote = "";
      else if (quote === "" && (mark === '"' || mark === "'")) quote = mark;
      return token;
    },
  );
}
