// Prints every endpoint of a Svix environment as a line that `hookline endpoint import` reads. The lines hold secrets.
// It needs `npm install svix`, SVIX_AUTH_TOKEN, and SVIX_SERVER_URL: your region's API or your own server.
import { Svix } from "svix";

const { SVIX_AUTH_TOKEN: token, SVIX_SERVER_URL: serverUrl } = process.env;
if (!token || !serverUrl) throw new Error("set SVIX_AUTH_TOKEN and SVIX_SERVER_URL");
const svix = new Svix(token, { serverUrl });

/**
 * @template T
 * @param {(iterator: string | null) => Promise<{data: T[], done: boolean, iterator: string | null}>} list
 * @returns {AsyncGenerator<T>}
 */
async function* all(list) {
  for (let page = { done: false, iterator: null }; !page.done; ) {
    page = await list(page.iterator);
    yield* page.data;
  }
}

for await (const app of all((iterator) => svix.application.list({ iterator }))) {
  for await (const endpoint of all((iterator) => svix.endpoint.list(app.id, { iterator }))) {
    const { id, uid, url, description, filterTypes, channels, disabled, metadata } = endpoint;
    const { key } = await svix.endpoint.getSecret(app.id, id);
    const { headers, sensitive } = await svix.endpoint.getHeaders(app.id, id);
    if (sensitive.length > 0) console.error(`${id}: Svix does not show ${sensitive.join(", ")}: add them to its headers`);
    const rateLimit = endpoint.throttleRate ?? endpoint.rateLimit;
    const workspace = app.uid ?? app.id;
    console.log(JSON.stringify({ workspace, id, uid, url, key, description, filterTypes, channels, disabled, rateLimit, metadata, headers }));
  }
}
