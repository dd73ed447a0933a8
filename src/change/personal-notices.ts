// What a change has to say of live links and of the personal layer, and what it refuses because of them.

import type { Placements } from "../activation/plan/placement.js";
import { isLive } from "../manifest/lockfile.js";
import type { Context } from "../platform/context.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { switchedOff, warnOfShadowed } from "../project/personal.js";
import type { Change } from "./candidate.js";
import { onlyRemoves } from "./candidate.js";

/** A broken link of the team's fails the install that is to place it. One's own must not keep the team's skills away. */
export function checkLinks({ warn }: Context, { project, activates, intent, staged }: Change): void {
  for (const [name, pin] of onlyRemoves(intent) ? [] : activates.enabled) {
    const problem = project.linkProblem(name, pin);
    if (!problem) continue;
    const isAskedFor =
      intent.kind === "toggle"
        ? intent.names.has(name)
        : intent.kind === "sync" && !activates.personal?.names.has(name);
    if (isAskedFor) throw problem;
    warn("link-broken", `The link ${name} is left as it is. ${problem.message} ${problem.hint}`);
  }
  for (const [name, pin] of activates.personal?.own.enabled ?? []) {
    const problem = activates.personal?.names.has(name) ? undefined : project.linkProblem(name, pin);
    if (problem)
      warn(
        "link-broken",
        `The team's ${name} is used in place of your link. ${problem.message} ${problem.hint}`,
      );
  }
  for (const { name, pin } of activates.mayLink() ? [] : staged) {
    if (isLive(pin) && project.pins.get(name)?.request?.link !== true)
      warn(
        "link-copied",
        `Agents get copies here, so run ${quotedCommand`install`} after each edit of ${name}.`,
      );
  }
}

export function explainPersonal(
  { warn }: Context,
  { project, activates, intent, isPersonal }: Change,
  wanted: Placements,
): void {
  const { personal } = activates;
  if (!personal) return;
  const known = project.activeState().personal;
  warnOfShadowed(
    { warn },
    personal.shadowed.filter((name) => !known?.shadowed.includes(name)),
  );

  const switched = new Set(
    [...wanted].flatMap(([path, { name }]) =>
      /#\/(skillOverrides|enabledPlugins)\//.test(path) ? name : [],
    ),
  );
  for (const name of switchedOff(personal)) {
    const isAskedFor = isPersonal && intent.kind === "toggle" && intent.names.has(name);
    if (!isAskedFor && known && switchedOff(known).includes(name)) continue;
    const seeing = activates
      .agents()
      .flatMap(({ id }) => (id === "claude-code" && switched.has(name) ? [] : id));
    if (seeing.length === 0) continue;
    const reason = `The team commits the files of ${name}, so they stay, and ${seeing.join(", ")} cannot be told to leave it out in this project alone.`;
    if (isAskedFor && !switched.has(name))
      throw new SkillpmError(
        "team-owned",
        reason,
        `Turn it off in the agent itself, or for the whole team with ${quotedCommand`disable ${name}`}.`,
      );
    warn("not-disabled", reason);
  }
}
