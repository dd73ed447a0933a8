import { createHash } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";

export const skill = (name, body = "Body.\n") =>
  `---\nname: ${name}\ndescription: About ${name}.\n---\n${body}`;
export const executable = (text) => ({ text, mode: 0o755 });
export const link = (target) => ({ target });

/** `skills/<name>/SKILL.md` for each name, with the given body. */
export const skills = (names, body) =>
  Object.fromEntries(names.map((name) => [`skills/${name}/SKILL.md`, skill(name, body)]));

/** Writes text, bytes, executable(…) or link(…) at each path; null deletes. */
export function writeFiles(root, files) {
  fs.mkdirSync(root, { recursive: true });
  for (const [path, value] of Object.entries(files)) {
    const full = join(root, path);
    fs.rmSync(full, { recursive: true, force: true });
    if (value === null) continue;
    fs.mkdirSync(dirname(full), { recursive: true });
    if (value.target) fs.symlinkSync(value.target, full);
    else fs.writeFileSync(full, value.text ?? value, { mode: value.mode ?? 0o644 });
  }
  return root;
}

/** Everything below a folder, as path → description. Two equal snapshots are two equal trees. */
export function snapshot(root, { skip = [".skillpm", ".git"], times = false } = {}) {
  const found = {};
  const visit = (folder) => {
    for (const name of fs.readdirSync(join(root, folder)).toSorted()) {
      const path = folder ? `${folder}/${name}` : name;
      if (skip.includes(path)) continue;
      const full = join(root, path);
      const stats = fs.lstatSync(full);
      if (stats.isDirectory()) found[path] = "folder";
      else if (stats.isSymbolicLink()) found[path] = `-> ${fs.readlinkSync(full)}`;
      else found[path] = `${stats.mode & 0o100 ? "x" : "-"} ${sha256(fs.readFileSync(full))}`;
      if (times && path !== ".skillpm") found[path] += ` ${stats.mtimeMs} ${stats.ino}`;
      if (stats.isDirectory()) visit(path);
    }
  };
  visit("");
  return found;
}

export const sha256 = (data) => createHash("sha256").update(data).digest("hex");

export function copyTree(from, to) {
  fs.cpSync(from, to, { recursive: true, verbatimSymlinks: true });
  return to;
}

/** As `skills` for one name, with a manifest that has these dependencies. */
export const needing = (name, dependencies, body) => ({
  ...skills([name], body),
  [`skills/${name}/skillpm.package.json`]: JSON.stringify({ schemaVersion: 1, dependencies }),
});

/** As `skills` for one name, with a manifest that has these requirements. */
export const requiring = (name, requires) => ({
  ...skills([name]),
  [`skills/${name}/skillpm.package.json`]: JSON.stringify({ schemaVersion: 1, requires }),
});
