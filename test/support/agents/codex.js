// Drives Codex. A place is a sandbox, with the `project` to start in.
import fs from "node:fs";
import { copyTree } from "../files.js";
import { converse, run, talk } from "./process.js";

export const id = "codex";

function configure({ home }, text) {
  fs.mkdirSync(home.at(".codex"), { recursive: true });
  fs.appendFileSync(home.at(".codex/config.toml"), `\n${text}\n`);
}

export const trust = (place) =>
  configure(place, `[projects.${JSON.stringify(place.project.path)}]\ntrust_level = "trusted"`);

/** Installs a plugin with Codex's own commands, from a local marketplace. */
export async function loadOwn(place, plugin, name) {
  const plugins = [{ name, source: { source: "local", path: `./${name}` } }];
  const market = place.folder("market", {
    ".agents/plugins/marketplace.json": JSON.stringify({ name: "own", plugins }),
  });
  copyTree(plugin.path, market.at(name));
  await run(id, place, ["plugin", "marketplace", "add", market.path]);
  await run(id, place, ["plugin", "add", `${name}@own`]);
  return {
    ...place,
    market: { marketplacePath: market.at(".agents/plugins/marketplace.json"), pluginName: name },
  };
}

/** The skills, hooks and servers. This starts no server and runs no hook. */
export const list = (place) =>
  talk(id, place, ["app-server"], {}, async (send) => {
    const call = async (method, params) => {
      const { result, error } = await send({ id: method, method, params }, (reply) => reply.id === method);
      if (error) throw new Error(`Codex refused ${method}: ${error.message}`);
      return result;
    };
    await call("initialize", { clientInfo: { name: "judge", version: "1" } });
    await send({ method: "initialized" });
    const cwds = [place.project.path];
    const [{ skills }] = (await call("skills/list", { cwds })).data;
    const [{ hooks }] = (await call("hooks/list", { cwds })).data;
    const { config } = await call("config/read", { cwd: cwds[0] });
    const servers = Object.keys(config.mcp_servers ?? {});
    if (place.market) {
      const { plugin } = await call("plugin/read", place.market);
      servers.push(...plugin.mcpServers);
    }
    return { skills: skills.filter(({ scope }) => scope !== "system"), hooks, servers };
  });

// The flags stand for a user who approves each hook and each call. A guard must block a tool even so.
const approving = ["--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust"];

export const ask = (place, script = {}) =>
  converse(script, (origin, prompt) => {
    const provider = `model_providers.scripted={ name = "scripted", base_url = "${origin}/v1", wire_api = "responses" }`;
    const model = ["-c", provider, "-c", "model_provider=scripted", "--model", "scripted"];
    // Codex also looks for its maker's hosts. With this proxy it gives up at once, and not after five seconds.
    return run(id, place, ["exec", ...model, ...approving, prompt], { HTTPS_PROXY: origin });
  });
