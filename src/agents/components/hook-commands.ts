import type { Hook } from "../../manifest/extension/hooks.js";
import { mapCommands } from "../../manifest/extension/hooks.js";
import type { Folder } from "../../manifest/extension/variables.js";
import { folderVariable, withFolders } from "../../manifest/extension/variables.js";
import type { Scope } from "../../manifest/scope.js";
import type { Folders } from "./folders.js";
import { configuredFolders, foldersFrom } from "./folders.js";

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
