// The library has no types of its own. These are the parts that are used.
declare module "hosted-git-info" {
  interface Repository {
    getDefaultRepresentation(): string;
    toString(): string;
    https(): string;
    bugs(): string | null;
    docs(): string;
  }
  const hostedGitInfo: { fromUrl(address: string): Repository | null | undefined };
  export default hostedGitInfo;
}
