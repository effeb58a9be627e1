package proxy

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// conflict makes another write to the object first, and leaves the answer to the API server. A 409 without such a write
// would strand a subject that rightly waits for that write's event.
func conflict(spec scenario.Fault) effect {
	return effect{
		selects: spec.Effect().Fits,
		onRequest: func(x *exchange, _ <-chan struct{}) bool {
			x.versionBumped = x.proxy.options.BumpVersion(x.context(), x.request) || x.versionBumped
			return true
		},
	}
}

// lostRace reports whether the API server refused the request because of the write that a conflict fault made first.
// A JSON patch whose test of the version fails gets 422, and every other write 409.
func (x *exchange) lostRace(status int) bool {
	return x.versionBumped && (status == http.StatusConflict || status == http.StatusUnprocessableEntity && isJSONPatch(x.in.Header))
}

// namesVersion reports whether an update, a patch or a delete is conditional on a resourceVersion. Only such a write
// can conflict, since the API server retries any other on the newer object. Some resources refuse an update without a
// version, but they do so whether or not another write came first.
func namesVersion(verb string, header http.Header, body []byte) bool {
	switch {
	case verb == "delete":
		return documentOf(header, body).preconditionVersion() != 0
	case !isJSONPatch(header):
		return documentOf(header, body).objectVersion() != 0
	}
	versionWithin := map[string]string{"/metadata/resourceVersion": "value", "/metadata": "value.resourceVersion", "": "value.metadata.resourceVersion"}
	for _, operation := range gjson.ParseBytes(body).Array() {
		if field, found := versionWithin[operation.Get("path").Str]; found && parseVersion(operation.Get(field).Str) != 0 {
			return true
		}
	}
	return false
}

func isJSONPatch(header http.Header) bool {
	return strings.HasPrefix(header.Get("Content-Type"), string(types.JSONPatchType))
}
