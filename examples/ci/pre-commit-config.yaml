# Copy to .pre-commit-config.yaml in the repository that holds your policy.
# `governance` must be on the PATH.
repos:
  - repo: local
    hooks:
      - id: policy-check
        name: The policy is valid
        entry: governance policy check policy.yaml
        language: system
        files: ^policy\.yaml$
        pass_filenames: false
      - id: policy-test  # needs policy.test.yaml; policies/default.test.yaml is a start
        name: The policy passes its tests
        entry: governance policy test policy.yaml
        language: system
        files: ^policy(\.test)?\.yaml$
        pass_filenames: false
