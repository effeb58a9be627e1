package proxy

// stallWatch keeps a watch open and silent. Its events, and its end, wait in the connection to the API server.
func stallWatch() effect {
	return effect{silences: true}
}
