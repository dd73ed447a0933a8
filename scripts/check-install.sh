#!/usr/bin/env bash
# Installs the committed checkout in the two ways that users do, outside it, and uses each result.
# Each argument is the absolute path of another Node, on which the tarball is then run too.
# It needs the npm registry, so it is not part of `npm test`.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

tarball=$scratch/$(npm pack --silent "git+file://$checkout")
npm install --silent --global --prefix "$scratch/from-tarball" "$tarball"
npm install --silent --global --prefix "$scratch/from-git" "git+file://$checkout"

for route in from-tarball from-git; do
  mkdir "$route/project"
  skillpm() { HOME=$scratch "$route/bin/skillpm" -C "$route/project" "$@"; }
  skillpm install "file://$checkout" --path examples/skills --all -a claude-code codex
  skillpm audit --strict
  test -x "$route/project/.claude/skills/release-notes/scripts/since-last-tag.sh"
  test -f "$route/lib/node_modules/skillpm-cli/schemas/lockfile.schema.json"
done
cmp from-tarball/project/skillpm-lock.json from-git/project/skillpm-lock.json

for node in "$(command -v node)" "$@"; do
  "$checkout/scripts/check-command.sh" "$node" "$scratch/from-tarball/lib/node_modules/skillpm-cli"
done

# The library's types must stand alone: none of the build's packages is installed beside them.
mkdir host && cd host
echo '{ "type": "module" }' > package.json
npm install --silent "$tarball"
cat > host.ts <<'EOF'
import { type ChangeResult, install, openCatalog } from "skillpm-cli";
export const result: ChangeResult = await install({ sources: ["./x"], onProgress: ({ phase }) => phase.length });
export const digest: string | undefined = (await openCatalog()).packages[0]?.digest;
// @ts-expect-error There is no such option.
await install({ source: "./x" });
EOF
"$checkout/node_modules/.bin/tsc" --noEmit --strict --module nodenext --target es2023 --types "" host.ts
echo "Both installs work."
