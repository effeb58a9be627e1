package controller

import (
	"context"
	"fmt"
	"sync"
	"testing"
)

// BenchmarkDispatch adds and removes one tenant of six subscribers, beside resident ones.
func BenchmarkDispatch(b *testing.B) {
	for _, residents := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint("tenants=", residents), func(b *testing.B) {
			var calls sync.WaitGroup
			subscribers := make([]Subscriber, 6)
			for i := range subscribers {
				subscribers[i] = Subscriber{
					Name:   fmt.Sprint(i),
					Add:    func(context.Context, *Tenant) error { calls.Done(); return nil },
					Remove: func(*Tenant) { calls.Done() },
				}
			}
			m, ctx := unstarted(b, Options{}, subscribers...)
			dispatch := func(change func()) {
				calls.Add(len(subscribers))
				change()
				calls.Wait()
			}
			for i := range residents {
				dispatch(func() { m.add(ctx, fmt.Sprint("resident-", i), "1") })
			}
			b.ReportAllocs()
			for b.Loop() {
				dispatch(func() { m.add(ctx, "churner", "1") })
				dispatch(func() { m.remove("churner", "1") })
			}
			calls.Add(residents * len(subscribers)) // The residents are removed as the benchmark ends.
		})
	}
}

// BenchmarkEvent measures the way from an informer to an idle subscriber's handler.
func BenchmarkEvent(b *testing.B) {
	added, handled := make(chan *Tenant), make(chan struct{})
	m, ctx := unstarted(b, Options{}, Subscriber{Name: "s", Add: func(_ context.Context, t *Tenant) error { added <- t; return nil }})
	m.add(ctx, "a", "1")
	tenant := <-added
	b.ReportAllocs()
	for b.Loop() {
		tenant.post(func() { handled <- struct{}{} })
		<-handled
	}
}
