package notify

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hookline-dev/hookline/internal/webhook"
)

// letter words a notice of failing or disabling for the customer.
func (n Notice) letter() (subject, text string) {
	var paragraphs []string
	say := func(format string, args ...any) { paragraphs = append(paragraphs, fmt.Sprintf(format, args...)) }
	name := strings.Join(strings.Fields(cmp.Or(n.Workspace.Name, n.Workspace.ID)), " ")
	endpoint := fmt.Sprintf("The webhook endpoint at %s (%s) in %s", n.host(), n.Endpoint.ID, name)
	route := "/v1/webhooks/" + n.Endpoint.ID

	if n.Kind == Failing {
		subject = "Webhooks to " + n.host() + " are failing"
		say("%s is failing. %s", endpoint, lastFailure(n.Attempt))
		say("New events are still tried, and deliveries resume by themselves once the receiver answers with a 2xx status.")
		if n.DisablesAt != 0 {
			say("If nothing is delivered by %s, the endpoint will be disabled.", n.DisablesAt.Time().Format("2 January 2006, 15:04 UTC"))
		}
	} else {
		subject = "Webhooks to " + n.host() + " have been disabled"
		switch n.Endpoint.DisabledReason {
		case webhook.DisabledGone:
			say("%s has been disabled, because it answered 410 Gone.", endpoint)
		case webhook.DisabledMemberRemoved:
			say("%s has been disabled, because the person it sent for has left the team.", endpoint)
		default:
			say("%s has been disabled, because it kept failing with nothing delivered. %s", endpoint, lastFailure(n.Attempt))
		}
		say("It gets no events until you turn it on again. Check the receiver, then enable the endpoint in your webhook settings, or with:")
		say(`    PATCH %s  {"enabled": true}`, route)
	}
	if n.Workspace.Policy.Resend {
		say("Events that it missed are kept for %s. To have them sent, replay them in your webhook settings, or with:", n.Workspace.Policy.Retention)
		say(`    POST %s/replay  {"since": "%s"}`, route, n.Endpoint.Key.Time().Format("2006-01-02T15:04:05Z"))
	}
	return subject, strings.Join(paragraphs, "\n\n") + "\n"
}

// lastFailure leaves out the attempt's own error text, in which a redirect may repeat the endpoint's URL.
func lastFailure(a *webhook.Attempt) string {
	switch a.Outcome {
	case webhook.HTTPError:
		return fmt.Sprintf("The last attempt was answered with the status %d.", a.StatusCode)
	case webhook.Timeout:
		return "The last attempt got no answer in time."
	case webhook.Blocked:
		return "The last attempt was blocked before it was sent; the endpoint's log says why."
	default:
		return "The last attempt failed on the name, the connection or the certificate; the endpoint's log says which."
	}
}
