# Copy this to .github/workflows/, and set the repository variable SKILLPM_PACKAGE to what npm should
# install, such as git+https://<skillpm's repository>#<commit>.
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
      # From the default branch, so that a pull request is judged by the policy as it was before.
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
      - name: Install the locked skills
        run: skillpm -C project install --frozen --files-only
      - name: Audit
        if: ${{ !cancelled() }}
        run: |
          skillpm -C project audit --strict --online --format markdown >> "$GITHUB_STEP_SUMMARY" || true
          skillpm -C project audit --strict --online --format sarif > audit.sarif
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
