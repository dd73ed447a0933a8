// Version 0.1 pinned a folder that was named through a link by its real path, and did not record a marketplace whose entry
// led out of its folder. Such a pin looks like one whose path was forged, and only its source can tell them apart.

import { isDeepStrictEqual } from "node:util";
import { folderMissed } from "../install/resolve/agreement.js";
import { fitsAddress } from "../install/resolve/constraints.js";
import type { SourceContext } from "../install/sources/source.js";
import { specOfPin, specOfRequest } from "../install/sources/spec/spec.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import type { Policy } from "../provenance/policy.js";
import type { ProjectState } from "./state.js";

/** The pins, with each of those written as it would be now. Any other stays as it is, and so does one that cannot be proved. */
export async function respelledPins(
  project: ProjectState,
  policies: () => readonly Policy[],
  context: SourceContext,
): Promise<Pins> {
  let pins: Map<string, Pin> | undefined;
  for (const [name, pin] of project.pins) {
    const request = project.requests.get(name);
    if (!request || request.path === pin.source.path || !isDeepStrictEqual(request, pin.request)) continue;
    const spec = specOfRequest(request);
    const asked = folderMissed(pin, spec);
    if (asked === undefined || !fitsAddress(pin.listedIn ?? pin.source, spec)) continue;
    // A lockfile can name any host, so a source that a policy forbids is not contacted.
    const { sourceRefusalOf } = await import("./search-policy.js");
    if ((await sourceRefusalOf(name, pin, policies(), project)) !== null) continue;
    try {
      (pins ??= new Map(project.pins)).set(name, await respelled(name, pin, asked, context));
    } catch (error) {
      rethrowUnlessUserError(error);
    }
  }
  return pins ?? project.pins;
}

async function respelled(name: string, pin: Pin, asked: string, context: SourceContext): Promise<Pin> {
  const { withSource } = await import("../install/sources/open.js");
  const { spelledFrom } = await import("../install/resolve/versions.js");
  const { findExtension } = await import("../install/discover/match.js");
  const pinned = pin.listedIn ?? pin.source;
  return withSource(specOfPin(pinned), context, async (source) => {
    const { path } = await spelledFrom(source, asked, { path: pinned.path });
    if (path !== pinned.path) return { ...pin, [pin.listedIn ? "listedIn" : "source"]: { ...pinned, path } };
    if (pin.kind !== "extension" || pin.listedIn) return pin;
    const within = { ...source, spec: { ...source.spec, path: asked } };
    const offer = await spelledFrom(
      source,
      asked,
      await findExtension(within, pin.request?.extension ?? name),
    );
    const leadsThere = offer.remote?.url === pinned.url && offer.path === pinned.path;
    return leadsThere && offer.marketplace
      ? { ...pin, listedIn: { ...pinned, path: offer.marketplace } }
      : pin;
  });
}
