package specimen

import (
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// cachesToken keeps the token that it read at the start.
func cachesToken(c *controller) {
	config := rest.CopyConfig(c.config)
	config.BearerTokenFile = ""
	c.client = kubernetes.NewForConfigOrDie(config)
}
