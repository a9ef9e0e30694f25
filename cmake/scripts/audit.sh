#!/usr/bin/env bash
# audit [ARGS...]: runs the full accuracy audit.
# shellcheck source=cmake/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

configure audit
compile audit --target audit_program
exec "$build/audit/tests/inkling_audit" "$@"
