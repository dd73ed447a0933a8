// Preloaded, so that the command takes the branches that it has for macOS.
Object.defineProperty(process, "platform", { value: "darwin" });
