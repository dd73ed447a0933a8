// The parts of docs/ that are written from the product's own definitions, by file and marker name.
import { layerRows } from "./layers.js";

const cell = (text) => text.replaceAll("|", "\\|");
const code = (text) => `\`${text}\``;
const table = (head, rows) =>
  [head, head.map(() => "---"), ...rows].map((row) => `| ${row.map(cell).join(" | ")} |`).join("\n");

function typeOf(schema) {
  if (schema.anyOf) return [...new Set(schema.anyOf.map(typeOf))].join(" or ");
  if ("const" in schema || schema.enum)
    return (schema.enum ?? [schema.const]).map((value) => code(JSON.stringify(value))).join(" or ");
  return schema.type === "array" ? `${typeOf(schema.items)} list` : [schema.type].flat().join(" or ");
}

/** A union's branches share their rows, and a field that only some have is optional. */
function fieldsOf(schema, prefix = "") {
  if (schema.items) return fieldsOf(schema.items, `${prefix.slice(0, -1)}[].`);
  if (typeof schema.additionalProperties === "object")
    return fieldsOf(schema.additionalProperties, `${prefix}<name>.`);
  const branches = (schema.anyOf ?? [schema]).filter(({ properties }) => properties);
  const names = [...new Set(branches.flatMap(({ properties }) => Object.keys(properties)))];
  return names.flatMap((name) => {
    const forms = branches.flatMap(({ properties }) => properties[name] ?? []);
    const isRequired = branches.every(({ required }) => required?.includes(name));
    return [
      [code(prefix + name + (isRequired ? "" : "?")), typeOf({ anyOf: forms }), forms[0].description ?? ""],
      // These repeat a form that is described elsewhere.
      ...(["listedIn", "runtime", "hooks", "policy", "hidden", "settings"].includes(name) ||
      (name === "source" && prefix.startsWith("presets.")) ||
      (["packages", "approvals"].includes(name) && schema.properties?.overrides) ||
      (["packages", "changes", "presets"].includes(name) && branches[0].properties.generationVersion) ||
      (name === "packages" && schema.properties?.baseVersion) ||
      (["checks", "placed"].includes(name) && branches[0].properties.generationVersion)
        ? []
        : fieldsOf(forms[0], `${prefix}${name}.`)),
    ];
  });
}

function fieldTables(schemas) {
  const tableOf = (schema) => table(["Field", "Type", "Meaning"], fieldsOf(schema));
  return Object.fromEntries(Object.entries(schemas).map(([name, schema]) => [name, tableOf(schema)]));
}

function commandSections(program) {
  const flagsOf = (command) =>
    command.options
      .filter(({ hidden }) => !hidden)
      .map(({ flags, description }) => [code(flags), description]);
  const users = (row) =>
    program.commands.filter((command) => flagsOf(command).some((other) => other.join() === row.join()));
  const isShared = (row) => users(row).length > 3;
  const sharedRows = [
    ...new Map(
      program.commands
        .flatMap(flagsOf)
        .filter(isShared)
        .map((row) => [row.join(), row]),
    ).values(),
  ];
  const takenBy = (row) =>
    users(row).length === program.commands.length
      ? "all"
      : users(row)
          .map((command) => command.name())
          .join(", ");
  const sections = program.commands.map((command) => {
    const own = flagsOf(command).filter((row) => !isShared(row));
    const aliases = command.aliases().length > 0 ? ` Also ${command.aliases().map(code).join(", ")}.` : "";
    const summary = command.description().replace(/^./, (letter) => letter.toUpperCase());
    return [
      `### ${code(`${command.name()} ${command.usage()}`)}`,
      `${summary}.${aliases}`,
      ...(own.length > 0 ? [table(["Flag", "Meaning"], own)] : []),
    ].join("\n\n");
  });
  return {
    commands: sections.join("\n\n"),
    "shared-flags": table(
      ["Flag", "Meaning", "Commands"],
      sharedRows.map((row) => [...row, takenBy(row)]),
    ),
  };
}

function targetTable(targets, { skills: _skills, rules: _rules, ...kinds }) {
  const inProject = (destinations = []) =>
    [destinations]
      .flat()
      .flatMap(({ place }) => (place[0] ? code(place[0].slice(2)) : []))
      .join(", ");
  return table(
    ["Agent", ...Object.values(kinds).map(({ plural }) => plural[0].toUpperCase() + plural.slice(1))],
    targets.map((target) => [code(target.id), ...Object.keys(kinds).map((key) => inProject(target[key]))]),
  );
}

export function docSections({
  jsonSchemas,
  foreignJsonSchemas,
  errorCodes,
  auditRules,
  agents,
  targets,
  componentKinds,
  createProgram,
}) {
  const places = (list) =>
    list
      .flatMap((place) => place.split("|"))
      .map(code)
      .join(", ");
  const agentRows = agents
    .toSorted((left, right) => left.id.localeCompare(right.id, "en"))
    .map(({ id, project, user, signs }) => [code(id), code(project), places(user), places(signs)]);
  return {
    "docs/architecture.md": { layers: table(["Layer", "In `src`", "Job", "May import"], layerRows()) },
    "docs/commands.md": commandSections(createProgram("")),
    "docs/formats.md": fieldTables(jsonSchemas),
    "docs/audit.md": {
      rules: table(
        ["Rule", "Severity", "Means"],
        Object.entries(auditRules).map(([id, { severity, meaning }]) => [code(id), severity, meaning]),
      ),
    },
    "docs/authoring.md": fieldTables(foreignJsonSchemas),
    "docs/routing-reference.md": fieldTables(foreignJsonSchemas),
    "docs/extensions.md": { targets: targetTable(targets, componentKinds) },
    "docs/errors.md": {
      errors: table(
        ["Code", "Meaning"],
        Object.entries(errorCodes).map(([name, meaning]) => [code(name), meaning]),
      ),
    },
    "docs/agents.md": { agents: table(["Id", "Project folder", "User folder", "Detected by"], agentRows) },
  };
}
