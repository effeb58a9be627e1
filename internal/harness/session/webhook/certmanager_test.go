package webhook

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"
)

// standIn takes one manifest on each line, without the apiVersion of cert-manager's. All are in the namespace default.
func standIn(t *testing.T, lines ...string) (secret func(name string) object, skipped []string, err error) {
	t.Helper()
	var objects []object
	for _, line := range lines {
		o := &unstructured.Unstructured{}
		NewWithT(t).Expect(yaml.Unmarshal([]byte("{apiVersion: cert-manager.io/v1, "+line+"}"), o)).To(Succeed())
		objects = append(objects, o)
	}
	plan := &Plan{}
	objects, err = plan.standInForCertManager(objects, nil)
	return func(name string) object {
		return findSecret(objects, types.NamespacedName{Namespace: "default", Name: name})
	}, plan.Skipped, err
}

func certificateWith(name, fields string) string {
	return "kind: Certificate, metadata: {name: " + name + "}, spec: {secretName: " + name + ", " + fields + "}"
}

func pairIn(g *WithT, secret object) tls.Certificate {
	pair, err := tls.X509KeyPair(filesOf(secret)["tls.crt"], filesOf(secret)["tls.key"])
	g.Expect(err).NotTo(HaveOccurred())
	return pair
}

func TestEachFieldOfACertificateIsHonouredOrListed(t *testing.T) {
	g := NewWithT(t)
	secret, skipped, err := standIn(t, certificateWith("all", strings.Join([]string{
		"isCA: true, commonName: own, subject: {organizations: [acme]}, dnsNames: [a.example], ipAddresses: [127.0.0.1]",
		`uris: ["spiffe://a/b"], emailAddresses: [a@a.example], usages: [signing, client auth], issuerRef: {name: vault}`,
		"privateKey: {algorithm: ECDSA, size: 384, encoding: PKCS8, rotationPolicy: Always}",
		"secretTemplate: {labels: {a: b}, annotations: {c: d}}, additionalOutputFormats: [{type: DER}, {type: CombinedPEM}]",
		"keystores: {jks: {create: true}}, duration: 1h, fieldOfALaterRelease: 1",
	}, ", ")), "kind: CertificateRequest, metadata: {name: request}")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(skipped).To(ConsistOf(
		"Certificate default/all (only its duration, fieldOfALaterRelease, keystores, privateKey.rotationPolicy, issuerRef)",
		"CertificateRequest default/request (cert-manager does not run)"))

	g.Expect(secret("all").GetLabels()).To(Equal(map[string]string{"a": "b"}))
	g.Expect(secret("all").GetAnnotations()).To(HaveKeyWithValue("c", "d"))
	files, leaf := filesOf(secret("all")), pairIn(g, secret("all")).Leaf
	g.Expect(leaf).To(And(
		HaveField("IsCA", true), HaveField("Subject.CommonName", "own"), HaveField("Subject.Organization", ConsistOf("acme")),
		HaveField("DNSNames", ConsistOf("a.example")), HaveField("IPAddresses", HaveLen(1)), HaveField("URIs", ConsistOf(HaveField("Scheme", "spiffe"))),
		HaveField("EmailAddresses", ConsistOf("a@a.example")), HaveField("ExtKeyUsage", ConsistOf(x509.ExtKeyUsageClientAuth)),
		HaveField("KeyUsage", x509.KeyUsageDigitalSignature|x509.KeyUsageCertSign),
	))
	g.Expect(leaf.PublicKey.(*ecdsa.PublicKey).Params().BitSize).To(Equal(384))
	g.Expect(x509.ParsePKCS8PrivateKey(files["key.der"])).Error().NotTo(HaveOccurred())
	g.Expect(tls.X509KeyPair(files["tls-combined.pem"], files["tls-combined.pem"])).Error().NotTo(HaveOccurred())
}

func TestACertificateIsSignedByItsIssuer(t *testing.T) {
	g := NewWithT(t)
	const small = "privateKey: {algorithm: Ed25519}, "
	secret, skipped, err := standIn(t,
		certificateWith("leaf", small+"dnsNames: [hooks.default.svc], issuerRef: {name: middle}"),
		"kind: Issuer, metadata: {name: middle}, spec: {ca: {secretName: middle}}",
		certificateWith("middle", small+"isCA: true, commonName: middle, issuerRef: {name: root, kind: Issuer, group: cert-manager.io}"),
		"kind: Issuer, metadata: {name: root}, spec: {ca: {secretName: root}}",
		certificateWith("root", small+"isCA: true, commonName: root, issuerRef: {name: self, kind: ClusterIssuer}"),
		"kind: ClusterIssuer, metadata: {name: self}, spec: {selfSigned: {}}",
		certificateWith("alone", "dnsNames: [hooks.default.svc], issuerRef: {name: self, kind: ClusterIssuer}"),
		"kind: Issuer, metadata: {name: circle}, spec: {ca: {secretName: circle}}",
		certificateWith("circle", small+"isCA: true, commonName: circle, issuerRef: {name: circle}"),
	)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(skipped).To(ConsistOf("Certificate default/circle (only its issuerRef)"))
	verify := func(name string, trusted []byte) error {
		options := x509.VerifyOptions{DNSName: "hooks.default.svc", Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
		options.Roots.AppendCertsFromPEM(trusted)
		options.Intermediates.AppendCertsFromPEM(filesOf(secret(name))["tls.crt"])
		_, err := pairIn(g, secret(name)).Leaf.Verify(options)
		return err
	}
	root := filesOf(secret("root"))["tls.crt"]
	g.Expect(filesOf(secret("leaf"))["ca.crt"]).To(Equal(root))
	g.Expect(verify("leaf", root)).To(Succeed())
	g.Expect(verify("alone", filesOf(secret("alone"))["ca.crt"])).To(Succeed())
	g.Expect(verify("alone", root)).NotTo(Succeed())
	g.Expect(pairIn(g, secret("leaf")).PrivateKey).To(BeAssignableToTypeOf(ed25519.PrivateKey{}))
	g.Expect(string(filesOf(secret("alone"))["tls.key"])).To(HavePrefix("-----BEGIN RSA PRIVATE KEY"))
}

func TestAMalformedCertificateIsRefused(t *testing.T) {
	for fields, want := range map[string]string{
		"usages: [flying]":                     `usages: "flying" is unknown`,
		"ipAddresses: [nowhere]":               `"nowhere" is no IP address`,
		"privateKey: {size: 1000000}":          "the size 1000000",
		"privateKey: {algorithm: DSA}":         `the algorithm "DSA"`,
		"additionalOutputFormats: [{type: X}]": `"X" is unknown`,
		"dnsNames: 3":                          "cannot restore slice",
	} {
		_, _, err := standIn(t, certificateWith("bad", fields))
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("Certificate default/bad"), ContainSubstring(want))))
	}
}
