// Verifies the deliveries on standard input with the official npm library, and prints each event's id or the refusal.
import { readFileSync } from "node:fs";
import { Webhook } from "standardwebhooks";

for (const { secret, body, headers } of JSON.parse(readFileSync(0, "utf8"))) {
  try {
    console.log(new Webhook(secret).verify(body, headers).id);
  } catch (error) {
    console.log(error.name);
  }
}
