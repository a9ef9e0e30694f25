#!/usr/bin/env bash
# Runs quiet_logger, from the folder $1.
set -euo pipefail
program=$1/quiet_logger

[[ $("$program" | wc -l) -eq 5 ]]
[[ $(printf '\xef\xbb\xbfa\r\nb\033\na\n\na\n' | "$program" -) == $'a\nb\\x1b' ]]

# The timer forgets: one message, repeated until it comes out a second time.
repeats=$({ while echo again; do sleep 0.1; done | "$program" --seconds 1 - || true; } | head -n 2)
[[ $repeats == $'again\nagain' ]]

[[ $("$program" /no/such/file 2>&1 || echo refused) == *"No such file"*refused ]]
