import { limits } from "./limits.js";

const windowsDevice = /^(con|prn|aux|nul|conin\$|conout\$|com[0-9¹²³]|lpt[0-9¹²³]) *(\.|$)/i;
/** macOS ignores these in names, so they can disguise `.git`. */
const ignorable = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;

/**
 * Matches nearly every real name. Of the rules below, only the one on Windows devices can refuse such a name.
 */
const plainSegment = /^\w[\w.-]{0,200}\w$/;

/** Why one name cannot be part of a package's path on every system that a teammate may use. */
export function segmentProblem(name: string): string | undefined {
  if (plainSegment.test(name) && !windowsDevice.test(name)) return undefined;
  if (name === "") return "is empty or absolute";
  if (name === "." || name === "..") return `has a "${name}" segment`;
  if (name.includes("\\")) return "holds a backslash";
  if (/\p{Cc}/u.test(name)) return "holds a control character";
  if (/[\ufffd\p{Cs}]/u.test(name)) return "is not valid UTF-8";
  if (/^(\.git|git~1)$/i.test(name.replace(ignorable, ""))) return "has a .git segment";
  if (/[<>:"|?*]|[. ]$/.test(name) || windowsDevice.test(name)) return "has a name that Windows cannot hold";
  if (Buffer.byteLength(name) > 255) return "has a name longer than 255 bytes";
  return undefined;
}

/** The path rules, for every source and for the lockfile. Gives the first breach, naming its path. */
export function pathsProblem(paths: Iterable<string>): string | undefined {
  const taken = new Map<string, { path: string; isFile: boolean }>();
  for (const path of paths) {
    const segments = path.split("/");
    if (segments.length > limits.packageLevels) {
      return `"${path}" is deeper than the limit of ${limits.packageLevels} levels`;
    }
    const isAscii = /^[ -~]*$/.test(path);
    let prefix = "";
    for (const [index, segment] of segments.entries()) {
      const problem = segmentProblem(segment);
      if (problem) return `"${path}" ${problem}`;
      prefix += index === 0 ? segment : `/${segment}`;
      const isFile = index === segments.length - 1;
      const folded = isAscii
        ? prefix.toLowerCase()
        : prefix.normalize("NFD").toUpperCase().toLowerCase().normalize("NFD");
      const other = taken.get(folded);
      if (!other) taken.set(folded, { path: prefix, isFile });
      else if (other.path !== prefix)
        return `"${other.path}" and "${prefix}" differ only in case or Unicode form`;
      else if (other.isFile || isFile) return `"${prefix}" occurs twice`;
    }
  }
  return undefined;
}
