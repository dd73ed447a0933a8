import { checkForeign, readText } from "../../manifest/documents.js";
import { isRecord, parseJson } from "../../manifest/json.js";
import { limits } from "../../manifest/limits.js";
import { nameProblem, normaliseName, skillFileName } from "../../manifest/names.js";
import { pathsProblem } from "../../manifest/path-rules.js";
import { hasCode, listed, messageOf, SkillpmError } from "../../platform/errors.js";
import { integrityOfHex } from "../../platform/hash.js";
import { publicAddress } from "../../platform/secrets.js";
import { download } from "./download.js";
import type { SourceContext } from "./source.js";

const knownSchema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";
const places = [".well-known/agent-skills/index.json", ".well-known/skills/index.json"];

export interface SiteSkill {
  name: string;
  description: string | undefined;
  /** Why it cannot be installed. One bad entry does not spoil the others. */
  problem: string | undefined;
  /** What to download. A version 0.2 index gives one part with a digest, and 0.1 gives one for each file with none. */
  parts: Part[];
}

interface Part {
  url: string;
  integrity: string | undefined;
  /** Its path in the skill; undefined for an archive of the whole skill. */
  path: string | undefined;
}

/** Reads a site's list of skills. `home` is the address of a site, of a folder on it, or of the index itself. */
export async function readSiteIndex(home: string, context: SourceContext): Promise<SiteSkill[]> {
  const { pathname } = new URL(home);
  const folders = new Set([pathname.replace(/\/*$/, "/"), "/"]);
  const paths = pathname.endsWith("/index.json")
    ? [pathname]
    : [...folders].flatMap((folder) => places.map((place) => folder + place));
  const tried: string[] = [];
  for (const path of paths) {
    const url = Object.assign(new URL(home), { pathname: path }).href;
    const label = publicAddress(url);
    const found = await download(
      { url, home, accept: "application/json", maxBytes: limits.indexBytes },
      context,
    );
    const text = found && readText(found.file, label);
    // Many sites answer an unknown address with a web page instead of a 404, so HTML counts as no index.
    if (text === undefined || /^\s*</.test(text)) {
      tried.push(label);
      continue;
    }
    if (tried.length >= places.length) {
      context.warn("site-root", `${publicAddress(home)} has no index of its own, so ${label} is used.`);
    }
    return skillsOf(parseJson(text, label), url, context);
  }
  const hint = "Check the address. A private site may need credentials.";
  throw new SkillpmError("source-unavailable", `No index of skills is at:${listed(tried)}`, hint);
}

function skillsOf(value: unknown, url: string, context: SourceContext): SiteSkill[] {
  const label = publicAddress(url);
  const { $schema, skills } = checkForeign("siteIndex", value, label);
  if ($schema !== undefined && $schema !== knownSchema) {
    throw new SkillpmError(
      "newer-format",
      `${label} has the unknown $schema "${$schema}".`,
      "Upgrade skillpm.",
    );
  }
  const names = new Set<string>();
  return skills.flatMap((entry, at): SiteSkill | [] => {
    const fields = isRecord(entry) ? entry : {};
    const name = normaliseName(typeof fields.name === "string" ? fields.name : `entry ${at + 1}`);
    if ($schema && typeof fields.type === "string" && !["skill-md", "archive"].includes(fields.type)) {
      context.warn(
        "left-out",
        `${label} lists ${name} with the unknown type "${fields.type}"; it is left out.`,
      );
      return [];
    }
    const description = typeof fields.description === "string" ? fields.description : undefined;
    try {
      const flaw = names.has(name) ? "is listed twice" : nameProblem(name);
      if (flaw) throw new SkillpmError("invalid-file", `${label}: the name "${name}" ${flaw}`, "");
      names.add(name);
      const subject = `${label} (${name})`;
      return {
        name,
        description,
        problem: undefined,
        parts: ($schema ? artifactOf : filesOf)(entry, url, subject),
      };
    } catch (error) {
      if (!hasCode(error, "invalid-file", "ERR_INVALID_URL")) throw error;
      return { name, description, problem: messageOf(error).replace(/\.$/, ""), parts: [] };
    }
  });
}

function artifactOf(entry: unknown, index: string, subject: string): Part[] {
  const { type, url, digest } = checkForeign("siteArtifact", entry, subject);
  const integrity = integrityOfHex("sha256", digest.slice("sha256:".length));
  return [{ url: new URL(url, index).href, integrity, path: type === "archive" ? undefined : skillFileName }];
}

function filesOf(entry: unknown, index: string, subject: string): Part[] {
  const { name, files } = checkForeign("siteFolder", entry, subject);
  const problem =
    files.length > limits.packageFiles ? `has over ${limits.packageFiles} files` : pathsProblem(files);
  if (problem) throw new SkillpmError("invalid-file", `${subject}: ${problem}`, "");
  const addressOf = (path: string) =>
    new URL([name, ...path.split("/")].map(encodeURIComponent).join("/"), index).href;
  return files.map((path) => ({ url: addressOf(path), integrity: undefined, path }));
}
