package proxy

// blackHoleWatch silences the whole connection under a watch for good, as a lost route or a dropped NAT entry would.
// Not even a ping is answered, so only a client that gives up on the connection recovers.
func blackHoleWatch() effect {
	return effect{cut: &cut{finish: func(r *relay) {
		r.conn.blackHoled.Store(true)
		<-r.context().Done()
		abort()
	}}}
}
