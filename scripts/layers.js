// Which folder of src may import which. `npm run generate` writes this into .oxlintrc.json and docs/architecture.md.

/**
 * The layers from the top down, each with the jobs of its folders. A folder may import from the layers below its own,
 * or from those named in `only`. So the folders of one layer do not import each other.
 */
export const layers = [
  {
    jobs: { cli: "Prints, prompts and sets the exit code. It has one file for each command." },
    only: ["operations", "types.ts", "manifest", "platform"],
  },
  { jobs: { "index.ts": "The library's exports" } },
  { jobs: { operations: "One file for each command, which returns data" } },
  {
    jobs: {
      change: "Takes a candidate through planning and admission, and applies it",
      audit: "Finds what differs from the pins, and writes the reports",
      authoring: "Checks and scaffolds a package",
    },
  },
  { jobs: { project: "The project, read once, with its lock, recovery, trust and packages' bytes" } },
  { jobs: { "types.ts": "The options and results that the library's operations share" } },
  { jobs: { install: "Sources, discovery, resolving, staging and importing" } },
  {
    jobs: {
      activation: "The plan, the transaction, consumers, generations and the store",
      agents: "The table of agents, and where and how each takes each component",
      capabilities: "Providers, their registry, and requirements",
      provenance: "Powers, approvals, policy, signatures and the text scan",
      publish: "The file list, the tarball, and the upload that happens at most once",
      routing: "Reads what a request can be routed to, scores it, and writes briefings",
    },
  },
  { jobs: { manifest: "The schemas, and the readers and editors of the formats" } },
  { jobs: { platform: "Files, the lock, child processes, git, HTTP, MCP and errors" } },
];

/** The linter sees only the text of an import, so it needs a rule for each depth of folder. */
const depths = [1, 2, 3];

const isFile = (name) => name.endsWith(".ts");

function allowedFor(layer) {
  return layer.only ?? layers.slice(layers.indexOf(layer) + 1).flatMap(({ jobs }) => Object.keys(jobs));
}

/** For files from which `toSrc` leads to src: they may import only the `allowed` parts of it. */
function override(files, toSrc, allowed) {
  const exceptions = allowed.map(
    (name) => `!${toSrc}${isFile(name) ? name.replace(/ts$/, "js") : `${name}/**`}`,
  );
  // The generated JSON schemas lie beside src, and belong to no layer.
  if (allowed.length > 0) exceptions.push(`!../${toSrc.replace(/^\.\//, "")}schemas/**`);
  const patterns = [
    { group: [`${toSrc}**`, ...exceptions], message: "See the layers in docs/architecture.md." },
  ];
  return { files, rules: { "no-restricted-imports": ["error", { patterns }] } };
}

/** oxlint's overrides. A later one wins, so the first is for what the table lacks, which may import nothing outside. */
export function layerOverrides() {
  const unlisted = [override(["src/**"], "../", []), override(["src/*"], "./", [])];
  const listed = layers.flatMap((layer) => {
    const names = Object.keys(layer.jobs);
    if (names.every(isFile))
      return [
        override(
          names.map((name) => `src/${name}`),
          "./",
          allowedFor(layer),
        ),
      ];
    return depths.map((depth) =>
      override(
        names.map((name) => `src/${name}${"/*".repeat(depth)}`),
        "../".repeat(depth),
        allowedFor(layer),
      ),
    );
  });
  return [...unlisted, ...listed];
}

/** The rows of the manual's table: layer, folder, job, and what it may import. */
export function layerRows() {
  const code = (name) => `\`${name}\``;
  return layers.flatMap((layer, index) => {
    const below = index === layers.length - 1 ? "nothing" : "the layers below";
    const allowed = layer.only?.map(code).join(", ") ?? below;
    return Object.entries(layer.jobs).map(([name, job]) => [String(index + 1), code(name), job, allowed]);
  });
}
