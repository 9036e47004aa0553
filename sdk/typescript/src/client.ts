import { Adaptation } from "./api/adaptation.js";
import { ApiKeys } from "./api/api-keys.js";
import { Artifacts } from "./api/artifacts.js";
import { Audit } from "./api/audit.js";
import { Behavior } from "./api/behavior.js";
import { type Captured, captureAll, captureOne, type NewEvent, stamped } from "./api/capture.js";
import { ControlGroup } from "./api/control-group.js";
import { Documents } from "./api/documents.js";
import { Erasure } from "./api/erasure.js";
import { Events } from "./api/events.js";
import { Fingerprints } from "./api/fingerprints.js";
import { Goals } from "./api/goals.js";
import { Jobs } from "./api/jobs.js";
import { Lifecycle } from "./api/lifecycle.js";
import { type Lineage, trace } from "./api/lineage.js";
import { Memories } from "./api/memories.js";
import { MentalModels } from "./api/mental-models.js";
import { Namespaces } from "./api/namespaces.js";
import { Organizations } from "./api/organization.js";
import { Packs } from "./api/packs.js";
import { Policies } from "./api/policies.js";
import { Agents, Members } from "./api/principals.js";
import { Processors } from "./api/processors.js";
import { SecretReviews } from "./api/secret-reviews.js";
import { Teams } from "./api/teams.js";
import { Telemetry } from "./api/telemetry.js";
import type * as api from "./api/types.js";
import { Users } from "./api/users.js";
import { Vaults } from "./api/vault.js";
import { Webhooks } from "./api/webhooks.js";
import { findServer, type KeySource } from "./config.js";
import { DefaultScope, type Scope } from "./scope.js";
import { type Method, type RequestOptions, segment, Transport } from "./transport.js";
import { checkMilliseconds, given, refuseUnknown } from "./values.js";

// Just over the 30 s at which API Gateway gives up, so that its answer arrives first.
const DEFAULT_TIMEOUT_MS = 35_000;
const DEFAULT_MAX_RETRIES = 3;

/**
 * `userId` and `namespace` apply to each call that names no other, and `agentId` and `private` to
 * each write. Where `userId` is left out, it is `ENGRAIN_USER_ID`.
 */
export interface ClientOptions extends Omit<Scope, "sessionId"> {
  /** By default `ENGRAIN_API_KEY`, then `HIPPOCORTEX_API_KEY`, then `.engrain.json`. */
  apiKey?: KeySource;
  /** Found as the key is, and http://127.0.0.1:8080 if it is not. */
  baseUrl?: string;
  /** For each attempt. */
  timeoutMs?: number;
  maxRetries?: number;
  /** For a proxy, or your own TLS settings. */
  fetch?: typeof fetch;
}

const OPTIONS = "apiKey baseUrl namespace userId agentId private timeoutMs maxRetries fetch".split(
  " ",
);

/** A client for an Engrain server. */
export class Engrain {
  readonly adaptation: Adaptation;
  readonly agents: Agents;
  readonly apiKeys: ApiKeys;
  readonly artifacts: Artifacts;
  readonly audit: Audit;
  readonly behavior: Behavior;
  readonly controlGroup: ControlGroup;
  readonly documents: Documents;
  readonly erase: Erasure;
  readonly events: Events;
  readonly fingerprints: Fingerprints;
  readonly goals: Goals;
  readonly jobs: Jobs;
  readonly lifecycle: Lifecycle;
  readonly members: Members;
  readonly memories: Memories;
  readonly mentalModels: MentalModels;
  readonly namespaces: Namespaces;
  readonly organization: Organizations;
  readonly packs: Packs;
  readonly policies: Policies;
  readonly processors: Processors;
  readonly secretReviews: SecretReviews;
  readonly teams: Teams;
  readonly telemetry: Telemetry;
  readonly users: Users;
  readonly vaults: Vaults;
  readonly webhooks: Webhooks;
  private readonly transport: Transport;
  private readonly scope: DefaultScope;

  constructor(options: ClientOptions = {}) {
    if (typeof options !== "object") throw new TypeError("Pass options, such as { apiKey }.");
    refuseUnknown(options, OPTIONS);
    const { timeoutMs = DEFAULT_TIMEOUT_MS, maxRetries = DEFAULT_MAX_RETRIES, fetch } = options;
    checkMilliseconds(timeoutMs);
    if (!(Number.isInteger(maxRetries) && maxRetries >= 0)) {
      throw new RangeError("maxRetries must be a whole number, 0 or more.");
    }
    this.transport = new Transport(findServer(options), { timeoutMs, maxRetries, fetch });
    this.scope = new DefaultScope(options);
    this.adaptation = new Adaptation(this.transport, this.scope);
    this.agents = new Agents(this.transport, this.scope);
    this.apiKeys = new ApiKeys(this.transport, this.scope);
    this.artifacts = new Artifacts(this.transport, this.scope);
    this.audit = new Audit(this.transport, this.scope);
    this.behavior = new Behavior(this.transport, this.scope);
    this.controlGroup = new ControlGroup(this.transport, this.scope);
    this.documents = new Documents(this.transport, this.scope);
    this.erase = new Erasure(this.transport, this.scope);
    this.events = new Events(this.transport, this.scope);
    this.fingerprints = new Fingerprints(this.transport, this.scope);
    this.goals = new Goals(this.transport, this.scope);
    this.jobs = new Jobs(this.transport, this.scope);
    this.lifecycle = new Lifecycle(this.transport, this.scope);
    this.members = new Members(this.transport, this.scope);
    this.memories = new Memories(this.transport, this.scope);
    this.mentalModels = new MentalModels(this.transport, this.scope);
    this.namespaces = new Namespaces(this.transport, this.scope);
    this.organization = new Organizations(this.transport, this.scope);
    this.packs = new Packs(this.transport, this.scope);
    this.policies = new Policies(this.transport, this.scope);
    this.processors = new Processors(this.transport, this.scope);
    this.secretReviews = new SecretReviews(this.transport, this.scope);
    this.teams = new Teams(this.transport, this.scope);
    this.telemetry = new Telemetry(this.transport, this.scope);
    this.users = new Users(this.transport, this.scope);
    this.vaults = new Vaults(this.transport, this.scope);
    this.webhooks = new Webhooks(this.transport, this.scope);
  }

