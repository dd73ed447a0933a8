/** The build sets these two. */
declare const SKILLPM_VERSION: string;
declare const SKILLPM_BUILD: string;

export const skillpmVersion = SKILLPM_VERSION;

/** A hash of the source. People install skillpm from git, so two builds can differ and have one version. */
export const skillpmBuild = SKILLPM_BUILD;
