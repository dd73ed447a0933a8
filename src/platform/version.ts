/** Set by the build. */
declare const SKILLPM_VERSION: string;

export const skillpmVersion = SKILLPM_VERSION;
