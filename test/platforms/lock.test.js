// Neither system has /proc, by which Linux tells a live holder from a dead one.
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { skills } from "../support/files.js";
import { atRename, machine, systems } from "../support/platforms/systems.js";
import { until } from "../support/sandbox.js";
import { expectNoDebris } from "../support/state.js";

const impatient = { env: { SKILLPM_LOCK_TIMEOUT: "0" } };
const inSwitch = (action, env) => atRename({ match: "/\\.agents/skills/a$", action }, env);
const install = (name) => ["install", `./skills/${name}`, "-a", "codex"];
const ownerOf = (project) => project.names(".skillpm/lock")[0];
const silence = (project) => fs.utimesSync(project.at(".skillpm/lock", ownerOf(project)), 1, 1);

/** An owner's name has the parts pid, start, namespace, boot, host and token. */
function renameOwner(project, alter) {
  const name = ownerOf(project);
  fs.renameSync(
    project.at(".skillpm/lock", name),
    project.at(".skillpm/lock", alter(name.split("-")).join("-")),
  );
}

async function livePid(box) {
  const { output } = box.spawnNode(["-e", "console.log(process.pid); setInterval(Date, 1000)"], box.root);
  await until(() => output.stdout.endsWith("\n"));
  return output.stdout.trim();
}

describe.each(systems)("on %s", (system) => {
  async function afterKill() {
    const box = machine(system);
    await box.project.write(skills(["a", "b"])).run(...install("a"), inSwitch("kill"));
    return box;
  }

  test("a dead holder's lock is taken at once, though its pid is in use and the host has another name", async () => {
    const box = await afterKill();
    const pid = await livePid(box);
    renameOwner(box.project, (parts) => parts.with(0, pid).with(4, "abc"));
    expect((await box.project.run("status")).text).toContain("interrupted");
    await box.project.ok(...install("b"), impatient);
    expect(Object.keys(box.project.pins())).toEqual(["b"]);
    expectNoDebris(box.project);
  });

  test("recover --force leaves a live holder alone, however long it has been silent", async () => {
    const box = machine(system);
    const holder = box.project
      .write(skills(["a"]))
      .start(...install("a"), inSwitch("pause", { HOSTNAME: "cafe" }));
    await until(() => holder.output.stderr.includes("pause\n"));
    silence(box.project);
    await box.project.fails("locked", "recover", "--force", impatient);
    box.folder(".", { resume: "" });
    expect((await holder.done).code).toBe(0);
    await box.project.ok("audit");
  });

  test("the name that an earlier release wrote is judged by its pid and its heartbeat", async () => {
    const box = await afterKill();
    const { project } = box;
    const pid = await livePid(box);
    renameOwner(project, (parts) => parts.with(0, 999_996).with(1, 0));
    await project.copy("pid-is-free").ok("recover", impatient);

    renameOwner(project, (parts) => parts.with(0, pid));
    fs.utimesSync(project.at(".skillpm/lock", ownerOf(project)), new Date(), new Date());
    await project.fails("locked", "recover", "--force", impatient);
    silence(project);
    expect(await project.fails("locked", "recover")).toContain("recover --force");
    await project.ok("recover", "--force");
  });

  test("rivals take turns, and none loses another's package", async () => {
    const names = ["a", "b", "c", "d", "e", "f"];
    const { project, root } = machine(system);
    project.write(skills(names));
    await Promise.all(names.map((name) => project.ok(...install(name))));
    expect(Object.keys(project.pins())).toEqual(names);
    await project.ok("audit");
    expectNoDebris(project);
    expect(fs.readdirSync(`${root}/tmp`)).toEqual([]);
  });
});

// Only the stand-in can be given another host name.
test.skipIf(systems.length === 1)(
  "a Mac that has moved to another network recovers without --force",
  async () => {
    const { project } = machine("mac");
    await project.write(skills(["a"])).run(...install("a"), inSwitch("kill", { HOSTNAME: "office" }));
    const beacon = `/var/tmp/skillpm-${ownerOf(project).split("-")[1]}.beacon`;
    expect(fs.existsSync(beacon)).toBe(true);
    await project.ok("recover", { env: { ...impatient.env, HOSTNAME: "home" } });
    expect(fs.existsSync(beacon)).toBe(false);
  },
);
