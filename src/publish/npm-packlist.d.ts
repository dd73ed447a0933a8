// The published types want a whole tree of npm's; this is all that the library reads of one.
declare module "npm-packlist" {
  export default function packlist(tree: {
    path: string;
    isProjectRoot: true;
    package: { files?: string[] | undefined; main?: string | undefined; bin?: string[] | undefined };
  }): Promise<string[]>;
}
