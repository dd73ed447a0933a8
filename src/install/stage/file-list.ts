import { limits, overLimit } from "../../manifest/limits.js";
import { pathsProblem } from "../../manifest/path-rules.js";
import { SkillpmError } from "../../platform/errors.js";
import type { TreeIndex } from "../sources/tree-index.js";

/** A file's path in the package, and the regular file in the source that has its bytes. */
export interface PackageFile {
  path: string;
  from: string;
}

interface PackageFiles {
  files: PackageFile[];
  /** The litter of a working folder, which belongs to the package only where a pin or a signature lists it. */
  litter: PackageFile[];
  submodules: string[];
}

/** The one file list of a package, with links turned into files and the path rules applied. */
export async function listPackageFiles(
  index: TreeIndex,
  folder: string,
  name: string,
  leftOut: ReadonlySet<string> = new Set(),
): Promise<PackageFiles> {
  const list: PackageFiles = { files: [], litter: [], submodules: [] };
  const refuse = (problem: string, hint = "Correct the skill at its source, or leave it out.") =>
    new SkillpmError("unsafe-path", `${name} is refused: ${problem}.`, hint);

  async function add(path: string, from: string, linksTaken: readonly string[]): Promise<void> {
    if (leftOut.has(from)) return;
    const type = index.tree.entries.get(from);
    if (list.files.length + list.submodules.length >= limits.packageFiles) {
      throw overLimit(`The package ${name}`, `${limits.packageFiles} files`);
    }
    if (type === "file") list.files.push({ path, from });
    else if (type === "submodule") list.submodules.push(path);
    else if (type === "special") throw refuse(`"${path}" is not a regular file`);
    else if (type === "unreadable") throw refuse(`"${path}" cannot be read`);
    else if (type === "link") {
      const loops = linksTaken.includes(from) || linksTaken.length > limits.packageLevels;
      const end = loops ? { problem: "loops" } : await index.follow(from);
      if ("problem" in end) {
        const hint =
          "A link must lead to a file in the source; a folder higher up, with --path, is a wider source.";
        throw refuse(`the link "${path || from}" ${end.problem}`, hint);
      }
      await add(path, end.path, [...linksTaken, from]);
    } else {
      const start = from === "." ? 0 : from.length + 1;
      const prefix = path === "" ? "" : `${path}/`;
      for (const child of index.under(from)) await add(prefix + child.slice(start), child, linksTaken);
      for (const child of index.tree.working?.litter ?? []) {
        const file = { path: prefix + child.slice(start), from: child };
        if ((start === 0 || child.startsWith(`${from}/`)) && !pathsProblem([file.path]))
          list.litter.push(file);
      }
    }
  }

  const root = await index.follow(folder);
  if ("path" in root && !index.tree.entries.has(root.path)) await add("", root.path, []);
  const problem = pathsProblem(list.files.map(({ path }) => path));
  if (problem) throw refuse(problem);
  return list;
}
