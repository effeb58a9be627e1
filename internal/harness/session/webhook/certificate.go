package webhook

import (
	"cmp"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/plane/certificate"
)

// certificateSpec has the fields of a cert-manager Certificate that are supported. The report lists any others.
type certificateSpec struct {
	SecretName     string `json:"secretName"`
	SecretTemplate struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"secretTemplate"`
	IssuerRef  issuerRef `json:"issuerRef"`
	CommonName string    `json:"commonName"`
	Subject    struct {
		Organizations       []string `json:"organizations"`
		OrganizationalUnits []string `json:"organizationalUnits"`
		Countries           []string `json:"countries"`
		Provinces           []string `json:"provinces"`
		Localities          []string `json:"localities"`
		StreetAddresses     []string `json:"streetAddresses"`
		PostalCodes         []string `json:"postalCodes"`
		SerialNumber        string   `json:"serialNumber"`
	} `json:"subject"`
	DNSNames       []string `json:"dnsNames"`
	IPAddresses    []string `json:"ipAddresses"`
	URIs           []string `json:"uris"`
	EmailAddresses []string `json:"emailAddresses"`
	IsCA           bool     `json:"isCA"`
	Usages         []string `json:"usages"`
	PrivateKey     struct {
		Algorithm string `json:"algorithm"`
		Size      int    `json:"size"`
		Encoding  string `json:"encoding"`
	} `json:"privateKey"`
	AdditionalOutputFormats []struct {
		Type string `json:"type"`
	} `json:"additionalOutputFormats"`
}

type issuerRef struct {
	Name  string `json:"name"`
	Kind  string `json:"kind"`
	Group string `json:"group"`
}

// cert-manager's names for usages.
var (
	keyUsages = map[string]x509.KeyUsage{
		"signing": x509.KeyUsageDigitalSignature, "digital signature": x509.KeyUsageDigitalSignature,
		"content commitment": x509.KeyUsageContentCommitment, "key encipherment": x509.KeyUsageKeyEncipherment,
		"key agreement": x509.KeyUsageKeyAgreement, "data encipherment": x509.KeyUsageDataEncipherment,
		"cert sign": x509.KeyUsageCertSign, "crl sign": x509.KeyUsageCRLSign,
		"encipher only": x509.KeyUsageEncipherOnly, "decipher only": x509.KeyUsageDecipherOnly,
	}
	extendedUsages = map[string]x509.ExtKeyUsage{
		"any": x509.ExtKeyUsageAny, "server auth": x509.ExtKeyUsageServerAuth, "client auth": x509.ExtKeyUsageClientAuth,
		"code signing": x509.ExtKeyUsageCodeSigning, "email protection": x509.ExtKeyUsageEmailProtection, "s/mime": x509.ExtKeyUsageEmailProtection,
		"ipsec end system": x509.ExtKeyUsageIPSECEndSystem, "ipsec tunnel": x509.ExtKeyUsageIPSECTunnel, "ipsec user": x509.ExtKeyUsageIPSECUser,
		"timestamping": x509.ExtKeyUsageTimeStamping, "ocsp signing": x509.ExtKeyUsageOCSPSigning,
		"microsoft sgc": x509.ExtKeyUsageMicrosoftServerGatedCrypto, "netscape sgc": x509.ExtKeyUsageNetscapeServerGatedCrypto,
	}
)

// readCertificate decodes a Certificate's spec. It also returns the paths of the fields that are not supported.
func readCertificate(o object) (spec certificateSpec, leftOut []string, err error) {
	err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(mapAt(o.Object, "spec"), &spec, true)
	strict, isAboutUnknownFields := runtime.AsStrictDecodingError(err)
	if !isAboutUnknownFields {
		return spec, nil, err
	}
	for _, unknown := range strict.Errors() {
		path, _ := strconv.Unquote(strings.TrimPrefix(unknown.Error(), "unknown field "))
		leftOut = append(leftOut, cmp.Or(path, unknown.Error()))
	}
	return spec, leftOut, nil
}

// request converts the spec to a certificate request, with cert-manager's defaults.
func (s certificateSpec) request() (certificate.Request, error) {
	request := certificate.Request{
		Subject: pkix.Name{
			CommonName: s.CommonName, Organization: s.Subject.Organizations, OrganizationalUnit: s.Subject.OrganizationalUnits,
			Country: s.Subject.Countries, Province: s.Subject.Provinces, Locality: s.Subject.Localities,
			StreetAddress: s.Subject.StreetAddresses, PostalCode: s.Subject.PostalCodes, SerialNumber: s.Subject.SerialNumber,
		},
		DNSNames: s.DNSNames, Emails: s.EmailAddresses, IsCA: s.IsCA,
		Key: certificate.Key{Algorithm: cmp.Or(s.PrivateKey.Algorithm, "RSA"), Size: s.PrivateKey.Size, PKCS1: s.PrivateKey.Encoding != "PKCS8"},
	}
	for _, address := range s.IPAddresses {
		ip := net.ParseIP(address)
		if ip == nil {
			return request, fmt.Errorf("ipAddresses: %q is no IP address", address)
		}
		request.IPs = append(request.IPs, ip)
	}
	for _, text := range s.URIs {
		uri, err := url.Parse(text)
		if err != nil {
			return request, fmt.Errorf("uris: %w", err)
		}
		request.URIs = append(request.URIs, uri)
	}
	if len(s.Usages) == 0 {
		request.KeyUsage = x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment
	}
	for _, name := range s.Usages {
		if extended, isExtended := extendedUsages[name]; isExtended {
			request.ExtKeyUsage = append(request.ExtKeyUsage, extended)
		} else if request.KeyUsage |= keyUsages[name]; keyUsages[name] == 0 {
			return request, fmt.Errorf("usages: %q is unknown", name)
		}
	}
	return request, nil
}

// secret returns the manifest of the Secret that cert-manager would make for the named Certificate.
func (s certificateSpec) secret(name types.NamespacedName, sign signer) (object, error) {
	if s.SecretName == "" {
		return nil, errors.New("it has no secretName")
	}
	request, err := s.request()
	if err != nil {
		return nil, err
	}
	files, err := sign(request)
	if err != nil {
		return nil, err
	}
	for _, format := range s.AdditionalOutputFormats {
		switch format.Type {
		case "DER":
			block, _ := pem.Decode(files["tls.key"])
			files["key.der"] = block.Bytes
		case "CombinedPEM":
			files["tls-combined.pem"] = slices.Concat(files["tls.key"], []byte("\n"), files["tls.crt"])
		default:
			return nil, fmt.Errorf("additionalOutputFormats: %q is unknown", format.Type)
		}
	}
	annotations := map[string]string{certManager + "/certificate-name": name.Name}
	maps.Copy(annotations, s.SecretTemplate.Annotations)
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: s.SecretName, Labels: s.SecretTemplate.Labels, Annotations: annotations},
		Type:       corev1.SecretTypeTLS, Data: files,
	})
	return &unstructured.Unstructured{Object: fields}, err
}
