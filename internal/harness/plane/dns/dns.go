// Package dns is a name server that knows only the IPv4 addresses that a function gives it.
package dns

import (
	"context"
	"net"
	"net/netip"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"
)

// mostAnswers keeps a reply within the 512 bytes that every resolver accepts.
const mostAnswers = 14

// Resolver returns the addresses of a name, which is in lower case and has no final dot. With none, the name does not exist.
type Resolver func(ctx context.Context, name string) ([]netip.Addr, error)

// Serve answers the queries that arrive on the connection. stop closes it.
func Serve(conn net.PacketConn, resolve Resolver) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for {
			packet := make([]byte, 1500)
			size, from, err := conn.ReadFrom(packet)
			if err != nil {
				return
			}
			var query dnsmessage.Message
			if query.Unpack(packet[:size]) != nil || len(query.Questions) != 1 {
				continue
			}
			running.Go(func() {
				if reply, err := answer(ctx, query, resolve).Pack(); err == nil {
					_, _ = conn.WriteTo(reply, from)
				}
			})
		}
	})
	return func() {
		cancel()
		_ = conn.Close()
		running.Wait()
	}
}

func answer(ctx context.Context, query dnsmessage.Message, resolve Resolver) *dnsmessage.Message {
	question := query.Questions[0]
	reply := &dnsmessage.Message{
		Header:    dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true, RecursionDesired: query.RecursionDesired, RecursionAvailable: true},
		Questions: query.Questions,
	}
	switch addresses, err := resolve(ctx, strings.ToLower(strings.TrimSuffix(question.Name.String(), "."))); {
	case err != nil:
		reply.RCode = dnsmessage.RCodeServerFailure
	case len(addresses) == 0:
		reply.RCode = dnsmessage.RCodeNameError
	case question.Type == dnsmessage.TypeA:
		for _, address := range addresses[:min(len(addresses), mostAnswers)] {
			reply.Answers = append(reply.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET}, Body: &dnsmessage.AResource{A: address.As4()},
			})
		}
	}
	return reply
}
