// The program with only `route` in it; see ../launch.ts.
import { Command } from "commander";
import { route } from "../commands/route.js";
import { withScopeFlags } from "../define.js";
import { start } from "../start.js";

const program = new Command("skillpm").exitOverride().configureOutput({ outputError: () => {} });
void start(program.addCommand(withScopeFlags(route).copyInheritedSettings(program)));
