/** Sends requests, and sends them again where that is both safe and likely to help. */

import { setTimeout as sleep } from "node:timers/promises";
import { currentKey, type Server } from "./config.js";
import { APIError, isOutage, NoResponseError } from "./errors.js";
import { read } from "./responses.js";
import { type Fields, field, given } from "./values.js";

// Doubles with each attempt: three retries outlast a blip, and cost a dead server under 2 s.
const FIRST_PAUSE_MS = 250;
const MAX_PAUSE_MS = 8000;
// A longer Retry-After is a spent quota rather than a burst, and is the caller's to handle.
const MAX_RETRY_AFTER_MS = 30_000;
// The server itself works for many seconds before it answers "partial"; this only prevents a spin.
const PARTIAL_PAUSE_MS = 200;
// The most that the server returns at once.
const PAGE_SIZE = 100;
const NEVER_SENT = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

export type Method = "GET" | "POST" | "PATCH" | "PUT" | "DELETE";

export interface RequestOptions {
  query?: object;
  body?: object;
  /** Whether sending it twice does no harm. By default, only a GET is repeated. */
  repeatable?: boolean;
}

export interface Limits {
  timeoutMs: number;
  maxRetries: number;
  fetch?: typeof fetch;
}

export class Transport {
  readonly #server: Server; // private, so that a logged client shows no key
  readonly #limits: Limits;

  constructor(server: Server, limits: Limits) {
    this.#server = server;
    this.#limits = limits;
  }

  async send<T>(method: Method, path: string, options: RequestOptions = {}): Promise<T> {
    const url = `${this.#server.baseUrl}/v1${path}${queryString(options.query ?? {})}`;
    const body = JSON.stringify(options.body);
    const repeatable = options.repeatable ?? method === "GET";
    for (let retries = 0; ; retries++) {
      try {
        return (await this.#attempt(method, url, body)) as T;
      } catch (error) {
        const asked = (error instanceof APIError && error.retryAfterMs) || 0;
        const mayPass = wasNotRun(error) || (repeatable && isOutage(error));
        if (!mayPass || retries >= this.#limits.maxRetries || asked > MAX_RETRY_AFTER_MS)
          throw error;
        // Clients that failed together return apart.
        const longest = Math.min(FIRST_PAUSE_MS * 2 ** retries, MAX_PAUSE_MS);
        await sleep(asked + (longest * (1 + Math.random())) / 2);
      }
    }
  }

  /** Posts again for as long as the answer is "partial". */
  async untilWhole<T extends { status: string }>(
    path: string,
    body: object,
    maxWaitMs = Infinity,
  ): Promise<T> {
    const deadline = performance.now() + maxWaitMs;
    for (;;) {
      const run = await this.send<T>("POST", path, { body, repeatable: true });
      if (run.status !== "partial" || performance.now() >= deadline) return run;
      await sleep(PARTIAL_PAUSE_MS);
    }
  }

  /** A page is fetched only when the last is used up. `limit` caps the total. */
  async *list<T>(path: string, plural: string, query: { limit?: number }): AsyncGenerator<T> {
    let remaining = query.limit ?? Infinity;
    if (remaining === 0) return;
    const next = () => ({ ...query, limit: Math.min(remaining, PAGE_SIZE) });
    for await (const page of this.pages<Fields>(path, next)) {
      if (!Array.isArray(page[plural])) throw new TypeError(`${path} lists no "${plural}".`);
      const found = page[plural].slice(0, remaining) as T[];
      yield* found;
      remaining -= found.length;
      if (!remaining) return;
    }
  }

  /** An empty page need not be the last, so only the server's word ends the walk. */
  async *pages<T>(path: string, query: () => object): AsyncGenerator<T> {
    let page: T | undefined;
    do {
      const cursor = field(page, "pagination", "cursor");
      page = await this.send<T>("GET", path, { query: { ...query(), cursor } });
      yield page;
    } while (field(page, "pagination", "hasMore"));
  }

  async #attempt(method: Method, url: string, body: string | undefined): Promise<unknown> {
    const apiKey = await currentKey(this.#server);
    const headers = given({
      Accept: "application/json",
      Authorization: apiKey && `Bearer ${apiKey}`,
      "Content-Type": body && "application/json",
    }) as Record<string, string>;
    const signal = AbortSignal.timeout(Math.ceil(this.#limits.timeoutMs));
    let response: Response;
    let text: string;
    try {
      const send = this.#limits.fetch ?? fetch;
      response = await send(url, { method, headers, body, signal, redirect: "manual" });
      text = await response.text();
    } catch (cause) {
      throw noResponse(cause, this.#server);
    }
    return read(response, text, this.#server);
  }
}

/** An id as one segment of a path, so that no id can name another route. */
export function segment(id: string): string {
  if (id == null || ["", ".", ".."].includes(id)) {
    throw new APIError(`"${id}" is not an id.`, { status: 404, code: "not_found" });
  }
  return encodeURIComponent(id);
}

function queryString(query: object): string {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(given(query))) {
    if (value instanceof Date) parameters.set(name, value.toISOString());
    else if (typeof value !== "object") parameters.set(name, String(value));
    else if (Array.isArray(value)) for (const item of value) parameters.append(name, item);
    else parameters.set(name, JSON.stringify(value));
  }
  return parameters.size ? `?${parameters}` : "";
}

/** A throttled request was not run. One that failed in the server may have been. */
function wasNotRun(error: unknown): boolean {
  if (error instanceof APIError) return error.status === 429;
  return NEVER_SENT.includes(reasonOf(field(error, "cause")));
}

function reasonOf(failure: unknown): string {
  return String(field(failure, "cause", "code") ?? field(failure, "name"));
}

function noResponse(cause: unknown, { baseUrl }: Server): NoResponseError {
  const reason = reasonOf(cause);
  const message = NEVER_SENT.includes(reason)
    ? `Could not connect to ${baseUrl} (${reason}). ` +
      "Start a server with `engrain serve`, or set ENGRAIN_BASE_URL to its address."
    : `${baseUrl} gave no answer (${reason}). ` +
      "Check that the server is still running, or allow a longer timeoutMs.";
  return new NoResponseError(message, { cause });
}
