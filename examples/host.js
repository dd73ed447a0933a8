// A small agent host. It serves one whole generation of skills at a time, swaps to a new one while it
// runs, and stays on the old one if the new one will not load.
//
//   node examples/host.js <project folder>
//
// Then type `read <skill>`, `update` or `rollback`, or change the project from another terminal.
import { createInterface } from "node:readline";
import { attach, rollback, update, watchGenerations } from "skillpm-cli";

const cwd = process.argv[2];
let prompts = new Map();

const runtime = {
  name: "runtime",
  // Runs before anything changes, so this is the cheap place to say no.
  prepare({ packages }) {
    const mute = packages.find(({ description }) => description === null);
    if (mute) throw new Error(`${mute.name} has no description`);
  },
  async start(catalog) {
    const loaded = new Map();
    for (const { name } of catalog.packages) {
      const body = (await catalog.readBody(name)).trim();
      if (body === "") throw new Error(`${name} is empty`);
      loaded.set(name, body);
    }
    prompts = loaded;
    console.log(`serving generation ${catalog.generation}: ${[...loaded.keys()].join(", ")}`);
    return () => {
      prompts = new Map();
    };
  },
};

const attachment = await attach(runtime, { cwd, profile: "assistant", tools: ["read", "search"] });
const stay = (error) => console.log(`staying on generation ${attachment.generation}: ${error.message}`);
const stopping = new AbortController();

// Another process has already committed its change, so all that can go back is this host.
async function followOthers() {
  for await (const _ of watchGenerations({ cwd, signal: stopping.signal }))
    await attachment.refresh().catch(stay);
}

// A change made from here is committed only if the runtime starts on it.
async function obey() {
  for await (const line of createInterface(process.stdin)) {
    const [verb, name] = line.trim().split(" ");
    if (verb === "read") console.log(`${name}: ${prompts.get(name) ?? "no such skill"}`);
    else if (verb === "update") await update({ cwd, consumers: [attachment] }).catch(stay);
    else if (verb === "rollback") await rollback({ cwd, consumers: [attachment] }).catch(stay);
  }
  stopping.abort();
}

await Promise.all([followOthers(), obey()]);
await attachment.detach();