  /** Records one event. It is on disk when this resolves, and a retry never doubles it. */
  capture(event: NewEvent): Promise<Captured> {
    return captureOne(this.transport, stamped(this.scope.forWrite(event)));
  }

  /**
   * Records any number of events, and gives a result for each, in order. A bad one gets the status
   * "error", and the others go in. If the server fails midway, the error's `unsent` holds the rest.
   */
  async captureBatch(events: Iterable<NewEvent>): Promise<{ results: Captured[] }> {
    const prepared = Array.from(events, (event) => stamped(this.scope.forWrite(event)));
    return { results: await captureAll(this.transport, prepared) };
  }

  /** Builds a pack: what an agent should know for this query, within `maxTokens`. */
  async synthesize(query: string, options: api.SynthesizeOptions = {}): Promise<api.Pack> {
    const { maxTokens, sections, minConfidence, includeProvenance, ...rest } = options;
    const shape = given({ maxTokens, sections, minConfidence, includeProvenance, render: true });
    const pack = await this.ask<api.Pack>("/synthesize", {
      query,
      options: shape,
      ...this.whose(rest),
    });
    return { ...pack, prompt: pack.prompt ?? "" };
  }

  /** Searches memories and artifacts. */
  recall(query: string, options: api.RecallOptions = {}): Promise<api.Recalled> {
    return this.ask("/recall", { query, ...this.whose(options) });
  }

  /** Answers a question from memory, with citations. */
  reflect(query: string, scope: Scope = {}): Promise<api.Reflection> {
    return this.ask("/reflect", { query, ...this.scope.forRead(scope) });
  }

  disposition(scope: Scope = {}): Promise<api.Disposition> {
    return this.transport.send("GET", "/disposition", { query: this.scope.forRead(scope) });
  }

  setDisposition(change: Partial<api.Disposition> & Scope): Promise<api.Disposition> {
    return this.transport.send("PATCH", "/disposition", { body: this.scope.forRead(change) });
  }

  /** What is named together with a person, a place, a tool or a file. */
  neighbours(entity: string, scope: api.SearchScope = {}): Promise<api.Neighbourhood> {
    return this.ask("/entities/neighbours", { query: entity, ...this.whose(scope) });
  }

  /** Indexes and compiles all that was captured so far. The server also does this unasked. */
  async learn(options: api.LearnOptions = {}): Promise<api.LearnRun> {
    const { full, maxWaitMs, ...narrowing } = options;
    const body = { scope: full ? "full" : "incremental", options: given(narrowing) };
    return this.transport.untilWhole("/learn", body, maxWaitMs);
  }

  /** The whole graph around an event, a memory, an artifact or a pack. */
  async lineage(id: string, scope: Scope = {}): Promise<Lineage> {
    return trace(this.transport, `/lineage/${segment(id)}`, this.scope.forRead(scope));
  }

  /** Counts the events that the organization sent. */
  usageMetrics(options: api.UsageOptions = {}): Promise<api.UsageMetrics> {
    return this.transport.send("GET", "/usage-metrics", { query: options });
  }

  /** Whether the server works. This needs no key. */
  health(): Promise<api.Health> {
    return this.transport.send("GET", "/health");
  }

  /** The `data` of any other route. The client's scope is not added. */
  request<T = unknown>(method: Method, path: `/${string}`, options?: RequestOptions): Promise<T> {
    return this.transport.send(method, unversioned(path), options);
  }

  /** The items of any other paged route, which a page holds under `plural`. `limit` caps the total. */
  requestAll<T = unknown>(
    path: `/${string}`,
    plural: string,
    query: object = {},
  ): AsyncGenerator<T> {
    return this.transport.list(unversioned(path), plural, query);
  }

  private ask<T>(path: string, body: object): Promise<T> {
    return this.transport.send("POST", path, { body, repeatable: true });
  }

  private whose(options: api.SearchScope): api.SearchScope {
    const scope = options.onlyAgent ? this.scope.forWrite(options) : this.scope.forRead(options);
    return options.allUsers ? { ...scope, userId: options.userId } : scope;
  }
}

function unversioned(path: string): string {
  return path.replace(/^\/v1(?=\/)/, "");
}
