#!/bin/sh
# Checks a change to policy.yaml or governance.yaml against a git revision. It needs no logs or keys.
# Run it at the root of the repository that holds them:  review-policy.sh origin/main
# Exits 1 if a test fails, anyone's access widens or a sweep may delete more.
set -eu

base=$(mktemp -d)
trap 'rm -rf "$base"' EXIT
git archive --output "$base/files.tar" "${1:?give the revision to compare with}"
tar -xf "$base/files.tar" -C "$base"

governance policy check
# `governance init` writes no tests. Once there are some, they cannot be dropped unnoticed.
if [ -e policy.test.yaml ] || [ -e "$base/policy.test.yaml" ]; then
  governance policy test
fi
governance access matrix --html access-matrix.html
governance access diff "$base/governance.yaml" governance.yaml
