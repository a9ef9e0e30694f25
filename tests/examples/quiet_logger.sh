#!/usr/bin/env bash
# Runs quiet_logger, from the folder $1.
set -euo pipefail
program=$1/quiet_logger

[[ $("$program" </dev/null | wc -l) -eq 5 ]]
[[ $(printf '\xef\xbb\xbfa\r\nb\033\na\n\na\n' | "$program" -) == $'a\nb\\x1b' ]]

# The timer forgets: one message, repeated until it comes out a second time.
repeats=$({ while echo again; do sleep 0.1; done | "$program" --seconds 1 - || true; } | head -n 2)
[[ $repeats == $'again\nagain' ]]

[[ $("$program" /no/such/file 2>&1 || echo refused) == *"No such file"*refused ]]

[[ $(printf 'a\na\nb\n' | "$program") == $'a\nb' ]]

# Characters that reorder or hide text are escaped: U+202E, U+2066, U+061C, U+200B, U+00AD, U+2028, U+FEFF, U+E0041 and
# U+009B. So are an overlong form, a surrogate, a code past U+10FFFF and a cut character. Visible text is left alone.
for hidden in '\xe2\x80\xae' '\xe2\x81\xa6' '\xd8\x9c' '\xe2\x80\x8b' '\xc2\xad' '\xe2\x80\xa8' '\xef\xbb\xbf' \
  '\xf3\xa0\x81\x81' '\xc2\x9b' '\xe0\x80\x9b' '\xed\xa0\x80' '\xf4\x90\x80\x80' '\xe2\x80'; do
  shown=$(printf 'a%b\n' "$hidden" | "$program")
  [[ $shown == "a$hidden" ]] || { echo "$hidden came out as $shown" >&2; exit 1; }
done
[[ $(echo 'é שלום 日本 — 🙂' | "$program") == 'é שלום 日本 — 🙂' ]]
