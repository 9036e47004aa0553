/** The client, against a real server. */

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Engrain, EngrainError, type NewEvent, NoResponseError } from "engrain";
import { all, FACT, REQUEST, serving, World } from "./world.mjs";

const PACKAGE = fileURLToPath(new URL("..", import.meta.url));

function note(content: unknown): NewEvent {
  return { type: "observation", sessionId: "s", payload: { content } };
}

/** Has the compiler check that each value, as the server sent it, is of the type named by its key. */
function assertTypes(samples: Record<string, unknown>): void {
  const checks = Object.entries(samples).map(
    ([type, value]) =>
      `{ const sent = ${JSON.stringify(value)} as const; sent satisfies Frozen<engrain.${type}>; }`,
  );
  const header = [
    `import type * as engrain from ${JSON.stringify(`${PACKAGE}dist/index.js`)};`,
    "type Frozen<T> = unknown extends T ? T : { readonly [K in keyof T]: Frozen<T[K]> };",
  ];
  writeFileSync("samples.ts", [...header, ...checks].join("\n"));
  const options = ["--noEmit", "--strict", "--skipLibCheck", "--module", "node16", "samples.ts"];
  const checked = spawnSync(`${PACKAGE}node_modules/.bin/tsc`, options, { encoding: "utf8" });
  assert.equal(checked.status, 0, checked.stdout);
}

test("each method works, and what it returns is of its declared type", async () => {
  const world = new World();
  const { memory } = world;
  const Captured = await world.tell(FACT);
  for (const sessionId of ["1", "2", "3"]) {
    const calls = ["build", "release"].map((tool) => ({ tool, args: {}, result: "ok" }));
    await memory.captureBatch([
      { type: "message", sessionId, payload: { role: "user", content: REQUEST } },
      ...calls.map((payload) => ({ type: "tool_call", sessionId, payload })),
      { type: "outcome", sessionId, payload: { success: true } },
    ]);
  }
  const LearnRun = await memory.learn({ full: true, artifactTypes: ["task_schema"] });
  const [listed] = await all(memory.artifacts.list({ type: "task_schema" }));
  await memory.artifacts.update(`${listed?.id}`, { pinned: true });
  const lesson = await memory.artifacts.create({ title: "Water ferns", content: "Call `mist`." });
  assert.equal((await memory.artifacts.update(lesson.id, { content: "Call `soak`." })).version, 2);
  const written = await memory.memories.write("Ada likes tea", { kind: "preference" });
  await memory.memories.update(written.id, { content: "Ada likes jazz", version: 1 });
  const goal = await memory.goals.open("Make the tests pass", { maxAttempts: 3 });
  const secret = `ghp_${"q7Zr2LmX9vB4tK1wN8cY5dH3sJ6fG0aPeUiO"}`;
  await world.tell(`The GitHub token is ${secret}`);
  const [VaultMatch] = await memory.vaults.query("github");
  await memory.synthesize(REQUEST, { sessionId: "told" });
  const [PackSummary] = await all(memory.packs.list({ sessionId: "told" }));
  const [SessionSummary] = await all(
    memory.events.sessions({ tool: "build", outcome: "succeeded" }),
  );

  const got = {
    PackSummary,
    SessionSummary,
    ToldPack: await memory.packs.get(`${PackSummary?.id}`),
    ErasurePreview: await memory.erase.previewUser("nobody"),
    Captured,
    LearnRun,
    VaultMatch,
    Artifact: await memory.artifacts.get(`${listed?.id}`),
    StoredEvent: await memory.events.get(Captured.eventId),
    Memory: await memory.memories.get(written.id),
    Pack: await memory.synthesize(REQUEST, { maxTokens: 500 }),
    Recalled: await memory.recall("jazz", { limit: 1, explain: true, since: new Date(0) }),
    Reflection: await memory.reflect("What is the staging cluster called?"),
    Lineage: await memory.lineage(`${listed?.id}`),
    Verdict: await memory.goals.report(goal.id, { error: new RangeError("no room") }),
    Briefing: await memory.goals.briefing(goal.id),
    Goal: await memory.goals.get(goal.id),
    Attempt: (await all(memory.goals.attempts(goal.id)))[0],
    MemoryDryRun: await memory.memories.dryRun("I live in Porto."),
    MemoryPolicy: await memory.memories.setPolicy({ onErrorLearn: false }),
    Disposition: await memory.setDisposition({ empathy: 5 }),
    Neighbourhood: await memory.neighbours("Ada"),
    UsageMetrics: await memory.usageMetrics({ period: "1h" }),
    Health: await memory.health(),
    Erased: await memory.erase.event(Captured.eventId),
    ErasedUser: await memory.erase.user("nobody"),
  };

  assertTypes(got);
  assert.throws(() => assertTypes({ Pack: { ...got.Pack, packId: 7 } }), /packId/);
  assert.deepEqual(
    [got.Artifact.content.actions, got.Artifact.pinned],
    [["build", "release"], true],
  );
  assert.equal(got.StoredEvent.payload.content, FACT);
  assert.match(got.Pack.prompt, /release.*heron/s);
  assert.equal(got.Recalled.results[0]?.content, "Ada likes jazz");
  assert.match(`${got.ToldPack.entries[0]?.content}`, /release/);
  assert.match(got.Reflection.answer, /heron/);
  assert.ok(got.Lineage.nodes.some((node) => node.type === "event"));
  assert.match(got.Briefing.text, /RangeError: no room/);
  assert.equal(got.Goal.attempts, 1);
  await memory.goals.delete(goal.id);
  assert.deepEqual(await all(memory.goals.list()), []);
  assert.deepEqual(await memory.memories.policy(), got.MemoryPolicy);
  assert.deepEqual(await memory.disposition(), got.Disposition);
  assert.equal((await memory.memories.versions(written.id)).length, 2);
  assert.equal((await memory.artifacts.versions(lesson.id))[0]?.version, 2);
  assert.deepEqual([got.ErasedUser.status, got.ErasedUser.removed.events], ["not_found", 0]);
  assert.equal(
    await memory.vaults.reveal(`vault://${VaultMatch?.vault_id}/${VaultMatch?.id}`),
    secret,
  );
  await assert.rejects(memory.events.get(Captured.eventId), { status: 404, code: "not_found" });
  assert.equal((await memory.request<{ role: string }>("GET", "/v1/me")).role, "owner");
});

