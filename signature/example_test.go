package signature_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"

	"github.com/hookline-dev/hookline/signature"
)

func ExampleSigner_Sign() {
	scheme, _ := signature.Named("standard")
	signer, err := signature.NewSigner(scheme, "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(signer.Sign("msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, []byte(`{"test": 2432232314}`)))
	// Output: v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=
}

func ExampleVerifier_Verify() {
	scheme, _ := signature.Named("github")
	verifier, err := signature.NewVerifier(scheme, "It's a Secret to Everybody")
	if err != nil {
		log.Fatal(err)
	}
	header := http.Header{"X-Hub-Signature-256": {"sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}}
	fmt.Println(verifier.Verify(header, []byte("Hello, World!")))
	fmt.Println(verifier.Verify(header, []byte("Goodbye!")))
	// Output:
	// <nil>
	// no signature matches the body
}

// Under ed25519 the receiver holds only the public key.
func ExampleVerifier_Middleware() {
	scheme, _ := signature.Named("ed25519")
	secret := scheme.NewSecret()

	verifier, err := signature.NewVerifier(scheme, scheme.PublicKey(secret))
	if err != nil {
		log.Fatal(err)
	}
	receiver := verifier.Middleware(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Printf("verified %s\n", body)
	}))

	signer, err := signature.NewSigner(scheme, secret)
	if err != nil {
		log.Fatal(err)
	}
	body, now := `{"type":"order.paid"}`, time.Now().Unix()
	request := httptest.NewRequest(http.MethodPost, "/webhooks", strings.NewReader(body))
	request.Header.Set("Webhook-Id", "evt_1")
	request.Header.Set("Webhook-Timestamp", strconv.FormatInt(now, 10))
	request.Header.Set(scheme.Header, signer.Sign("evt_1", now, []byte(body)))
	receiver.ServeHTTP(httptest.NewRecorder(), request)
	// Output: verified {"type":"order.paid"}
}
