// Builds the command's launcher, the bundles that it runs for `route`, and the code that V8 compiles for them.
import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const leanStart = {
  name: "lean-start",
  setup(bundler) {
    // The validators that a call always needs are in the bundle, and so are compiled with it.
    bundler.onResolve({ filter: /\/dist\/validators\// }, ({ path }) =>
      /\/(skillContract|workflow|agent|promptHook)\.cjs$/.test(path)
        ? { path: resolve("dist/chunks", path) }
        : { external: true },
    );
    // jsonc-parser fills tables of indentation as it loads. They are for formatting, which `route` never does.
    bundler.onResolve({ filter: /\/string-intern$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, `${path}.js`),
      sideEffects: false,
    }));
  },
};

/** V8 compiles a function when it is first called, so the trial run meets each kind of file. */
const trialProject = {
  ".agents/extensions/kit/skills/lint/SKILL.md": "---\nname: lint\ndescription: >\n  Lints.\n---\n",
  ".codex/skills/ship/SKILL.md": "---\nname: ship\ndescription: Ships releases.\n---\n## Do Use\n1. Tags\n",
  ".codex/skills/ship/skill.json": '{ "required_reads": ["README.md"] }',
  ".codex/workflows/release/workflow.json": '{ "goal": "Tag and ship a release.", "owner_skill": "ship" }',
  ".codex/workflows/release/PLAYBOOK.md": "Steps.",
  ".codex/agents/critic.toml":
    'nickname_candidates = ["C"]\ndeveloper_instructions = """\nPriorities:\n- tags"""',
};

export async function buildCommand(options) {
  await build({
    ...options,
    format: "esm",
    external: ["./main.js"],
    entryPoints: ["src/cli/launch.ts"],
    outfile: "dist/skillpm.js",
  });
  chmodSync("dist/skillpm.js", 0o755);
  await buildBundle("route", {
    ...options,
    entryPoints: ["src/cli/route/main.ts"],
    external: ["yaml"],
    plugins: [leanStart],
  });
  await buildBundle("yaml", {
    ...options,
    stdin: { contents: 'export { parse } from "yaml";', resolveDir: "." },
  });
  saveCompiledCode();
}

async function buildBundle(name, options) {
  const { outputFiles } = await build({ ...options, format: "cjs", write: false });
  // ASCII needs no decoding, and esbuild leaves the letters of regular expressions as they are.
  const escape = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const code = outputFiles[0].text.replace(/[\u0080-\uffff]/g, escape);
  writeFileSync(`dist/chunks/${name}.cjs`, `(function (require, module) {${code}})`);
}

function saveCompiledCode() {
  const cwd = mkdtempSync(join(tmpdir(), "skillpm-build-"));
  try {
    for (const [path, text] of Object.entries(trialProject)) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), text);
    }
    writeFileSync(join(cwd, "skillpm.json"), "{}");
    writeFileSync(
      join(cwd, "trial.mjs"),
      `import { writeFileSync } from "node:fs";
      import { scripts } from ${JSON.stringify(pathToFileURL("dist/skillpm.js"))};
      process.on("exit", () => {
        for (const [file, script] of scripts) writeFileSync(file + ".cache", script.createCachedData());
      });`,
    );
    execFileSync(process.execPath, ["trial.mjs", "route", "tag the release"], { cwd });
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