test("an organization is administered with typed methods", async () => {
  const operator = new World().memory.organization;
  const { apiKey, ...made } = await operator.create("Typed");
  const admin = new Engrain({ apiKey });
  const { members, teams, agents, apiKeys, namespaces, policies, audit, lifecycle, vaults } = admin;
  const first = async <T,>(listed: AsyncGenerator<T>) => (await all(listed)).at(0) as T;
  await operator.setPlan(made.id, made.plan);
  const { member } = await members.accept((await members.invite("a@b.org", "viewer")).invitation);
  const team = await teams.update((await teams.create("T", { namespace: "t" })).id, { name: "U" });
  const agent = await agents.update((await agents.create("bot")).id, { role: "analyst" });
  const key = await apiKeys.create("k", "developer", { expiresAt: new Date(2999, 0) });
  const rule = await policies.create({
    name: "No",
    effect: "deny",
    resource: "namespace:t",
    action: "read",
    conditions: { actorIds: [member.id] },
  });
  const terms = await lifecycle.createPolicy({ deleteAfterDays: 400 });
  const vault = await vaults.update((await vaults.create("v")).id, { description: "Ours" });
  const { reference } = await vaults.addItem(vault.id, "Door", "one", { tags: ["site"] });
  await namespaces.create("n", { sensitivity: "internal" });
  await admin.adaptation.set({ "confidence.evidence": 1.5 });
  await admin.adaptation.freeze();
  await vaults.rotateKey();
  const content = "It said q7Zr2LmX9vB4tK1wN8cY5dH3sJ6fG7aPeUiXm4Rt then.";
  await admin.capture({ type: "message", sessionId: "s", payload: { role: "user", content } });
  const review = await admin.secretReviews.reject((await first(admin.secretReviews.list())).id);

  const got = {
    Identity: await admin.organization.me(),
    Organization: await admin.organization.rename("Renamed"),
    Member: await members.update(member.id, { role: "analyst" }),
    Agent: await first(agents.list()),
    Team: await first(teams.list()),
    TeamWithMembers: await teams.addMember(team.id, agent.id, "team_agent"),
    IssuedKey: await apiKeys.rotate(key.id),
    ListedKey: await apiKeys.revoke(key.id),
    Namespace: await namespaces.update("n", { teamId: team.id }),
    Policy: await policies.update(rule.id, { priority: 9 }),
    AccessDecision: await policies.explain("namespace:t", "read", { memberId: member.id }),
    LifecyclePolicy: await lifecycle.updatePolicy(terms.id, { deleteAfterDays: null }),
    DecayDryRun: await lifecycle.dryRun({ allNamespaces: true, at: new Date(2999, 0) }),
    Vault: await vaults.get(vault.id),
    VaultItem: await vaults.updateItem(reference, { value: "two" }),
    KeyRotation: await vaults.rotation(),
    SecretReview: await admin.secretReviews.confirm(review.id),
    Tuning: await admin.adaptation.rollback(),
    Revision: await first(admin.adaptation.history()),
    JobRun: await admin.jobs.run("decay"),
    LearnRun: await admin.jobs.reindex(),
    PrefetchStatus: await admin.telemetry.prefetch(),
    AuditEntry: await first(audit.list({ action: "create_team" })),
    AuditVerification: await audit.verify(),
  };
  assert.equal((await all(vaults.versions(reference))).length, 2);
  assert.equal((await first(vaults.items(vault.id))).reference, reference);
  assert.deepEqual((await teams.removeMember(team.id, agent.id)).members, []);
  await vaults.deleteItem(reference);
  await Promise.all([vaults.delete(vault.id), lifecycle.deletePolicy(terms.id)]);
  await policies.delete(rule.id);
  await teams.delete(team.id);
  await agents.delete(agent.id);
  await members.remove(member.id);
  await audit.eraseFormerName(member.id);
  const former = await all(audit.formerNames());

  assertTypes({ ...got, FormerName: former[0] });
  assert.deepEqual(former.map(({ name }) => name).sort(), ["No", "U", "bot", "v"]);
  assert.deepEqual([got.AccessDecision.policyId, got.AuditEntry.resourceId], [rule.id, team.id]);
  assert.deepEqual([review.status, got.SecretReview.status], ["rejected", "confirmed"]);
  assert.ok(got.AuditVerification.intact && got.AuditVerification.entries > 20);
  assert.match((await all(audit.export("csv"))).join(""), /erase_former_name/);
  await admin.organization.erase(made.id);
  await assert.rejects(admin.organization.get(), { status: 401 });
});

