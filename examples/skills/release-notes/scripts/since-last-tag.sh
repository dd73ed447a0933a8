#!/bin/sh
tag=$(git describe --tags --abbrev=0 2>/dev/null)
git log --no-merges --format='%h %s' "${tag:+$tag..}HEAD"
