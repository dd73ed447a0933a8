# Add this to .pre-commit-config.yaml. It uses the skillpm on the PATH, and needs no network.
repos:
  - repo: local
    hooks:
      - id: skillpm-audit
        name: skillpm audit
        entry: skillpm audit
        language: system
        pass_filenames: false
        always_run: true
