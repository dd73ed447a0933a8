# Copy this to .github/workflows/, and set the repository variable SKILLPM_PACKAGE as for skills.yml.
# Set the secret SKILLPM_BOT_TOKEN to a token that may write contents and pull requests. Without it the
# workflow uses its own token, for whose pull requests GitHub does not start your checks by itself.
name: Update skills

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency: update-skills

defaults:
  run:
    shell: bash

jobs:
  update:
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    env:
      BRANCH: skillpm/update
      BOT: 41898282+github-actions[bot]@users.noreply.github.com
    steps:
      - uses: actions/setup-node@v6
        with:
          node-version: lts/*
      - name: Install skillpm, before any of the project is here
        env:
          PACKAGE: ${{ vars.SKILLPM_PACKAGE }}
        run: npm install --global "${PACKAGE:?Set the repository variable SKILLPM_PACKAGE}"
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - name: Update, without running or approving anything
        run: |
          if [ -f .github/skillpm/policy.json ]; then export SKILLPM_POLICY=$PWD/.github/skillpm/policy.json; fi
          # New files are committed if "vendor" says which belong in git, or if the checkout came with packages.
          add=--update
          if grep -q '"vendor" *:' skillpm.json || skillpm list --json | grep '"installed": true' > /dev/null; then
            add=--all
          fi
          skillpm update --skip-blocked --propose --files-only | tee "$RUNNER_TEMP/update.txt"
          git add "$add"
      - name: Write the pull request's text
        run: |
          # GitHub takes 65,536 characters. The diff keeps within 60,000 bytes, and these notes within 5,000.
          # They are indented, so that nothing which a package says is read as Markdown.
          sed -En '/^(Proposed|! )/,$s/^/    /p' "$RUNNER_TEMP/update.txt" | LC_ALL=C awk '
            NR == 1 { print "## Needs a person\n" }
            (size += length + 1) <= 4800 { print }
            END { if (size > 4800) print "\nThe log of the workflow has the rest."; if (NR) print "" }
          ' > "$RUNNER_TEMP/body.md"
          skillpm diff --base HEAD --format markdown >> "$RUNNER_TEMP/body.md"
          cat "$RUNNER_TEMP/body.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Open the pull request, or bring it up to date
        env:
          GH_TOKEN: ${{ secrets.SKILLPM_BOT_TOKEN || github.token }}
        run: |
          gh auth setup-git
          open=$(gh pr list --head "$BRANCH" --json number,isCrossRepository \
            --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          tip=$(git ls-remote origin "refs/heads/$BRANCH" | cut -f1)
          if [ -n "$tip" ]; then git fetch --quiet --depth 1 origin "$tip"; fi
          if [ -n "$open" ] && [ "$(git log -1 --format=%ce "$tip")" != "$BOT" ]; then
            echo "Somebody has committed to #$open, so it is left as it is."
            exit 0
          fi
          if git diff --cached --quiet -- skillpm-lock.json; then
            if [ -n "$open" ]; then gh pr close "$open" --comment "There is nothing left to update."; fi
            exit 0
          fi
          git -c user.name='github-actions[bot]' -c user.email="$BOT" commit --quiet --message "Update skills"
          if [ -z "$open" ] || ! git diff --quiet "$tip" HEAD; then
            git push --force-with-lease="$BRANCH:$tip" origin "HEAD:refs/heads/$BRANCH"
          fi
          if [ -n "$open" ]; then
            gh pr edit "$open" --body-file "$RUNNER_TEMP/body.md"
          else
            gh pr create --head "$BRANCH" --title "Update skills" --body-file "$RUNNER_TEMP/body.md"
          fi
