package specimen

import (
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// withoutPings watches over HTTP/1.1, as many clients outside Go do. No ping then tells it of a dead connection.
func withoutPings(c *controller) {
	config := rest.CopyConfig(c.config)
	config.NextProtos = []string{"http/1.1"}
	c.dynamic = dynamic.NewForConfigOrDie(config)
}
