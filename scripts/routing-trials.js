// Prints the figures of docs/evidence.md for skills that have only a SKILL.md, beside those of a plain BM25:
//   node scripts/routing-trials.js <NVIDIA/skills> <wshobson/agents> <anthropics/skills> [--half tuning] [--time]
// Each argument is a checkout. Only SKILL.md files are copied to the projects that are routed in.
import { hash } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { parse } from "yaml";
import { createBm25 } from "../bench/routing/bm25.js";
import { timeRatios } from "../bench/routing/timing.js";
import { runMain } from "../test/support/main.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    half: { type: "string", multiple: true, default: ["tuning", "held-out"] },
    time: { type: "boolean" },
  },
});
if (positionals.length !== 3)
  throw new Error("Give checkouts of NVIDIA/skills, wshobson/agents and anthropics/skills.");
const scratch = fs.mkdtempSync(join(tmpdir(), "skillpm-routing-"));
const env = { HOME: join(scratch, "home") };

const digestOf = (text) => hash("sha256", text);
/** A case's half follows from its skill's name, and an unrelated prompt's from its own line. */
const halfOf = (text) => (Number.parseInt(digestOf(text).slice(0, 2), 16) % 2 === 0 ? "tuning" : "held-out");

function skillsIn(folder) {
  const files = fs.readdirSync(folder, { recursive: true }).filter((path) => path.endsWith("SKILL.md"));
  return files.map((path) => {
    const text = fs.readFileSync(join(folder, path), "utf8");
    const [, head, body] = /^---\r?\n(.*?)\n---(.*)$/s.exec(text);
    const { name, description } = parse(head, { uniqueKeys: false });
    return { name, description, body, text, folder: dirname(join(folder, path)) };
  });
}

/** The authors' questions that name an existing skill as their answer, and do not contain its name. */
function questionsFor(skills) {
  const names = new Set(skills.map(({ name }) => name));
  return skills
    .map(({ folder }) => join(folder, "evals/evals.json"))
    .filter((file) => fs.existsSync(file))
    .map((file) => JSON.parse(fs.readFileSync(file, "utf8")))
    .flatMap((data) => (Array.isArray(data) ? data : (data.evals ?? data.cases ?? [])))
    .map((one) => ({ prompt: one.question ?? one.prompt, right: [one.expected_skill] }))
    .filter(({ prompt, right: [name] }) => names.has(name) && !prompt.toLowerCase().includes(name));
}

function linesOf(name) {
  const text = fs.readFileSync(new URL(`../bench/routing/${name}.txt`, import.meta.url), "utf8");
  return text.split("\n").filter((line) => line !== "" && !line.startsWith("#"));
}

function withOneLine({ name, description }) {
  const [line] = description.split(/(?<=[.!?])\s|\n/);
  return {
    name,
    description: line,
    body: "",
    text: `---\nname: ${name}\ndescription: ${JSON.stringify(line)}\n---\n`,
  };
}

function projectWith(skills) {
  const cwd = fs.mkdtempSync(join(scratch, "project-"));
  for (const { name, text } of skills) {
    fs.mkdirSync(join(cwd, ".agents/skills", name), { recursive: true });
    fs.writeFileSync(join(cwd, ".agents/skills", name, "SKILL.md"), text);
  }
  return cwd;
}

/** The skills that have cases, in groups of five, in an order that their names' hashes give. */
function inFives(skills, cases) {
  const asked = skills
    .filter(({ name }) => cases.some(({ right }) => right[0] === name))
    .toSorted((left, right) => digestOf(left.name).localeCompare(digestOf(right.name)));
  return Array.from({ length: Math.floor(asked.length / 5) }, (_, at) => asked.slice(5 * at, 5 * at + 5));
}

async function trial(title, groups, cases, unrelated) {
  const tallies = new Map();
  const count = (label, isSo) => tallies.set(label, [...(tallies.get(label) ?? []), Boolean(isSo)]);
  for (const skills of groups) {
    const cwd = projectWith(skills);
    const ask = async (args, input) => (await runMain(["route", ...args], { env, cwd, input })).stdout;
    const routed = async (prompt) => JSON.parse(await ask(["--json", "--", prompt]));
    const hooked = (flag, prompt) => ask([flag], JSON.stringify({ prompt }));
    const bm25 = createBm25(skills);
    for (const { prompt, right } of cases.filter((one) =>
      skills.some(({ name }) => one.right.includes(name)),
    )) {
      const rankings = { route: (await routed(prompt)).candidates, BM25: bm25(prompt) };
      for (const [ranker, ranked] of Object.entries(rankings)) {
        count(`${ranker} first`, right.includes(ranked[0]?.name));
        count(
          `${ranker} top three`,
          ranked.slice(0, 3).some(({ name }) => right.includes(name)),
        );
      }
      const suggested = await hooked("--suggest", prompt);
      const isRight = right.some((name) => suggested.includes(`The skill \\"${name}\\"`));
      count("suggested", isRight);
      count("only others suggested", suggested && !isRight);
    }
    for (const prompt of unrelated) {
      count("unrelated, a winner", (await routed(prompt)).winner);
      count("unrelated, --hook", await hooked("--hook", prompt));
      count("unrelated, --suggest", await hooked("--suggest", prompt));
    }
  }
  console.log(title);
  for (const [label, all] of tallies) {
    const hits = all.filter(Boolean).length;
    console.log(`  ${label}: ${hits} of ${all.length} (${((100 * hits) / all.length).toFixed(1)}%)`);
  }
}

/** The `seen` prompts belong to the tuning half, whatever their hashes. */
async function trials(title, skills, allCases, lines, seen = []) {
  for (const half of values.half) {
    const cases = allCases.filter(({ right }) => halfOf(right[0]) === half);
    const unrelated = lines
      .filter((line) => halfOf(line) === half)
      .concat(half === "tuning" ? seen : [])
      .map((line) => line.replaceAll("\\n", "\n"));
    for (const [form, some] of Object.entries({ whole: skills, "one line": skills.map(withOneLine) })) {
      await trial(`${title}, ${half}, ${form}`, [some], cases, unrelated);
      await trial(`${title}, ${half}, ${form}, in fives`, inFives(some, cases), cases, unrelated);
    }
  }
}

/** Real skills, repeated under new names until there are a thousand. */
function time(skills) {
  const thousand = Array.from({ length: 1000 }, (_, at) => {
    const { name, text } = skills[at % skills.length];
    return { name: `${name}-${at}`, text: text.replace(/^name:.*/m, `name: ${name}-${at}`) };
  });
  const prompt = "my Spark job is slow because of a skewed shuffle, can you fix the partitioning of the data";
  const calls = {
    request: [prompt],
    "--json": ["--json", prompt],
    "--hook": ["--hook"],
    "--suggest": ["--suggest"],
  };
  for (const line of timeRatios(calls, {
    cwd: projectWith(thousand),
    env,
    input: JSON.stringify({ prompt }),
  }))
    console.log(line);
}

try {
  const [nvidia, ...general] = ["skills", "plugins", "skills"].map((below, at) =>
    skillsIn(join(positionals[at], below)),
  );
  const fitting = linesOf("fitting").map((line) => {
    const [, names, prompt] = /^(.*?): (.*)$/.exec(line);
    return { prompt, right: names.split(" ") };
  });
  if (values.time) time([nvidia, ...general].flat());
  else {
    await trials(
      "NVIDIA",
      nvidia,
      questionsFor(nvidia),
      [...linesOf("chores"), ...linesOf("topics")],
      linesOf("further"),
    );
    await trials("General", general.flat(), fitting, linesOf("chores"));
  }
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}
