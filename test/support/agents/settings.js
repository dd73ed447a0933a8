/** Adds keys to a JSON file, and keeps those that skillpm has written there. */
export function addSettings(folder, file, settings) {
  folder.write({
    [file]: JSON.stringify({ ...(folder.has(file) ? folder.readJson(file) : {}), ...settings }),
  });
}
