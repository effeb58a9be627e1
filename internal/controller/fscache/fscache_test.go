package fscache

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
)

func service(namespace, name string, uid types.UID, address string) Service {
	return Service{Function: Function{Namespace: namespace, Name: name, UID: uid, Executor: v1.PoolManager}, Address: address}
}

func TestEveryIndexDropsTheWholeEntry(t *testing.T) {
	for name, drop := range map[string]func(*Cache){
		"function":  func(c *Cache) { c.DropFunction("a", "f", v1.PoolManager) },
		"address":   func(c *Cache) { c.DropAddress("a:1") },
		"namespace": func(c *Cache) { c.DropNamespace("a", v1.PoolManager) },
		"reused address": func(c *Cache) {
			c.Put(service("b", "f", "2", "a:1"))
		},
		"reused name": func(c *Cache) {
			c.Put(service("a", "f", "3", "a:3"))
			c.DropAddress("a:3")
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, c := NewWithT(t), New()
			c.Put(service("a", "f", "1", "a:1"))
			c.Put(service("b", "f", "2", "b:1"))
			c.DropNamespace("b", v1.Container)
			c.DropFunction("b", "f", v1.Container)
			drop(c)
			g.Expect(c.byUID).To(And(HaveLen(1), HaveKey(types.UID("2"))))
			g.Expect(c.byAddress).To(HaveLen(1))
			g.Expect(c.Namespaces()).To(ConsistOf("b"))
		})
	}
}

func TestOnlyIdleServicesAreReaped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, c := NewWithT(t), New()
		released := make(chan Service, 2)
		go c.Reap(t.Context(), time.Second, time.Minute, func(s Service) { released <- s })
		c.Put(service("a", "idle", "1", "a:1"))
		c.Put(service("a", "busy", "2", "a:2"))
		for range 10 {
			time.Sleep(30 * time.Second)
			_, ok := c.Use("2")
			g.Expect(ok).To(BeTrue())
		}
		g.Expect(released).To(Receive(HaveField("Name", "idle")))
		g.Expect(released).NotTo(Receive())
	})
}