test("behaviour is read, and what was learned is moved, with typed methods", async () => {
  const world = new World();
  const { behavior, fingerprints, mentalModels, processors } = world.memory;
  await world.teachPlaybook();
  await world.tell(FACT);
  const bugs = [1, 2, 3].map((id) => ({ id, title: `Cart fails ${id}`, components: "cart" }));
  const Submitted = await processors.submit("bug-import", bugs);
  await processors.run("bug-import");
  await world.memory.learn();
  const model = await mentalModels.save("What is the staging cluster called?");
  const fingerprint = await fingerprints.export("standard", { partBytes: 1000 });
  const copy = { namespace: `${world.name}-copy`, partBytes: 1000 };

  const got = {
    ToolUse: (await all(behavior.tools({ sort: "failures", allUsers: true })))[0],
    ToolSequence: (await all(behavior.sequences()))[0],
    Flow: (await all(behavior.flows()))[0],
    AgentScore: (await all(behavior.agents()))[0],
    Submitted,
    Processor: (await all(processors.list()))[0],
    Pattern: (await all(processors.patterns("bug-import")))[0],
    MentalModel: await mentalModels.refresh(model.id),
    TransferReport: await fingerprints.transfer(fingerprint, copy),
  };

  assertTypes(got);
  assert.deepEqual([got.ToolUse?.name, got.ToolUse?.failures], ["push_image", 3]);
  assert.deepEqual(await all(behavior.anomalies()), []);
  assert.match(`${got.MentalModel.answer}`, /heron/);
  const artifacts = fingerprint.records.filter(
    (it) => (it as { type: string }).type === "artifact",
  );
  assert.ok(artifacts.length > 1);
  assert.equal(got.TransferReport.records.artifact?.added, artifacts.length);
  assert.equal((await all(fingerprints.transfers({ namespace: copy.namespace }))).length, 1);
});

test("the package exports these values and no others", async () => {
  const names = Object.keys(createRequire(import.meta.url)("engrain")).sort();
  const errors = ["APIError", "ConfigurationError", "Engrain", "EngrainError", "NoResponseError"];
  const functions = ["engrainMiddleware", "flush", "renewing", "withSession", "wrap"];
  assert.deepEqual(names, [...errors, ...functions]);
});

