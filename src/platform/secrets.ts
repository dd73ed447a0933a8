/** Hides credentials in any URL within a text. A bare user name stays in SSH URLs, where it is no secret. */
export function redact(text: string): string {
  return text
    .replace(/:\/\/([^\s/]+)@/g, (whole, user: string, at: number) =>
      text.endsWith("ssh", at) && !user.includes(":") ? whole : "://***@",
    )
    .replace(/([?&][\w-]{0,32}(?:token|key|secret|password|signature)=)[^\s&#'"]+/gi, "$1***");
}
