package proxy

// hang holds a request until the fault ends.
func hang() effect {
	return effect{onRequest: func(x *exchange, ended <-chan struct{}) bool {
		select {
		case <-ended:
		case <-x.context().Done():
		}
		return true
	}}
}
