import { describe, expect, test } from "vitest";
import { packagesToAdmit } from "../../src/change/admit.js";
import { pendingApprovals } from "../../src/change/admit-powers.js";

const pin = { digest: "sha256:1", powers: ["hooks", "scripts"] };
const approval = { digest: pin.digest, powers: ["hooks"] };

describe("which packages a change looks at", () => {
  test.each([
    ["one that is added", { kind: "add", role: "repair", placed: true }, "new"],
    ["one that a clone has in place already", { kind: "sync", role: "repair" }, "new"],
    ["a pulled one that the command is not about", { kind: "update", role: "bystander" }, undefined],
    ["a pulled one that gets placed on the way", { kind: "update", role: "bystander", placed: true }, "new"],
    [
      "an admitted one that goes to a new agent",
      { kind: "add", role: "target", placed: true, admitted: true },
      "placed",
    ],
    [
      "an admitted one that stays",
      { kind: "sync", role: "repair", admitted: true, approved: true },
      undefined,
    ],
    ["one whose approval was deleted", { kind: "sync", role: "repair", admitted: true }, "unapproved"],
    ["the same, in a command about another", { kind: "add", role: "bystander", admitted: true }, undefined],
    ["a pulled one, when an agent is dropped", { kind: "drop-agents", role: "target" }, undefined],
    [
      "an admitted one that moves as an agent is dropped",
      { kind: "drop-agents", role: "target", placed: true, admitted: true },
      undefined,
    ],
    [
      "a pulled one that is placed as an agent is dropped",
      { kind: "drop-agents", role: "target", placed: true },
      "new",
    ],
    ["one that the command skips", { kind: "remove", role: "skip" }, undefined],
  ])("%s", (_title, { kind, role, placed, admitted = false, approved }, reason) => {
    const activates = {
      enabled: new Map([["a", pin]]),
      settings: approved ? { approvals: { a: approval } } : {},
    };
    const change = { activates, intent: { kind }, roleOf: () => role };
    expect(packagesToAdmit(change, new Set(placed ? ["a"] : []), () => admitted)).toEqual(
      reason ? [["a", reason]] : [],
    );
  });
});

describe("the approval of powers", () => {
  async function outcome({ given, answer, ...options }) {
    const events = [];
    const approve = answer === undefined ? undefined : async () => events.push("asked") && answer;
    const packages = new Map([["a", { pin, uses: [{ power: "hooks", detail: "Stop: echo" }] }]]);
    try {
      const { approvals, ask } = await pendingApprovals(
        { warn: () => events.push("warned") },
        { settings: { approvals: given && { a: given } } },
        packages,
        { frozen: false, approve, ...options },
        async () => undefined,
      );
      await ask();
      if (approvals.size > 0) events.push(approvals.get("a"));
    } catch (error) {
      events.push(error.code);
    }
    return events;
  }

  test.each([
    ["is not needed twice", { given: approval }, []],
    [
      "does not carry over to other bytes",
      { given: { ...approval, digest: "sha256:0" } },
      ["approval-needed"],
    ],
    ["is refused with nobody to ask", {}, ["approval-needed"]],
    ["is given by --allow", { allow: ["hooks"], answer: false }, [approval]],
    ["is given by --allow all", { allow: ["all"] }, [approval]],
    ["is not given by allowing another power", { allow: ["mcp"] }, ["approval-needed"]],
    ["is given by a yes", { answer: true }, ["asked", approval]],
    ["is refused by a no", { answer: false }, ["asked", "approval-needed"]],
    ["is only announced by a dry run", { dryRun: true, answer: true }, ["warned", approval]],
    ["cannot be given with --frozen", { frozen: true, allow: ["all"], answer: true }, ["approval-needed"]],
    ["fails a frozen dry run too", { frozen: true, dryRun: true }, ["approval-needed"]],
  ])("%s", async (_title, options, expected) => {
    expect(await outcome(options)).toEqual(expected);
  });
});
