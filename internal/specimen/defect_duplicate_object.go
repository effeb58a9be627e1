package specimen

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// duplicateAfterLostResponse lets the server name each account. When the reply is lost, the retry makes a second.
func duplicateAfterLostResponse(c *controller) {
	c.makeAccounts(func(echo string) metav1.ObjectMeta { return metav1.ObjectMeta{GenerateName: echo + "-"} })
}
