package proxy

// resetWatch aborts a watch: its stream over HTTP/2, its connection over HTTP/1.1.
func resetWatch() effect {
	return effect{cut: &cut{finish: func(*relay) { abort() }}}
}
