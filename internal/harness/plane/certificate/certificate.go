// Package certificate makes throwaway certificates.
package certificate

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/client-go/util/keyutil"
)

// Request describes a certificate.
type Request struct {
	Subject  pkix.Name
	DNSNames []string
	IPs      []net.IP
	URIs     []*url.URL
	Emails   []string
	IsCA     bool
	// Without either usage, it is good for a TLS server and a TLS client.
	KeyUsage    x509.KeyUsage
	ExtKeyUsage []x509.ExtKeyUsage
	Key         Key
}

// Key describes a private key. The zero value is ECDSA on P-256, in PKCS #8.
type Key struct {
	// Algorithm is "ECDSA", "RSA" or "Ed25519". Size is in bits, and 0 means the usual one.
	Algorithm string
	Size      int
	// PKCS1 asks for the algorithm's own older form, if it has one.
	PKCS1 bool
}

// APIServerNames are the names by which a Pod finds the API server.
var APIServerNames = []string{"kubernetes.default.svc.cluster.local", "kubernetes.default.svc", "kubernetes.default", "kubernetes"}

// APIServerAddress is the ClusterIP of the Service default/kubernetes.
var APIServerAddress = netip.MustParseAddr("10.0.0.1")

var forLoopback = Request{
	Subject: pkix.Name{CommonName: "kubechurn"}, DNSNames: append([]string{"localhost"}, APIServerNames...), IPs: []net.IP{net.IPv4(127, 0, 0, 1), APIServerAddress.AsSlice()},
}

// Authority signs certificates. It is separate from them since some TLS stacks refuse a CA as a leaf.
type Authority struct {
	certificate *x509.Certificate
	key         crypto.Signer
	// root is the certificate that a peer must trust, and intermediates lead from a new certificate up to it. Both are
	// PEM.
	root, intermediates []byte
}

// NewAuthority returns one that signs itself.
func NewAuthority() (*Authority, error) {
	files, err := SelfSigned(Request{Subject: pkix.Name{CommonName: "kubechurn CA"}, IsCA: true, KeyUsage: x509.KeyUsageCertSign})
	if err != nil {
		return nil, err
	}
	return LoadAuthority(files)
}

// LoadAuthority reads one from the files of a Secret.
func LoadAuthority(files map[string][]byte) (*Authority, error) {
	pair, err := tls.X509KeyPair(files["tls.crt"], files["tls.key"])
	if err != nil {
		return nil, err
	}
	a := &Authority{certificate: pair.Leaf, key: pair.PrivateKey.(crypto.Signer), root: files["ca.crt"]}
	if len(a.root) == 0 {
		a.root = encode("CERTIFICATE", pair.Certificate[len(pair.Certificate)-1])
	}
	for _, der := range pair.Certificate {
		if link := encode("CERTIFICATE", der); !bytes.Contains(a.root, link) {
			a.intermediates = append(a.intermediates, link...)
		}
	}
	return a, nil
}

// Files issues a certificate as tls.crt, tls.key and ca.crt, which is how a Secret holds one.
func (a *Authority) Files(request Request) (map[string][]byte, error) { return issue(request, a) }

// SelfSigned is Files for a certificate that is its own authority.
func SelfSigned(request Request) (map[string][]byte, error) { return issue(request, nil) }

func issue(request Request, by *Authority) (map[string][]byte, error) {
	key, err := newKey(request.Key)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: request.Subject, DNSNames: request.DNSNames, IPAddresses: request.IPs, URIs: request.URIs, EmailAddresses: request.Emails,
		IsCA: request.IsCA, BasicConstraintsValid: true, KeyUsage: request.KeyUsage, ExtKeyUsage: request.ExtKeyUsage,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
	}
	if request.KeyUsage == 0 && request.ExtKeyUsage == nil {
		template.KeyUsage, template.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	}
	if request.IsCA {
		template.KeyUsage |= x509.KeyUsageCertSign
	}
	signer := cmp.Or(by, &Authority{certificate: template, key: key})
	der, err := x509.CreateCertificate(rand.Reader, template, signer.certificate, key.Public(), signer.key)
	if err != nil {
		return nil, err
	}
	leaf, root := encode("CERTIFICATE", der), signer.root
	if by == nil {
		root = leaf
	}
	keyPEM, err := encodeKey(key, request.Key.PKCS1 && request.Key.Algorithm != "Ed25519")
	return map[string][]byte{"tls.crt": slices.Concat(leaf, signer.intermediates), "tls.key": keyPEM, "ca.crt": root}, err
}

func newKey(k Key) (crypto.Signer, error) {
	curves := map[int]elliptic.Curve{0: elliptic.P256(), 256: elliptic.P256(), 384: elliptic.P384(), 521: elliptic.P521()}
	switch algorithm, bits := cmp.Or(k.Algorithm, "ECDSA"), cmp.Or(k.Size, 2048); {
	case algorithm == "ECDSA" && curves[k.Size] != nil:
		return ecdsa.GenerateKey(curves[k.Size], rand.Reader)
	case algorithm == "RSA" && bits >= 2048 && bits <= 8192:
		return rsa.GenerateKey(rand.Reader, bits)
	case algorithm == "Ed25519":
		_, key, err := ed25519.GenerateKey(rand.Reader)
		return key, err
	}
	return nil, fmt.Errorf("there is no private key with the algorithm %q and the size %d", k.Algorithm, k.Size)
}

func encodeKey(key crypto.Signer, pkcs1 bool) ([]byte, error) {
	if pkcs1 {
		return keyutil.MarshalPrivateKeyToPEM(key)
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return encode("PRIVATE KEY", der), err
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

func loopbackFiles() (map[string][]byte, error) {
	authority, err := NewAuthority()
	if err != nil {
		return nil, err
	}
	return authority.Files(forLoopback)
}

// New makes a certificate for loopback, which is also good for the API server's names.
func New() (serving tls.Certificate, caPEM []byte, err error) {
	files, err := loopbackFiles()
	if err == nil {
		serving, err = tls.X509KeyPair(files["tls.crt"], files["tls.key"])
	}
	return serving, files["ca.crt"], err
}

// Write puts the files of a new certificate for loopback into dir.
func Write(dir string) error {
	files, err := loopbackFiles()
	err = errors.Join(err, os.MkdirAll(dir, 0o700))
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return err
}
