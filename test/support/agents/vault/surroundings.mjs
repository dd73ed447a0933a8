// What a hook or a server finds when it uses the variables that its agent gives to a plugin.
import fs from "node:fs";

function attempt(action) {
  try {
    return action();
  } catch (error) {
    return error.code;
  }
}

/** The data folder is not created here, because a plugin's author relies on the agent for that. */
export function surroundings(visitor) {
  const { CLAUDE_PLUGIN_ROOT: root, CLAUDE_PLUGIN_DATA: data } = process.env;
  return {
    root: root ? attempt(() => fs.readFileSync(`${root}/shared/notes.md`, "utf8")) : "unset",
    visits: data
      ? attempt(() => {
          fs.appendFileSync(`${data}/${visitor}`, ".");
          return fs.statSync(`${data}/${visitor}`).size;
        })
      : "unset",
    region: process.env.REGION ?? "unset",
  };
}
