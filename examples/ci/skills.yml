# Copy this to .github/workflows/, and set the repository variable SKILLPM_PACKAGE to what npm should
# install, such as git+https://<skillpm's repository>#<commit>. The default branch must have
# .github/skillpm/policy.json, which can start as {}.
name: Skills

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
    env:
      # From the default branch, so that a pull request is judged by the policy as it was before. It also makes
      # `install --frozen` fail rather than repair a committed file, so the audit sees what a teammate gets.
      SKILLPM_POLICY: ${{ github.workspace }}/trusted/.github/skillpm/policy.json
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
          path: project
          persist-credentials: false
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.repository.default_branch }}
          path: trusted
          sparse-checkout: .github/skillpm
          persist-credentials: false
      # These run in the checkout, so that the commands which they suggest work in a developer's clone too.
      - name: Install the locked skills that are not committed
        working-directory: project
        run: skillpm install --recursive --frozen --files-only
      # It runs after a failed install too, so that the report gives the cause.
      - name: Audit
        if: ${{ !cancelled() }}
        working-directory: project
        run: |
          skillpm audit --recursive --strict --online --format markdown >> "$GITHUB_STEP_SUMMARY" || true
          skillpm audit --recursive --strict --online --format sarif > ../audit.sarif
      # --recursive covers the projects that it finds, so deleting this file would take the root out of the audit.
      - name: Require a project at the root
        run: test -f project/skillpm.json
      - name: Write the bill of materials
        run: skillpm -C project sbom > skills.cdx.json
      - uses: actions/upload-artifact@v5
        with:
          name: skills-sbom
          path: skills.cdx.json
      # Needs code scanning, which a private repository must have switched on.
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        with:
          sarif_file: audit.sarif
          checkout_path: ${{ github.workspace }}/project
          category: skillpm
