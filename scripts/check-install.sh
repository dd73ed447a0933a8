#!/usr/bin/env bash
# Installs the committed checkout in the ways that users do, outside it, and uses each result.
# Each argument is the absolute path of another Node, on which the tarball is then run too.
# It needs the npm registry, so it is not part of `npm test`.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
repository=git+file://$checkout
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

npm install --silent --prefix tools pnpm@12.30.1 bun@1.5.0
pnpm() { PNPM_HOME=$scratch/$1 PATH=$scratch/$1/bin:$PATH tools/node_modules/.bin/pnpm --silent "${@:2}"; }
bun() { BUN_INSTALL=$scratch/$1 tools/node_modules/.bin/bun "${@:2}" --silent; }

# Usage: try <name> <words that start skillpm>. Every way of installing must give the same lockfile.
try() {
  local project=$scratch/projects/$1
  mkdir -p "$project"
  HOME=$scratch "${@:2}" -C "$project" install "file://$checkout" --path examples/skills --all -a claude-code codex
  HOME=$scratch "${@:2}" -C "$project" audit --strict
  test -x "$project/.claude/skills/release-notes/scripts/since-last-tag.sh"
  cmp "$project/skillpm-lock.json" projects/npm/skillpm-lock.json
}

# Usage: advice_of <command>. Prints what a command that was not built tells the user to run.
advice_of() {
  if "$1" list 2>advice.txt; then return 1; fi
  grep -q 'has not been built' advice.txt
  sed -n 's/^  //p' advice.txt
}

# With scripts off, npm leaves a command that says how to make a tarball. That is the tarball used below.
mkdir unbuilt
echo '{}' >unbuilt/package.json
npm install --silent --prefix unbuilt --ignore-scripts "$repository"
advice=$(advice_of unbuilt/node_modules/.bin/skillpm)
npm_config_prefix=$scratch/from-tarball npm_config_loglevel=silent bash -ec "${advice/git+<address>/\"$repository\"}"
tarball=$(echo "$scratch"/skillpm-cli-*.tgz)
test -f from-tarball/lib/node_modules/skillpm-cli/schemas/lockfile.schema.json
try npm from-tarball/bin/skillpm

try npx npx --yes --offline --no-update-notifier --package "$tarball" -- skillpm
pnpm pnpm add --global "$tarball"
try pnpm pnpm/bin/skillpm
bun bun add --global "$tarball"
try bun bun/bin/skillpm

npm install --silent --global --prefix "$scratch/from-git" "$repository"
try npm-git from-git/bin/skillpm

# Bun runs no scripts, and keeps the whole repository, which can be built where it lies.
bun bun-git add --global "$repository"
advice=$(advice_of bun-git/bin/skillpm)
bash -ec "$advice"
try bun-git bun-git/bin/skillpm

# These were built in three folders, so they can only be equal if neither a path nor a time is in them.
for other in from-git/lib bun-git/install/global; do
  diff --recursive --brief {from-tarball/lib,"$other"}/node_modules/skillpm-cli/dist
done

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
echo "Every install works."
