package cluster

import (
	"context"
	"net/http"

	"github.com/kubechurn/kubechurn/internal/fakes"
)

// PodAnswers stand for the programs in the fake Pods.
type PodAnswers struct {
	HTTP http.Handler
	Exec func(fakes.Command) fakes.Answer
}

// AnswerForPods makes these answer for all fake Pods, present and future, until restore is called.
func (c *Cluster) AnswerForPods(answers PodAnswers) (restore func()) {
	previous := c.podAnswers.Swap(&answers)
	return func() { c.podAnswers.Store(previous) }
}

// ServePod answers an HTTP request to a fake Pod.
func (c *Cluster) ServePod(w http.ResponseWriter, r *http.Request) {
	if answers := c.podAnswers.Load(); answers != nil && answers.HTTP != nil {
		answers.HTTP.ServeHTTP(w, r)
		return
	}
	fakes.DescribePod(w, r)
}

func (c *Cluster) execInPod(command fakes.Command) fakes.Answer {
	if answers := c.podAnswers.Load(); answers != nil && answers.Exec != nil {
		return answers.Exec(command)
	}
	return fakes.Answer{}
}

// FailPods has the fake Pods of a namespace fail in that way from now on, or recover.
func (c *Cluster) FailPods(namespace string, how fakes.Failure) { c.fakes.FailPods(namespace, how) }

// EvictPods evicts the fake Pods that run in a namespace.
func (c *Cluster) EvictPods(ctx context.Context, namespace string, onPod func(forGood bool)) error {
	return c.fakes.EvictPods(ctx, namespace, onPod)
}
