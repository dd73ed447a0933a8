# Add this to .pre-commit-config.yaml. It uses the skillpm on the PATH, and needs no network.
# It repairs nothing. pre-commit sets unstaged edits aside, but not untracked files, so only CI sees the bare commit.
repos:
  - repo: local
    hooks:
      - id: skillpm-audit
        name: skillpm audit
        entry: skillpm audit --recursive
        language: system
        pass_filenames: false
        always_run: true
