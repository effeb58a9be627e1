package historic

import (
	"context"

	"github.com/kubechurn/kubechurn/controller"
	"github.com/kubechurn/kubechurn/internal/controller/platform"
)

func trackOnly() Variant {
	return Variant{
		Name:    "track-only",
		Summary: "The default removal strategy only updated the resolver, so subscribers never heard of a removal and kept serving the namespace.",
		Apply: func(_ context.Context, plan *platform.Plan) {
			plan.Lifecycle.Removal = controller.TrackOnly
		},
	}
}
