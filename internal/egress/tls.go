package egress

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hookline-dev/hookline/internal/webhook"
)

const (
	sharedSessions = 4096
	maxPEMBytes    = 64 << 10
)

func sharedTLS(caFile string) (*tls.Config, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("read the system's roots: %w", err)
	}
	if caFile != "" {
		pem, err := os.ReadFile(caFile) //nolint:gosec // The operator names the file.
		if err != nil {
			return nil, err
		}
		if !roots.AppendCertsFromPEM(webhook.CleanPEM(string(pem))) {
			return nil, fmt.Errorf("%s holds no certificate; give a PEM file, which starts with -----BEGIN CERTIFICATE-----", caFile)
		}
	}
	return &tls.Config{
		MinVersion:         tls.VersionTLS12,
		RootCAs:            roots,
		NextProtos:         []string{"http/1.1"},
		ClientSessionCache: tls.NewLRUClientSessionCache(sharedSessions),
		// Small first records help a browser to start early. Here each would be one more system call.
		DynamicRecordSizingDisabled: true,
	}, nil
}

// CheckTLS says why an endpoint's certificates cannot be used. The error never quotes the key.
func CheckTLS(own webhook.TLS) error {
	_, err := ownTLS(&tls.Config{RootCAs: x509.NewCertPool()}, own)
	return err
}

// ownTLS adds an endpoint's certificates to the shared settings.
func ownTLS(shared *tls.Config, own webhook.TLS) (*tls.Config, error) {
	if max(len(own.CA), len(own.ClientCert), len(own.ClientKey)) > maxPEMBytes {
		return nil, errors.New("clientCert, clientKey and ca must each be at most 64 KiB")
	}
	if (own.ClientCert == "") != (own.ClientKey == "") {
		return nil, errors.New("clientCert and clientKey go together; give both or neither")
	}
	config := shared.Clone()
	// A resumed session skips both certificates, so a shared one would lend them to other endpoints.
	config.ClientSessionCache = tls.NewLRUClientSessionCache(1)
	if own.CA != "" {
		config.RootCAs = shared.RootCAs.Clone()
		if !config.RootCAs.AppendCertsFromPEM(webhook.CleanPEM(own.CA)) {
			return nil, errors.New("ca holds no certificate; give PEM text, which starts with -----BEGIN CERTIFICATE-----")
		}
	}
	if own.ClientCert != "" {
		pair, err := tls.X509KeyPair(webhook.CleanPEM(own.ClientCert), webhook.CleanPEM(own.ClientKey))
		if err != nil {
			return nil, fmt.Errorf("clientCert and clientKey must be a PEM certificate and its unencrypted key: %s",
				strings.TrimPrefix(err.Error(), "tls: "))
		}
		// With Certificates, crypto/tls sends nothing to a server whose list of issuers is incomplete.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	return config, nil
}

// Roots gives the certificates that the client trusts.
func (c *Client) Roots() *x509.CertPool { return c.tls.RootCAs }
