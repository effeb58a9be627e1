package webhook

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubechurn/kubechurn/internal/harness/plane/certificate"
)

const certManager = "cert-manager.io"

// certificateSpec is what matters here of a cert-manager Certificate.
type certificateSpec struct {
	SecretName  string   `json:"secretName"`
	CommonName  string   `json:"commonName"`
	DNSNames    []string `json:"dnsNames"`
	IPAddresses []string `json:"ipAddresses"`
	PrivateKey  struct {
		Algorithm string `json:"algorithm"`
		Encoding  string `json:"encoding"`
	} `json:"privateKey"`
}

// standInForCertManager puts a Secret in place of each Certificate, and fills in the caBundles that annotations ask for.
// One authority signs all, whatever the Issuers say.
func standInForCertManager(objects []object) ([]object, error) {
	authority, err := certificate.NewAuthority()
	if err != nil {
		return nil, err
	}
	var kept, issued []object
	// Both are by namespace/name, and in base64.
	caOfCertificate, caOfSecret := map[string]string{}, map[string]string{}
	for _, o := range objects {
		if o.GroupVersionKind().Group != certManager {
			kept = append(kept, o)
		} else if o.GetKind() == "Certificate" {
			secret, err := issue(authority, o)
			if err != nil {
				return nil, fmt.Errorf("issue the Certificate %s: %w", nameOf(o), err)
			}
			issued, caOfCertificate[nameOf(o).String()] = append(issued, secret), caIn(secret)
		}
	}
	// A chart may hold an empty Secret for cert-manager to fill.
	objects = append(slices.DeleteFunc(kept, func(o object) bool {
		return o.GetKind() == "Secret" && slices.ContainsFunc(issued, func(secret object) bool { return nameOf(secret) == nameOf(o) })
	}), issued...)
	for _, o := range objects {
		if o.GetKind() == "Secret" {
			caOfSecret[nameOf(o).String()] = caIn(o)
		}
	}
	for _, o := range objects {
		asks := o.GetAnnotations()
		ca := cmp.Or(caOfCertificate[asks[certManager+"/inject-ca-from"]], caOfSecret[asks[certManager+"/inject-ca-from-secret"]])
		for _, hook := range hooksOf(o) {
			if config := mapAt(hook, "clientConfig"); ca != "" && config != nil {
				config["caBundle"] = ca
			}
		}
	}
	return objects, nil
}

func caIn(secret object) string {
	if plain, _ := mapAt(secret.Object, "stringData")["ca.crt"].(string); plain != "" {
		return base64.StdEncoding.EncodeToString([]byte(plain))
	}
	encoded, _ := mapAt(secret.Object, "data")["ca.crt"].(string)
	return encoded
}

func issue(authority *certificate.Authority, o object) (secret object, err error) {
	var spec certificateSpec
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(mapAt(o.Object, "spec"), &spec); err != nil {
		return nil, err
	}
	request := certificate.Request{
		CommonName: spec.CommonName, DNSNames: spec.DNSNames,
		RSA: cmp.Or(spec.PrivateKey.Algorithm, "RSA") == "RSA", PKCS1: spec.PrivateKey.Encoding != "PKCS8",
	}
	for _, address := range spec.IPAddresses {
		request.IPs = append(request.IPs, net.ParseIP(address))
	}
	files, err := authority.Files(request)
	if err != nil {
		return nil, err
	}
	data := map[string]any{}
	for name, content := range files {
		data[name] = base64.StdEncoding.EncodeToString(content)
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls", "data": data,
		"metadata": map[string]any{"namespace": nameOf(o).Namespace, "name": spec.SecretName},
	}}, nil
}
