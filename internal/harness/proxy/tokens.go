package proxy

import "strings"

// credential is a token in the hands of one instance. Replicas may share a token, and lose it at different times.
type credential struct{ process, token string }

// Expire has the process's later requests with the token refused, as the API server refuses one that has run out.
// Its open watches go on, as they do there.
func (p *Proxy) Expire(process, token string) { p.expired.Store(credential{process, token}, true) }

func (x *exchange) hasExpiredToken() bool {
	_, token, _ := strings.Cut(x.in.Header.Get("Authorization"), " ")
	_, expired := x.proxy.expired.Load(credential{x.conn.process, strings.TrimSpace(token)})
	return expired
}
