# Copy to .github/workflows/policy.yaml, and review-policy.sh to the root of the repository.
# A change that widens access or deletes more fails this check, so someone must approve it knowingly.
# A pull request can edit both files too, so name them in CODEOWNERS.
name: Policy
on: pull_request
permissions:
  contents: read
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # Set this variable to git+URL@TAG of your clone of governance.
      - run: pip install "$SOURCE"
        env:
          SOURCE: ${{ vars.GOVERNANCE_SOURCE }}
      - run: sh review-policy.sh "origin/$GITHUB_BASE_REF"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: access-matrix
          path: access-matrix.html
