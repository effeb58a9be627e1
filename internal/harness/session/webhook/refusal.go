package webhook

import (
	"errors"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// The API server reports webhooks and admission policies only in the text of its errors. The first group of each
// pattern is the name.
var (
	denial  = regexp.MustCompile(`admission webhook "([^"]*)" denied the request.*`)
	failure = regexp.MustCompile(`(?:failed calling webhook "?|conversion webhook for )([^\s",]*).*`)
	// A validating policy is called by its kind, and a mutating one just "policy".
	policyDenial = regexp.MustCompile(`(?:ValidatingAdmissionPolicy|policy) ['"]([^'"]*)['"](?: with binding '[^']*')? denied request.*`)
)

// Refusal describes a request that failed because of a webhook or an admission policy.
type Refusal struct {
	// Denied means that it denied the request. Otherwise it could not be called.
	Denied bool
	// Kind is "webhook" or "policy". The Name of a conversion webhook is the API version that it converts.
	Kind, Name string
	Message    string
}

// RefusalOf returns the refusal that an error reports, or nil.
func RefusalOf(err error) *Refusal {
	if status, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus {
		return RefusalIn(status.Error())
	}
	return nil
}

// RefusalIn returns the refusal that a message from the API server reports, or nil.
func RefusalIn(message string) *Refusal {
	if match := denial.FindStringSubmatch(message); match != nil {
		return &Refusal{Denied: true, Kind: "webhook", Name: match[1], Message: match[0]}
	}
	if match := policyDenial.FindStringSubmatch(message); match != nil {
		return &Refusal{Denied: true, Kind: "policy", Name: match[1], Message: match[0]}
	}
	if match := failure.FindStringSubmatch(message); match != nil {
		return &Refusal{Kind: "webhook", Name: match[1], Message: match[0]}
	}
	return nil
}

// IsDenial reports whether a webhook or a policy denied the request.
func IsDenial(err error) bool {
	refusal := RefusalOf(err)
	return refusal != nil && refusal.Denied
}
