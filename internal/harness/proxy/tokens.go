package proxy

import "strings"

// credential is a token as used by one instance. Replicas may share a token, and it may expire for them at different
// times.
type credential struct{ process, token string }

// Expire makes the proxy refuse the process's later requests with that token, as the API server refuses an expired one.
// Its open watches continue, as they would there.
func (p *Proxy) Expire(process, token string) { p.expired.Store(credential{process, token}, true) }

func (x *exchange) hasExpiredToken() bool {
	_, token, _ := strings.Cut(x.in.Header.Get("Authorization"), " ")
	_, expired := x.proxy.expired.Load(credential{x.conn.process, strings.TrimSpace(token)})
	return expired
}
