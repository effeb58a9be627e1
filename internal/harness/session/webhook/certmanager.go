package webhook

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/plane/certificate"
)

const (
	certManager = "cert-manager.io"
	// clusterResourceNamespace is where cert-manager, by default, looks for the Secret of a ClusterIssuer.
	clusterResourceNamespace = "cert-manager"
)

// issuance holds the state for issuing all Certificates among a subject's manifests.
type issuance struct {
	manifests []object
	// fallback signs in the place of an issuer that cannot work here.
	fallback *certificate.Authority
	// issued has the Secret of each Certificate. The entry is nil while its issuer is being resolved, which ends a
	// cycle.
	issued  map[object]object
	skipped []string
	// earlier is as Plan.issued, for the release that is upgraded.
	earlier map[string]object
}

// standInForCertManager puts a Secret in place of each Certificate, and fills in the caBundles that annotations ask for.
func (p *Plan) standInForCertManager(objects []object, earlier map[string]object) ([]object, error) {
	fallback, err := certificate.NewAuthority()
	if err != nil {
		return nil, err
	}
	work := &issuance{manifests: objects, fallback: fallback, issued: map[object]object{}, earlier: earlier}
	p.secretOf, p.issued = map[types.NamespacedName]types.NamespacedName{}, map[string]object{}
	var kept, issued []object
	for _, o := range objects {
		switch kind := o.GetKind(); {
		case o.GroupVersionKind().Group != certManager:
			kept = append(kept, o)
		case kind == "Certificate":
			secret, err := work.issue(o)
			if err != nil {
				return nil, err
			}
			issued, p.secretOf[nameOf(o)], p.issued[requestOf(o)] = append(issued, secret), nameOf(secret), secret
		case kind != "Issuer" && kind != "ClusterIssuer":
			work.skipped = append(work.skipped, fmt.Sprintf("%s %s (cert-manager does not run)", kind, nameOf(o)))
		}
	}
	p.Skipped = append(p.Skipped, work.skipped...)
	// A chart may hold an empty Secret for cert-manager to fill.
	objects = append(slices.DeleteFunc(kept, func(o object) bool { return o.GetKind() == "Secret" && findSecret(issued, nameOf(o)) != nil }), issued...)
	for _, o := range objects {
		if name, asks := p.caSecretFor(o.GetAnnotations()); asks {
			injectCA(o, filesOf(findSecret(objects, name))["ca.crt"])
		}
	}
	return objects, nil
}

// requestOf is the same for two Certificates of which the second needs no new Secret.
func requestOf(certificate object) string {
	return fmt.Sprint(nameOf(certificate), certificate.Object["spec"])
}

// issue returns the Certificate's Secret, after issuing the Certificates on which its issuer depends.
func (w *issuance) issue(o object) (secret object, err error) {
	if secret, isKnown := w.issued[o]; isKnown {
		return secret, nil
	}
	if w.issued[o] = w.earlier[requestOf(o)]; w.issued[o] != nil {
		return w.issued[o], nil
	}
	spec, leftOut, err := readCertificate(o)
	if err != nil {
		return nil, fmt.Errorf("issue the Certificate %s: %w", nameOf(o), err)
	}
	sign, err := w.signerFor(nameOf(o).Namespace, spec.IssuerRef)
	if err != nil {
		return nil, err
	}
	if sign == nil {
		if sign = w.fallback.Files; spec.IssuerRef.Name != "" {
			leftOut = append(leftOut, "issuerRef")
		}
	}
	if secret, err = spec.secret(nameOf(o), sign); err != nil {
		return nil, fmt.Errorf("issue the Certificate %s: %w", nameOf(o), err)
	}
	if len(leftOut) > 0 {
		w.skipped = append(w.skipped, fmt.Sprintf("Certificate %s (only its %s)", nameOf(o), strings.Join(leftOut, ", ")))
	}
	w.issued[o] = secret
	return secret, nil
}

type signer func(certificate.Request) (files map[string][]byte, err error)

// signerFor returns the signer for an issuer among the manifests: a self-signed one, or a CA whose Secret they supply.
// It returns nil for any other.
func (w *issuance) signerFor(namespace string, ref issuerRef) (signer, error) {
	kind := "Issuer"
	if ref.Kind == "ClusterIssuer" {
		kind, namespace = ref.Kind, clusterResourceNamespace
	} else if ref.Kind != "" && ref.Kind != kind {
		return nil, nil
	}
	at := slices.IndexFunc(w.manifests, func(o object) bool {
		return isOfCertManager(o, kind) && o.GetName() == ref.Name && (kind == "ClusterIssuer" || nameOf(o).Namespace == namespace)
	})
	if at < 0 || ref.Group != "" && ref.Group != certManager {
		return nil, nil
	}
	issuer := mapAt(w.manifests[at].Object, "spec")
	if _, isSelfSigned := issuer["selfSigned"]; isSelfSigned {
		return certificate.SelfSigned, nil
	}
	secretName, _, _ := unstructured.NestedString(issuer, "ca", "secretName")
	secret, err := w.secretNamed(types.NamespacedName{Namespace: namespace, Name: secretName})
	if authority, unusable := certificate.LoadAuthority(filesOf(secret)); unusable == nil {
		return authority.Files, nil
	}
	return nil, err
}

// secretNamed returns the Secret that a Certificate makes, or else the one among the manifests, or nil.
func (w *issuance) secretNamed(name types.NamespacedName) (object, error) {
	for _, o := range w.manifests {
		if isOfCertManager(o, "Certificate") && nameOf(o).Namespace == name.Namespace && mapAt(o.Object, "spec")["secretName"] == name.Name {
			return w.issue(o)
		}
	}
	return findSecret(w.manifests, name), nil
}

func isOfCertManager(o object, kind string) bool {
	return o.GroupVersionKind().Group == certManager && o.GetKind() == kind
}

func findSecret(objects []object, name types.NamespacedName) object {
	for _, o := range objects {
		if o.GetKind() == "Secret" && nameOf(o) == name {
			return o
		}
	}
	return nil
}

// filesOf returns what the manifest of a Secret holds. The Secret may be nil.
func filesOf(secret object) map[string][]byte {
	files := map[string][]byte{}
	if secret == nil {
		return files
	}
	for name, value := range mapAt(secret.Object, "data") {
		encoded, _ := value.(string)
		files[name], _ = base64.StdEncoding.DecodeString(encoded) // The API server will refuse a malformed one.
	}
	for name, value := range mapAt(secret.Object, "stringData") {
		plain, _ := value.(string)
		files[name] = []byte(plain)
	}
	return files
}
