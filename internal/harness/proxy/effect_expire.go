package proxy

import "net/http"

// expireWatch ends a watch with 410, and keeps it from being resumed.
func expireWatch() effect {
	return effect{cut: &cut{expires: true, finish: (*relay).sendExpired}}
}

func (r *relay) sendExpired() {
	frame, err := r.encoding.errorFrame(newStatus(http.StatusGone, "too old resource version: expired by kubechurn"))
	if err != nil {
		panic(err)
	}
	r.deliver(frame)
}
