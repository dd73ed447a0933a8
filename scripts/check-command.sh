#!/usr/bin/env bash
# Usage: check-command.sh <node> <folder of the installed package>, both as absolute paths.
# Installs, updates, rolls back and audits a skill from a local git repository, with that package on that Node.
set -euo pipefail
node=$1 package=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch"/{home,project,upstream/skills/notes}
cd "$scratch/project"

isolated() { env -i PATH="$PATH" HOME="$scratch/home" GIT_CONFIG_NOSYSTEM=1 "$@"; }
skillpm() { isolated "$node" "$package/dist/skillpm.cjs" "$@"; }
upstream() { isolated git -C "$scratch/upstream" -c user.name=Check -c user.email=check@example.invalid "$@"; }
installed=.claude/skills/notes/SKILL.md

publish() {
  # The folded description needs the YAML library, which is loaded from a file of its own.
  printf -- '---\nname: notes\ndescription: >\n  Takes notes.\n---\n%s\n' "$1" >../upstream/skills/notes/SKILL.md
  upstream add --all
  upstream commit --quiet --message "$1"
}

upstream init --quiet
publish First
skillpm install "file://$scratch/upstream" --all -a claude-code codex
grep -qx First $installed
publish Second
skillpm update
grep -qx Second $installed
skillpm rollback
grep -qx First $installed
skillpm audit --strict

echo Edited >>$installed
status=0
skillpm audit --json >../audit.json || status=$?
test $status = 1
grep -q '"file-modified"' ../audit.json

isolated "$node" --input-type=module --eval "
  const { list } = await import('$package/dist/index.js');
  if ((await list()).packages[0].name !== 'notes') process.exit(1);"

# A Node that has a compile cache keeps it in the user's cache folder, and the command also runs where it cannot.
if "$node" --eval 'process.exit(require("node:module").enableCompileCache ? 0 : 1)'; then
  test -n "$(find ../home/.cache/skillpm/compiled -type f)"
fi
isolated XDG_CACHE_HOME=/dev/null "$node" "$package/dist/skillpm.cjs" list >../list.txt
grep -q notes ../list.txt
echo "The package works on Node $("$node" --version)."
