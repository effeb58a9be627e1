// Package certificate makes throwaway certificates.
package certificate

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/util/keyutil"
)

// Request describes a certificate.
type Request struct {
	CommonName string
	DNSNames   []string
	IPs        []net.IP
	// The key is ECDSA and in PKCS #8, unless these ask for RSA and for the algorithm's own older form.
	RSA, PKCS1 bool
}

var forLoopback = Request{CommonName: "kubechurn", DNSNames: []string{"localhost"}, IPs: []net.IP{net.IPv4(127, 0, 0, 1)}}

// Authority signs certificates. It is separate from them since some TLS stacks refuse a CA as a leaf.
type Authority struct {
	certificate *x509.Certificate
	key         crypto.Signer
}

// NewAuthority returns one that signs itself.
func NewAuthority() (a *Authority, err error) {
	a = &Authority{certificate: &x509.Certificate{Subject: pkix.Name{CommonName: "kubechurn CA"}, IsCA: true, KeyUsage: x509.KeyUsageCertSign}}
	if a.key, err = newKey(false); err == nil {
		a.certificate, err = a.sign(a.certificate, a.key.Public())
	}
	return a, err
}

func newKey(isRSA bool) (crypto.Signer, error) {
	if isRSA {
		return rsa.GenerateKey(rand.Reader, 2048)
	}
	return ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
}

func (a *Authority) sign(template *x509.Certificate, key crypto.PublicKey) (*x509.Certificate, error) {
	template.BasicConstraintsValid = true
	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = time.Now().AddDate(1, 0, 0)
	der, err := x509.CreateCertificate(rand.Reader, template, a.certificate, key, a.key)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}

// Files issues a certificate as tls.crt, tls.key and ca.crt, which is how a Secret holds one.
func (a *Authority) Files(request Request) (map[string][]byte, error) {
	key, err := newKey(request.RSA)
	if err != nil {
		return nil, err
	}
	leaf, err := a.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: request.CommonName}, DNSNames: request.DNSNames, IPAddresses: request.IPs,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, key.Public())
	if err != nil {
		return nil, err
	}
	keyPEM, err := encodeKey(key, request.PKCS1)
	return map[string][]byte{"tls.crt": encode("CERTIFICATE", leaf.Raw), "tls.key": keyPEM, "ca.crt": encode("CERTIFICATE", a.certificate.Raw)}, err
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

// New makes a certificate for loopback.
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
