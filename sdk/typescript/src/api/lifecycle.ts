import { segment } from "../transport.js";
import { Group } from "./group.js";
import { ORGANIZATION } from "./organization.js";

const POLICIES = `${ORGANIZATION}/lifecycle-policies`;

type State = "active" | "warm" | "cold" | "archived";

export interface LifecycleTerms {
  activeDays: number;
  archiveAfterDays: number;
  /** Null is never. */
  deleteAfterDays: number | null;
  expireEventsAfterDays: number | null;
  frozen: boolean;
}

/** With no `namespace` it is the organization's. */
export interface LifecyclePolicy extends LifecycleTerms {
  id: string;
  name: string | null;
  namespace: string | null;
  createdAt: string;
}

export interface DryRunOptions {
  namespace?: string;
  allNamespaces?: boolean;
  at?: Date | string;
  /** In place of the policy that is in force. */
  policy?: Partial<LifecycleTerms>;
}

export interface DecayDryRun {
  /** By new state, with `expiredEvents`. */
  counts: Record<string, number>;
  /** The first hundred. */
  moves: {
    id: string;
    kind: string;
    title: string;
    from: State;
    to: State | "deleted";
    score: number;
    lastUsedAt: string;
  }[];
  complete: boolean;
  namespaces: string[];
}

type Change = Partial<LifecycleTerms> & { name?: string };

/** What nobody uses fades. `jobs.run("decay")` applies the policies now. */
export class Lifecycle extends Group {
  createPolicy(terms: Change & { namespace?: string } = {}): Promise<LifecyclePolicy> {
    return this.postOnce(POLICIES, terms);
  }

  policies(): AsyncGenerator<LifecyclePolicy> {
    return this.transport.list(POLICIES, "policies", {});
  }

  async updatePolicy(id: string, change: Change): Promise<LifecyclePolicy> {
    return this.patch(`${POLICIES}/${segment(id)}`, change);
  }

  async deletePolicy(id: string): Promise<void> {
    return this.drop(`${POLICIES}/${segment(id)}`);
  }

  /** What would move. Nothing does. */
  dryRun(options: DryRunOptions = {}): Promise<DecayDryRun> {
    const namespace =
      options.namespace ?? (options.allNamespaces ? undefined : this.scope.namespace);
    return this.post("/lifecycle/dry-run", { ...options, namespace });
  }
}