test("a route with no method of its own is reached, and paged, through request", async () => {
  const { memory, name: namespace } = new World();
  await memory.captureBatch(Array.from({ length: 101 }, (_, n) => note(`note ${n}`)));

  for (const path of ["/adaptation", "/jobs", "/prefetch", "/behavior/tools"] as const) {
    assert.equal(typeof (await memory.request("GET", path)), "object");
  }
  const run = await memory.request<{ status: string }>("POST", "/jobs/decay", { body: {} });
  assert.equal(run.status, "completed");
  const listed = (limit?: number) =>
    all(memory.requestAll("/v1/events", "events", { namespace, limit }));
  assert.deepEqual([(await listed()).length, (await listed(3)).length], [101, 3]);
  await assert.rejects(
    all(memory.requestAll("/events", "event", { namespace })),
    /lists no "event"/,
  );
});

test("memories are pinned, filtered and kept from expiring", async () => {
  const { memory } = new World();
  const labels = { tags: ["home", "pets"], metadata: { floor: 2 }, userId: "ada" };
  const expiresAt = new Date(Date.now() + 3_600_000);
  const cat = await memory.memories.write("The cat sleeps upstairs", { ...labels, expiresAt });
  await memory.memories.write("The cat eats at six", { userId: "ada" });

  const kept = await memory.memories.update(cat.id, { pinned: true, expiresAt: null });

  assert.deepEqual([new Date(`${cat.expiresAt}`), kept.expiresAt], [expiresAt, null]);
  assert.deepEqual(await all(memory.memories.list(labels)), [kept]);
  assert.equal((await memory.recall("cat", labels)).results.length, 1);
  const Profile = await memory.memories.profile({ userId: "ada" });
  const [User] = await all(memory.users.list({ search: "AD" }));
  assertTypes({ Profile, User });
  assert.deepEqual([Profile.memories, User?.userId], [[kept], "ada"]);
});

test("a document is added, replaced and deleted", async () => {
  const { documents } = new World().memory;
  const { id } = await documents.add("Leave", "Ask a week ahead.", { tags: ["hr"] });

  await documents.replace(id, "Ask a day ahead.");

  const StoredDocument = await documents.get(id);
  const [DocumentSummary] = await all(documents.list({ tags: ["hr"] }));
  assertTypes({ StoredDocument, DocumentSummary });
  assert.deepEqual([StoredDocument.content, DocumentSummary?.version], ["Ask a day ahead.", 2]);
  await documents.delete(id);
  assert.deepEqual(await all(documents.list()), []);
});

test("a control group is started and stopped", async () => {
  const { controlGroup } = new World().memory;
  assert.equal((await controlGroup.set(0.1)).share, 0.1);
  await controlGroup.set(0);

  const ControlGroupReport = await controlGroup.get();
  assertTypes({ ControlGroupReport });
  assert.deepEqual([ControlGroupReport.share, ControlGroupReport.steps.verdict], [0, "too_little"]);
});

test("a webhook is made, read and deleted", async () => {
  const { webhooks } = new World().memory;
  const made = await webhooks.create("https://hooks.invalid/", { events: ["review.created"] });
  assert.match(made.secret, /^whsec_/);

  const Webhook = await webhooks.get(made.id);
  assertTypes({ Webhook });
  assert.deepEqual(await all(webhooks.list()), [Webhook]);
  await webhooks.delete(made.id);
  await assert.rejects(webhooks.test(made.id), { code: "not_found" });
});

test("memories are listed, forgotten and deleted", async () => {
  const { memories } = new World().memory;
  const tea = await memories.write("I drink green tea");
  const jazz = await memories.write("I listen to jazz");
  await memories.write("I live in Porto");

  assert.deepEqual((await memories.forget("green tea")).forgotten, [tea.id]);
  await memories.delete(jazz.id);

  const left = await all(memories.list({ kind: "fact" }));
  assert.deepEqual(
    left.map((it) => it.content),
    ["I live in Porto"],
  );
});

test("a user's or session's id goes in the query, where any text is safe", async () => {
  const { name } = new World();
  const paths = new Set<string>();
  const memory = new Engrain({
    namespace: name,
    fetch: (url, request) => {
      paths.add(new URL(String(url)).pathname);
      return fetch(url, request);
    },
  });
  const [odd, near] = ["../a b/%2F?#ü+", "../a b/"];
  // Two users would make it `multi`, where neither lists what has no user.
  const body = { name, audience: "single" };
  await memory.request("POST", "/organizations/current/namespaces", { body });
  await memory.memories.write("Look at the logs", { kind: "note", sessionId: odd });
  await memory.captureBatch(
    [odd, near].flatMap((id) => [
      { ...note(id), userId: id },
      { ...note(id), sessionId: id },
    ]),
  );
  paths.clear();

  assert.equal((await memory.memories.endSession(odd)).notesCleared, 1);
  await memory.erase.user(odd);
  await memory.erase.session(odd);

  assert.deepEqual([...paths], ["/v1/sessions/-/end", "/v1/users/-", "/v1/sessions/-"]);
  const left = async (userId: string) =>
    (await all(memory.events.list({ userId }))).map((event) => event.payload.content);
  assert.deepEqual([await left(odd), await left(near)], [[near], [near, near]]);
  await assert.rejects(memory.erase.user(""), { code: "validation_error" });
  await assert.rejects(memory.events.get(".."), { code: "not_found" });
});

