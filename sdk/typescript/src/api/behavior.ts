import type { Scope } from "../scope.js";
import type { Fingerprint } from "./fingerprints.js";
import { Group, type Limit } from "./group.js";

/** Which sessions a report covers. `allUsers` needs a manager. */
export interface BehaviorPeriod extends Scope {
  since?: Date | string;
  until?: Date | string;
  allUsers?: boolean;
  onlyUser?: boolean;
}

interface Rated {
  successRate: number;
  /** The rate's 95% interval. */
  interval: { low: number; high: number };
}

export interface ToolUse extends Rated {
  name: string;
  calls: number;
  failures: number;
  sessions: number;
}

export interface ToolSequence extends Rated {
  actions: string[];
  tasks: number;
}

/** A choice that decision events state, or a branch between the actions after one. */
export interface DecisionPoint {
  type: "stated" | "branch";
  after: string | null;
  options: string[];
  tasks: number;
  choices: (Rated & { name: string; tasks: number })[];
}

/** How tasks of one kind go. A kind is named by the changes that it makes. */
export interface Flow extends Rated {
  kind: string[];
  tasks: number;
  medianCalls: number;
  medianSeconds: number;
  /** Null is the task's start or end. */
  transitions: { from: string | null; to: string | null; count: number }[];
}

export interface Approach extends ToolSequence {
  kind: string[];
  comparison: "better" | "worse" | "unclear";
}

export interface Anomaly {
  type: "loop" | "error_burst" | "success_drop";
  description: string;
  at: string;
  actions: string[];
  count: number;
  agentId: string | null;
  userId: string | null;
  sessionId: string | null;
  eventIds: string[];
}

export interface AgentScore extends Rated {
  agentId: string | null;
  best: boolean;
  tasks: number;
  reportedTasks: number;
  /** That of all agents, on this one's mix of tasks. */
  expectedSuccessRate: number;
  calls: number;
  callSuccessRate: number | null;
  medianCalls: number;
  medianSeconds: number;
  anomalies: number;
}

/** How agents behave, in the sessions that have been compiled. */
export class Behavior extends Group {
  /** The most called first, or those that failed most. */
  tools(
    period: BehaviorPeriod & Limit & { sort?: "calls" | "failures" } = {},
  ): AsyncGenerator<ToolUse> {
    return this.report("tools", period);
  }

  /** Runs of two to four actions, the commonest first. */
  sequences(period: BehaviorPeriod & Limit = {}): AsyncGenerator<ToolSequence> {
    return this.report("sequences", period);
  }

  decisions(period: BehaviorPeriod & Limit = {}): AsyncGenerator<DecisionPoint> {
    return this.report("decisions", period);
  }

  flows(period: BehaviorPeriod & Limit = {}): AsyncGenerator<Flow> {
    return this.report("flows", period);
  }

  /** For each kind of task, the ways of doing it, the surest first. */
  approaches(period: BehaviorPeriod & Limit = {}): AsyncGenerator<Approach> {
    return this.report("approaches", period);
  }

  anomalies(period: BehaviorPeriod & Limit = {}): AsyncGenerator<Anomaly> {
    return this.report("anomalies", period);
  }

  /** Agents side by side, best first. */
  agents(period: BehaviorPeriod & Limit = {}): AsyncGenerator<AgentScore> {
    return this.report("agents", period);
  }

  /** What the best agent's own sessions teach, or `agentId`'s, for `fingerprints.transfer`. */
  async template(period: BehaviorPeriod = {}): Promise<Fingerprint> {
    const query = this.scope.forSearch(period);
    return (await this.read<{ fingerprint: Fingerprint }>("/behavior/template", query)).fingerprint;
  }

  private report<T>(name: string, period: BehaviorPeriod & Limit): AsyncGenerator<T> {
    return this.transport.list(`/behavior/${name}`, name, this.scope.forSearch(period));
  }
}
