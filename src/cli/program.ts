import { Command } from "commander";
import { abort } from "./commands/abort.js";
import { approve } from "./commands/approve.js";
import { audit } from "./commands/audit.js";
import { autosync } from "./commands/autosync.js";
import { capabilities } from "./commands/capabilities.js";
import { commit } from "./commands/commit.js";
import { completions } from "./commands/completions.js";
import { context } from "./commands/context.js";
import { diff } from "./commands/diff.js";
import { disable } from "./commands/disable.js";
import { enable } from "./commands/enable.js";
import { gc } from "./commands/gc.js";
import { generations } from "./commands/generations.js";
import { importCommand } from "./commands/import.js";
import { info } from "./commands/info.js";
import { init } from "./commands/init.js";
import { install } from "./commands/install.js";
import { keygen } from "./commands/keygen.js";
import { list } from "./commands/list.js";
import { newCommand } from "./commands/new.js";
import { outdated } from "./commands/outdated.js";
import { pack } from "./commands/pack.js";
import { patch } from "./commands/patch.js";
import { publish } from "./commands/publish.js";
import { recover } from "./commands/recover.js";
import { remove } from "./commands/remove.js";
import { rollback } from "./commands/rollback.js";
import { route } from "./commands/route.js";
import { sbom } from "./commands/sbom.js";
import { search } from "./commands/search.js";
import { sign } from "./commands/sign.js";
import { status } from "./commands/status.js";
import { trust } from "./commands/trust.js";
import { update } from "./commands/update.js";
import { validate } from "./commands/validate.js";
import { withScopeFlags } from "./define.js";
import { terminal } from "./terminal.js";

const examples = `
Examples:
  skillpm install anthropics/skills -s pdf  # add a skill, and lock it
  skillpm install --frozen                  # get exactly the team's skills
  skillpm update                            # move to what upstream has now
  skillpm rollback                          # undo the last change

Every command takes -g, -C <dir> and --json. \`skillpm <command> --help\` has more examples.`;

/** Commander keeps what it parsed in its commands, so every run needs a program of its own. */
export function createProgram(version: string): Command {
  const program = new Command("skillpm")
    .description("A transactional package manager for AI agents' skills and extensions.")
    .version(version, "-v, --version")
    .addHelpText("after", examples)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({
      writeOut: (text) => terminal().stdout.write(text),
      writeErr: (text) => terminal().stderr.write(text),
      getOutHelpWidth: () => terminal().stdout.columns ?? 80,
      getErrHelpWidth: () => terminal().stderr.columns ?? 80,
      outputError: () => {},
    });
  const commands = [
    search,
    install,
    remove,
    update,
    outdated,
    diff,
    patch,
    disable,
    enable,
    rollback,
    list,
    info,
    status,
    audit,
    sbom,
    context,
    route,
    generations,
    init,
    autosync,
    importCommand,
    commit,
    abort,
    recover,
    approve,
    trust,
    capabilities,
    gc,
    newCommand,
    validate,
    keygen,
    sign,
    pack,
    publish,
    completions,
  ];
  for (const define of commands) program.addCommand(withScopeFlags(define()).copyInheritedSettings(program));
  return program;
}
