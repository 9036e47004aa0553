import { segment } from "../transport.js";
import { Group } from "./group.js";
import { ORGANIZATION, type Role } from "./organization.js";

const POLICIES = `${ORGANIZATION}/policies`;

type Action = "read" | "write" | "reveal" | "manage";
type Condition = "roles" | "actorIds" | "teamIds" | "userIds" | "sensitivities" | "ipRanges";

export interface PolicyRule {
  name: string;
  effect: "allow" | "deny";
  /** `namespace:`, `agent:` or `vault:`, followed by a name, an id or `*`. */
  resource: string;
  action: Action | "*";
  conditions?: Partial<Record<Condition, string[] | null>>;
  priority?: number;
}

export interface Policy extends Required<PolicyRule> {
  id: string;
  createdAt: string;
  renamedIds: string[];
}

/** Who asks. By default it is the caller. */
export interface AccessQuestion {
  keyId?: string;
  memberId?: string;
  teamId?: string;
  role?: Role;
  userId?: string;
  ip?: string;
  itemId?: string;
}

export interface AccessDecision {
  allowed: boolean;
  decidedBy: "role" | "key" | "sensitivity" | "policy" | "grant" | "default";
  reason: string;
  policyId: string | null;
}

/** The highest priority that matches decides, and a deny wins a tie. */
export class Policies extends Group {
  create(rule: PolicyRule): Promise<Policy> {
    return this.postOnce(POLICIES, rule);
  }

  /** In the order in which they are tried. */
  list(): AsyncGenerator<Policy> {
    return this.transport.list(POLICIES, "policies", {});
  }

  async update(id: string, change: Partial<PolicyRule>): Promise<Policy> {
    return this.patch(`${POLICIES}/${segment(id)}`, change);
  }

  async delete(id: string): Promise<void> {
    return this.drop(`${POLICIES}/${segment(id)}`);
  }

  explain(resource: string, action: Action, who: AccessQuestion = {}): Promise<AccessDecision> {
    return this.post(`${POLICIES}/explain`, { resource, action, ...who });
  }
}
