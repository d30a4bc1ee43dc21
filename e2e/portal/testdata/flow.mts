import createClient from "openapi-fetch";
import type { components, paths } from "./api.mjs";

type Attempt = components["schemas"]["Attempt"];

async function ok<T>(call: Promise<{ data?: T; error?: components["schemas"]["ErrorAnswer"] }>): Promise<T> {
  const { data, error } = await call;
  if (data === undefined) throw new Error(error?.error.message);
  return data;
}

export async function run(baseUrl: string, adminKey: string, url: string): Promise<string> {
  const connect = (key: string) => createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } });
  const operator = connect(adminKey);
  const acme = { params: { path: { id: "acme" } } };
  await ok(operator.PUT("/v1/policies/{name}", { params: { path: { name: "once" } }, body: { extends: "standard", retryDelays: [] } }));
  await ok(operator.PUT("/v1/workspaces/{id}", { ...acme, body: { name: "Acme", policy: "once" } }));
  const customer = connect((await ok(operator.POST("/v1/workspaces/{id}/keys", { ...acme, body: { kind: "api" } }))).secret);

  const { endpoint } = await ok(customer.POST("/v1/webhooks", { body: { url, events: ["order.*"], filter: null } }));
  const params = { path: { id: endpoint.id } };
  async function attempts(n: number): Promise<Attempt[]> {
    for (let tries = 0; tries < 500; tries++) {
      const { data } = await ok(operator.GET("/v1/webhooks/{id}/attempts", { params: { ...params, header, query: { limit: 10 } } }));
      if (data.length >= n) return data.reverse();
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    throw new Error(`gave up waiting for ${n} attempts`);
  }

  const header = { "Hookline-Workspace": "acme" };
  const { id } = await ok(operator.POST("/v1/events", { params: { header }, body: { type: "order.paid", data: { total: 5 } } }));
  await attempts(1);
  await ok(customer.POST("/v1/webhooks/{id}/replay", { params, body: { eventIds: [id] } }));
  const outcomes = (await attempts(2)).map((attempt) => attempt.outcome).join(" ");
  const event = await ok(customer.GET("/v1/events/{id}", { params: { path: { id } } }));

  // @ts-expect-error: the types refuse what the server refuses
  const refusal = (await customer.PATCH("/v1/webhooks/{id}", { params, body: { url: 1 } })).error?.error;
  const { deleted } = await ok(customer.DELETE("/v1/webhooks/{id}", { params }));
  return [outcomes, event.type, `${refusal?.code} ${refusal?.details.field}`, deleted].join(" | ");
}
