// Skills that NVIDIA signed.
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { dataFolder } from "../support/data.js";
import { copyTree } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";
import { certified, setPolicy } from "../support/signing.js";

const data = dataFolder("signed");

/** The certificates are valid from April 2026 to April 2028. */
function onDay(box, day) {
  const clock = `const Real = Date, shift = Real.parse("${day}") - Real.now();
    globalThis.Date = class extends Real {
      constructor(...given) { super(...(given.length > 0 ? given : [Real.now() + shift])); }
    };`;
  box.env.NODE_OPTIONS = `--require ${box.home.write({ "clock.cjs": clock }).at("clock.cjs")}`;
}

test.each(["mcore-split-pr", "nemo-rl-docs"])(
  "%s verifies against its root, and only as it was signed",
  async (name) => {
    const box = sandbox();
    const { project, folder } = box;
    onDay(box, "2026-12-01");
    const trust = (certificateRoot) => setPolicy(project, { signers: [{ packages: "*", certificateRoot }] });
    const refusal = (files) => {
      copyTree(join(data, name), folder(".", { up: null }).at("up"));
      return project.fails("policy-violation", "install", folder("up", files).path);
    };
    trust(join(data, "nv-agent-root-cert.pem"));
    const text = fs.readFileSync(join(data, name, "SKILL.md"), "utf8");
    expect(await refusal({ "SKILL.md": `${text.slice(0, -1)} ` })).toContain("SKILL.md has changed");
    expect(await refusal({ "extra.md": "" })).toContain("extra.md is not signed");
    expect(await refusal({ "BENCHMARK.md": null })).toContain("BENCHMARK.md is missing");

    await project.ok("install", join(data, name));
    expect(project.pins()[name].signer.subject).toBe(
      "C=US, O=NVIDIA Corporation, CN=NVIDIA Agent Skills Signing 001",
    );
    expect((await project.json("audit", "--strict")).packages[0].signature.status).toBe("verified");
    onDay(box, "2028-05-01");
    expect((await project.run("audit")).stdout).toContain("its certificate expired");
    onDay(box, "2026-12-01");
    project.write({ "other.pem": (await certified("NVIDIA Agent Capabilities CA")).pem });
    trust("other.pem");
    expect((await project.run("audit")).stdout).toContain("leads to another root");
  },
);
