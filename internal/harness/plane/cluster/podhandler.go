package cluster

import (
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
