import { projectFileName, stateFolderName } from "../manifest/names.js";
import { posixWord } from "../platform/hints.js";
import { toPosix } from "../platform/paths.js";
import { awaitingCommit, stampedFiles, stampedPointer } from "./autosync-stamp.js";

/**
 * The script that git's hooks call. It does without Node whenever it can, since most checkouts change no package.
 * `commandFile` is the skillpm that wrote it, if that lies where no checkout can change it.
 */
export function autosyncScript(commandFile: string | undefined): string {
  const word = (path = "") => posixWord(toPosix(path));
  return `#!/bin/sh
# Written by \`skillpm autosync on\`. Git's hooks call it with their own name and arguments.
node=${word(commandFile && process.execPath)}
command=${word(commandFile)}

# The branch may be a stranger's, so no program is looked for in the work tree.
named=$PWD
cd -P . || exit 0
top=$PWD
rest=$PATH:
PATH=
while [ -n "$rest" ]; do
  folder=\${rest%%:*}
  rest=\${rest#*:}
  case $folder/ in
    "$top"/* | "$named"/* | */node_modules/.bin/) ;;
    /*) PATH=\${PATH:+$PATH:}$folder ;;
  esac
done
PATH=\${PATH:-/usr/bin:/bin}
case $node in "$top"/*) node= ;; esac
case $command in "$top"/*) command= ;; esac

plain_commit=
case $1 in
  post-commit) git rev-parse --quiet --verify HEAD^2 >/dev/null 2>&1 || plain_commit=yes ;;
  post-rewrite) [ "$2" = rebase ] || exit 0 ;;
esac

is_synced() {
  stamp=$project/${stateFolderName}/autosync
  if [ -n "$plain_commit" ]; then
    [ -f "$stamp" ] && [ ! -h "$stamp" ] && read -r was <"$stamp" && [ "$was" = ${awaitingCommit} ] && return 1
    return 0
  fi
  [ -e "$stamp" ] || [ -e "$project/${projectFileName}" ] || return 0
  [ -f "$stamp" ] && [ ! -h "$stamp" ] || return 1
  set --
  for file in ${[...stampedFiles, stampedPointer].join(" ")}; do
    [ ! -h "$project/$file" ] || return 1
    [ ! -f "$project/$file" ] || set -- "$@" "$project/$file"
  done
  set -- $(git hash-object --no-filters -- "$@" 2>/dev/null)
  {
    read -r was
    while IFS= read -r path; do
      case $path in
        /*) [ -e "$project$path" ] || return 1 ;;
        *) set -- "$@" $(git rev-parse --quiet --verify "HEAD:$path" 2>/dev/null) ;;
      esac
    done
  } <"$stamp"
  [ "$*" = "$was" ]
}

start() {
  [ -x "$node" ] || node=$(command -v node)
  if [ -n "$node" ] && [ -f "$command" ]; then
    "$node" "$command" "$@"
  elif command -v skillpm >/dev/null; then
    skillpm "$@"
  else
    echo 'skillpm: not synced, since skillpm has moved or is gone. Run \`skillpm install\` and \`skillpm autosync on\`.' >&2
  fi
}

while IFS= read -r project; do
  is_synced && continue
  if [ "$project" = . ]; then
    start autosync run
  # The branch may have put a link in the folder's place.
  elif (cd -P "./$project" && [ "$PWD" = "$top/$project" ]); then
    start autosync run -C "./$project"
  fi </dev/null
done <"\${0%/*}/projects"
exit 0
`;
}
