// Verifies webhooks and stores each event once. See ../README.md.
import { createHash, createHmac, randomUUID, timingSafeEqual } from "node:crypto";
import { link, mkdir, open, rm, writeFile } from "node:fs/promises";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";

/** What a request says of itself: when it was signed, the text before the body, and its signatures. */
interface Claim {
  timestamp: string;
  prefix: string;
  signatures: string[];
}

interface Scheme {
  encoding: "base64" | "hex"; // of the key and of the signature
  secret: RegExp;
  maxBytes: number;
  claim(header: (name: string) => string): Claim;
}

const schemes: Record<string, Scheme | undefined> = {
  standard: {
    encoding: "base64",
    secret: /^whsec_([A-Za-z0-9+/]{32,}={0,2})$/,
    maxBytes: 1 << 20,
    claim: (header) => ({
      timestamp: header("webhook-timestamp"),
      prefix: `${header("webhook-id")}.${header("webhook-timestamp")}.`,
      // During a rotation there is one for each secret.
      signatures: header("webhook-signature").split(" ").filter((s) => s.startsWith("v1,")).map((s) => s.slice(3)),
    }),
  },
  "timestamped-hex": {
    encoding: "hex",
    secret: /^whsec_([0-9a-f]{64})$/,
    maxBytes: 16_384,
    claim(header) {
      const [, timestamp = "", signature = ""] = /^t=(\d+),v1=(\w+)$/.exec(header("webhook-signature")) ?? [];
      return { timestamp, prefix: `${timestamp}.`, signatures: [signature] };
    },
  },
};

function quit(message: string): never {
  console.error(message);
  process.exit(1);
}

const scheme = schemes[process.env.WEBHOOK_SCHEME ?? "standard"] ?? quit("WEBHOOK_SCHEME must be standard or timestamped-hex");
const secret = scheme.secret.exec(process.env.WEBHOOK_SECRET?.trim() ?? "") ?? quit("WEBHOOK_SECRET is not a secret of this scheme");
const key = Buffer.from(secret[1], scheme.encoding);
const inbox = process.env.INBOX ?? "inbox";

function verifies(claim: Claim, body: Buffer): boolean {
  const right = Buffer.from(createHmac("sha256", key).update(claim.prefix).update(body).digest(scheme.encoding));
  const recent = Math.abs(Date.now() / 1000 - Number(claim.timestamp)) <= 300;
  return recent && claim.signatures.map((s) => Buffer.from(s)).some((s) => s.length === right.length && timingSafeEqual(s, right));
}

/** Puts a whole file in place with a link, which fails if the event is there already. */
async function store(id: string, body: Buffer): Promise<boolean> {
  const draft = join(inbox, `.draft${randomUUID()}`);
  try {
    await writeFile(draft, body, { flush: true });
    await link(draft, join(inbox, `${createHash("sha256").update(id).digest("hex")}.json`));
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    return false;
  } finally {
    await rm(draft, { force: true });
    const dir = await open(inbox);
    await dir.sync().finally(() => dir.close());
  }
}

async function receive(request: IncomingMessage): Promise<number> {
  const length = request.headers["content-length"];
  if (length === undefined) return 411;
  if (Number(length) > scheme.maxBytes) return 413;
  const body = await buffer(request);
  if (!verifies(scheme.claim((name) => String(request.headers[name] ?? "")), body)) return 401;
  const { id } = JSON.parse(body.toString()) as { id: string };
  console.log((await store(id, body)) ? "stored" : "skipped", id);
  return 204;
}

await mkdir(inbox, { recursive: true, mode: 0o700 });
const server = createServer({ requestTimeout: 10_000 }, async (request, response) => {
  const status = await receive(request).catch((error: unknown) => {
    console.error(error);
    return 503;
  });
  response.writeHead(status).end();
});
server.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () => {
  console.log(`listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
