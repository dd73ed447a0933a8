// Presets in reports. Their names and values are others' text.

import { describeRevision } from "../manifest/package-summary.js";
import type { PresetChange, PresetSummary, SettingChange } from "../manifest/preset-types.js";
import { type Block, codeBlock, codeSpan } from "./markdown.js";
import { marks, paint } from "./terminal.js";
import { commandText, oneLine } from "./text.js";

function stepOf({ from, to }: PresetChange): string {
  return [from, to].flatMap((one) => (one ? describeRevision(one) : [])).join(" -> ");
}

function settingLine({ action, key, value }: SettingChange): string {
  return commandText(`${marks[action][0]} ${key}: ${JSON.stringify(value)}`);
}

export function renderPresetChanges(changes: readonly PresetChange[] = []): string[] {
  return changes.flatMap((change) => {
    const [mark, colour] = marks[change.action];
    // The packages that come or go with a whole preset are listed as packages.
    const settings = change.settings.filter(
      ({ key }) => change.action === "updated" || !key.startsWith("packages."),
    );
    return [
      `${paint(colour, mark)} ${oneLine(`preset ${change.name}`)}  ${oneLine(stepOf(change))}`,
      ...settings.map((one) => `    ${settingLine(one)}`),
    ];
  });
}

/** The heading comes apart from the settings, which a report that is short of room leaves out. */
export function presetMarkdown(change: PresetChange): { heading: Block; settings: Block } {
  const lines = change.settings.map((one) => `${settingLine(one)}\n`);
  return {
    heading: [`### Preset ${codeSpan(change.name)}, ${change.action}: ${codeSpan(stepOf(change))}`],
    settings: lines.length > 0 ? [codeBlock(lines.join(""), "diff")] : [],
  };
}

export function renderPresets(presets: readonly PresetSummary[] = []): string[] {
  return presets.map((one) => oneLine(`Extends ${one.name} at ${describeRevision(one)}.`));
}
