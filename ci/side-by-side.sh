# shellcheck shell=bash
# side_by_side runs two commands at once, since scenarios spend much of their time waiting.
# It prints the output of the second after that of the first, and fails if either does.
side_by_side() {
	local log second status=0
	log=$(mktemp)
	eval "$2" >"$log" 2>&1 &
	second=$!
	(eval "$1") || status=$?
	wait "$second" || status=$?
	cat "$log"
	rm "$log"
	return "$status"
}
