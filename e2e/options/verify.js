// Checks one request, read as JSON from standard input, with the library of the sender that the argument names.
// Each secret must verify it, and none may once the body is changed.
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { json } from "node:stream/consumers";

const { headers, body, secrets } = await json(process.stdin);

/** @type {Record<string, (body: string, secret: string) => Promise<void>>} Each throws unless the request verifies. */
const verifiers = {
  async stripe(body, secret) {
    const { default: Stripe } = await import("stripe");
    assert.equal(Stripe.webhooks.constructEvent(body, headers["stripe-signature"], secret).object, "event");
  },
  async github(body, secret) {
    const { verify } = await import("@octokit/webhooks-methods");
    assert.ok(await verify(secret, body, headers["x-hub-signature-256"]));
  },
  async svix(body, secret) {
    const { Webhook } = await import("svix");
    new Webhook(secret).verify(body, headers);
  },
  // No library of Shopify's is used: this is the check that its receivers write for themselves.
  async shopify(body, secret) {
    assert.equal(headers["x-shopify-hmac-sha256"], createHmac("sha256", secret).update(body).digest("base64"));
  },
};

const verify = verifiers[process.argv[2]];
for (const secret of secrets) {
  await verify(body, secret);
  await assert.rejects(verify(body + " ", secret));
}
