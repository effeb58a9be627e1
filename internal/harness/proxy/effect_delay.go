package proxy

import "time"

// delay holds a request for a while, or until the fault ends if that is sooner.
func delay(duration time.Duration) effect {
	return effect{onRequest: func(x *exchange, ended <-chan struct{}) bool { return x.hold(ended, time.After(duration)) }}
}
