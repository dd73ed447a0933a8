// The published types demand a whole npm dependency tree. These are the only fields that the library reads.
declare module "npm-packlist" {
  export default function packlist(tree: {
    path: string;
    isProjectRoot: true;
    package: { files?: string[] | undefined; main?: string | undefined; bin?: string[] | undefined };
  }): Promise<string[]>;
}
