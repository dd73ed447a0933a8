import { isDeepStrictEqual } from "node:util";
import { lockfileName, projectFileName } from "../manifest/names.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import type { Request } from "../manifest/schemas/project.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { specOfRequest } from "./sources/spec.js";

/** Whether a pin answers a request. The source is compared too, so that an edited lockfile cannot redirect it. */
export function answers(pin: Pin | undefined, request: Request): boolean {
  if (!pin || !isDeepStrictEqual(pin.request, request)) return false;
  const { type, url, ref } = specOfRequest(request);
  const { source } = pin;
  const otherCommit = source.type === "git" && /^[0-9a-f]{40}$/.test(ref ?? "") && source.commit !== ref;
  return source.type === type && source.url === url && !otherCommit;
}

/** Each way in which the project file and the lockfile differ, as a sentence. */
export function disagreements(
  requests: ReadonlyMap<string, Request>,
  pins: Pins,
): { name: string; message: string }[] {
  return [...new Set([...requests.keys(), ...pins.keys()])].flatMap((name) => {
    const request = requests.get(name);
    if (!request) return { name, message: `${name} is in ${lockfileName}, but not in ${projectFileName}` };
    if (!pins.has(name))
      return { name, message: `${name} is in ${projectFileName}, but not in ${lockfileName}` };
    if (answers(pins.get(name), request)) return [];
    return {
      name,
      message: `${name} has one source, ref or path in ${projectFileName} and another in ${lockfileName}`,
    };
  });
}

export function refuseDisagreement(requests: ReadonlyMap<string, Request>, pins: Pins): void {
  const found = disagreements(requests, pins).map(({ message }) => message);
  if (found.length === 0) return;
  const hint = "Run `skillpm install` without --frozen, and commit both files.";
  throw new SkillpmError(
    "lock-mismatch",
    `${projectFileName} and ${lockfileName} disagree:${listed(found)}`,
    hint,
  );
}
