import { randomUUID } from "node:crypto";
import type { Scope } from "../scope.js";
import { segment } from "../transport.js";
import { given } from "../values.js";
import { Group, type Limit } from "./group.js";

export interface Goal {
  id: string;
  text: string;
  type: "ml" | "data" | "web" | "infrastructure" | "testing" | "code" | "research" | "general";
  status: "open" | "completed" | "exhausted";
  threshold: number;
  lowerIsBetter: boolean;
  maxAttempts: number;
  attempts: number;
  bestScore?: number | null;
}

export interface GoalOptions
  extends Scope,
    Partial<Pick<Goal, "type" | "threshold" | "lowerIsBetter" | "maxAttempts">> {
  /** With the key of an earlier call, go on with that goal. */
  idempotencyKey?: string;
}

/** A rule drawn from a failed attempt. */
export interface Insight {
  id: string;
  content: string;
  confidence: number;
  evidenceCount: number;
}

/** What bears on the next attempt. */
export interface Briefing {
  goal: Goal;
  /** All of it, for a prompt. */
  text: string;
  insights: Insight[];
}

export interface AttemptResult {
  success?: boolean;
  error?: string | Error;
  score?: number;
  feedback?: string;
  idempotencyKey?: string;
}

export interface Attempt {
  number: number;
  success: boolean | null;
  error: string | null;
  score: number | null;
  feedback: string | null;
  action: Verdict["action"];
  reason: string;
  lesson: string | null;
  reportedAt: string;
}

/** What to do next, and why. */
export interface Verdict {
  action: "retry" | "pivot" | "complete";
  reason: string;
  attempt: number;
  insight?: Insight | null;
  goal: Goal;
}

/** For agents that iterate: a briefing, an attempt and a report, while the goal is "open". */
export class Goals extends Group {
  open(text: string, options: GoalOptions = {}): Promise<Goal> {
    const body = { text, idempotencyKey: randomUUID(), ...this.scope.forWrite(options) };
    return this.transport.send("POST", "/goals", { body, repeatable: true });
  }

  async get(id: string, scope: Scope = {}): Promise<Goal> {
    return this.transport.send("GET", `/goals/${segment(id)}`, {
      query: this.scope.forRead(scope),
    });
  }

  /** What is known that bears on the goal and its last error. */
  async briefing(id: string): Promise<Briefing> {
    const request = { body: {}, repeatable: true };
    return this.transport.send("POST", `/goals/${segment(id)}/briefing`, request);
  }

  /** An attempt counts once, however often the request is retried. */
  async report(id: string, { error, ...result }: AttemptResult): Promise<Verdict> {
    const fields = given({ ...result, error: error && String(error) });
    const request = { body: { idempotencyKey: randomUUID(), ...fields }, repeatable: true };
    return this.transport.send("POST", `/goals/${segment(id)}/attempts`, request);
  }

  /** Newest first. */
  list(filters: Scope & Limit & { status?: Goal["status"] } = {}): AsyncGenerator<Goal> {
    return this.transport.list("/goals", "goals", this.scope.forRead(filters));
  }

  /** Oldest first. */
  attempts(id: string): AsyncGenerator<Attempt> {
    return this.transport.list(`/goals/${segment(id)}/attempts`, "attempts", {});
  }

  async delete(id: string, scope: Scope = {}): Promise<void> {
    return this.drop(`/goals/${segment(id)}`, this.scope.forRead(scope));
  }
}
