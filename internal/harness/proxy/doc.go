// Package proxy stands between a subject and the API server. It writes every request into the history and
// injects faults on the wire, so that they reach a client in any language. docs/faults.md describes the effects.
//
// # Without faults
//
// The proxy has no credentials. It forwards the caller's, and answers 401 to a request without any. It allows 100
// streams on an HTTP/2 connection, as a kube-apiserver does by default, and never compresses an answer. It answers 501
// to SPDY and to a WebSocket that is no watch, 406 to a watch in CBOR, and 502 while the API server is down. A write
// that was already forwarded is carried out even if its caller leaves, so that the history knows what it made.
//
// It records a request's verb, resource, names, selectors and status code, whether a list is paged or from version 0,
// and whether an apply names a version. Of bodies it keeps only the message of a real 403, and a Lease's holder,
// duration and version. It keeps no header.
//
// # Held requests
//
// A request that is held for 60 s, or for its own timeout if that is shorter, gets 504 as from a real server. Watches
// have no such limit. A held request whose caller has left is never forwarded. Faults that act before forwarding take
// turns in the order of arming, so a request that a hang releases can still get a status.
//
// # Watches
//
// A watch delivers its initial events before a fault cuts it. A streaming list marks their end. For a plain watch from
// no resourceVersion, they end at the first event that is not ADDED, or after 250 ms of silence.
//
// An expiry outlasts its fault, as a compaction of etcd would. A watch from a version that the subject was given
// before gets 200 and then the 410 event. Lists work as usual, and so does a watch from no version, or from the version
// that such a list returned or a later one.
//
// A watch over WebSocket is forwarded as an ordinary one, and faults treat it as any other. Each event is one message:
// text for JSON, binary for protobuf. A clean end sends a close frame, and a reset does not. The token may come in the
// Authorization header or in the base64url.bearer.authorization.k8s.io. subprotocol.
//
// # Old view
//
// During an old view, a list from resourceVersion=0 shows the cluster as it was. The watch that follows hears nothing
// until the view ends, and then all that has happened since. A streaming list may not be old, so it gets 500, after
// which client-go lists from version 0. Other reads, writes and anything on Leases are answered as usual.
//
// The subject gets a second, plus twice its reaction time, to act on what it was shown. The resources that it had
// deleted from catch up last, as long again after the others. Otherwise it would see the successors before their cause.
//
// # Adding an effect
//
//  1. In spec/scenario/fault.go, add its field to Fault, and its entry with its traits to Effects. The validator, the
//     checks and the explorer go by those traits.
//  2. Write effect_NAME.go with a function that returns an effect, and list it in effectOf. Set onRequest to act before
//     forwarding, onAnswer to act in place of delivering the answer, cut to end watches between two events, and selects
//     to hit fewer requests than the match does. Matching, lifetimes and the history need no code.
//  3. Test what a real informer then does, with overEveryWire in informer_test.go, and describe it in docs/faults.md.
package proxy