test("a client's user applies to each call, and a misspelt scope is refused", async () => {
  const world = new World();
  const ada = new Engrain({ namespace: world.name, userId: "ada" });
  await ada.memories.write(FACT);

  const found = async (client: Engrain, scope = {}) =>
    (await client.recall("staging cluster", scope)).results.length;
  assert.deepEqual([await found(ada), await found(ada, { userId: "bob" })], [1, 0]);
  assert.deepEqual(
    [await found(world.memory), await found(world.memory, { allUsers: true })],
    [0, 1],
  );
  await assert.rejects(found(ada, { usrId: "bob" }), /usrId/);
});

test("a long batch keeps its order, and a bad event spoils no other", async () => {
  const { memory } = new World();
  const numbers = Array.from({ length: 130 }, (_, number) => number);
  const bad = [note(1n), note("x".repeat(5_000_000)), { ...note(0), sessionId: "" }];

  const { results } = await memory.captureBatch([...bad, ...numbers.map(note)]);

  const expected = [...bad.map(() => "error"), ...numbers.map(() => "ingested")];
  assert.deepEqual(
    results.map((result) => result.status),
    expected,
  );
  const listed = async (limit?: number) =>
    (await all(memory.events.list({ limit }))).map((event) => event.payload.content);
  assert.deepEqual([await listed(), await listed(101)], [numbers, numbers.slice(0, 101)]);
});

test("an event whose answer was lost is not doubled, by a retry or from `unsent`", async () => {
  const { name, memory } = new World();
  let losses = 1;
  const lossy = (maxRetries: number) =>
    new Engrain({
      namespace: name,
      maxRetries,
      fetch: async (url, request) => {
        const answer = await fetch(url, request);
        if (losses-- > 0) throw new TypeError("fetch failed");
        return answer;
      },
    });

  assert.equal((await lossy(1).capture(note("one"))).status, "duplicate");
  losses = 1;
  const error = await lossy(0)
    .captureBatch([note("two")])
    .catch((thrown: unknown) => thrown);
  assert.ok(error instanceof NoResponseError && error instanceof EngrainError);
  await memory.captureBatch(error.unsent ?? []);

  assert.deepEqual(
    (await all(memory.events.list())).map((it) => it.payload.content),
    ["one", "two"],
  );
});

test("a gateway's own answers are errors, and only what is safe is sent again", async (context) => {
  let [status, headers, requests] = [0, {}, 0];
  const baseUrl = await serving(context, (_, response) => {
    requests++;
    response.writeHead(status, headers).end(status === 502 ? "<html>" : '{"message": "Slow down"}');
  });
  const memory = new Engrain({ baseUrl, maxRetries: 1 });
  async function attempts(call: () => Promise<unknown>, error: object): Promise<number> {
    requests = 0;
    await assert.rejects(call, { name: "APIError", status, ...error });
    return requests;
  }
  const [read, erase] = [() => memory.recall("q"), () => memory.erase.event("e")];

  status = 502;
  assert.equal(await attempts(read, { code: "unavailable" }), 2);
  assert.equal(await attempts(erase, { code: "unavailable" }), 1);
  status = 429;
  assert.equal(await attempts(erase, { code: "rate_limited", message: /Slow down/ }), 2);
  headers = { "Retry-After": "3600" };
  assert.equal(await attempts(read, { retryAfterMs: 3_600_000 }), 1);
  [status, headers] = [307, { Location: baseUrl }];
  assert.equal(await attempts(read, { code: "unexpected_response" }), 1);
});

test("a server that hangs is given up on", async (context) => {
  const memory = new Engrain({
    baseUrl: await serving(context, () => {}),
    timeoutMs: 20,
    maxRetries: 0,
  });

  await assert.rejects(memory.health(), { name: "NoResponseError", message: /timeoutMs/ });
});
