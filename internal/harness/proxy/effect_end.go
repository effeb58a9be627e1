package proxy

// endWatch ends a watch cleanly, as its timeout would.
func endWatch() effect {
	return effect{cut: &cut{finish: func(*relay) {}}}
}
