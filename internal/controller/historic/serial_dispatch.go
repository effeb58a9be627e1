package historic

import (
	"context"
	"fmt"

	"github.com/kubechurn/kubechurn/internal/controller/platform"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
)

func serialDispatch() Variant {
	return Variant{
		Name:    "serial-dispatch",
		Summary: "Subscribers were called in turn, so an executor that was slow to sync kept the router from seeing the tenant.",
		Apply: func(_ context.Context, plan *platform.Plan) {
			plan.Arrange = func(parts platform.Parts) []tenancy.Subscriber { return []tenancy.Subscriber{inTurn(parts.All())} }
		},
	}
}

// inTurn is the old dispatcher: one loop over the subscribers, with the router last.
type inTurn []tenancy.Subscriber

func (inTurn) Name() string { return "dispatcher" }

func (parts inTurn) Add(tenant tenancy.Tenant) error {
	for _, part := range parts {
		if err := part.Add(tenant); err != nil {
			return fmt.Errorf("%s: %w", part.Name(), err)
		}
	}
	return nil
}

func (parts inTurn) Remove(namespace string) {
	for _, part := range parts {
		part.Remove(namespace)
	}
}
