import { defineCommand } from "../define.js";
import { type Flags, run } from "../run.js";
import { jsonText } from "../text.js";

export const sbom = () =>
  defineCommand("sbom", "print the locked packages as a CycloneDX bill of materials", [
    ["sbom > skills.cdx.json", "the same bytes in every clone"],
  ]).action((flags: Flags) =>
    run(
      flags,
      async (call) => (await (await import("../../operations/sbom.js")).sbom(call)).bom,
      (bom) => [jsonText(bom)],
    ),
  );
