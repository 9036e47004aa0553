import { segment } from "../transport.js";
import type { Erased } from "./erasure.js";
import { Group } from "./group.js";

export const ORGANIZATION = "/organizations/current";

export type Role = "viewer" | "analyst" | "developer" | "manager" | "admin" | "owner";
export type TeamRole = "team_lead" | "team_member" | "team_viewer" | "team_agent";

/** Who a key belongs to, and what it may do. */
export interface Identity {
  organizationId: string;
  role: Role;
  permissions: string[];
  actorId: string;
  actorType: string;
  keyId: string;
  teams: Record<string, TeamRole>;
  userId: string | null;
  namespace: string | null;
}

export interface Organization {
  id: string;
  name: string;
  plan: string;
  features: string[];
  createdAt: string;
}

/** The key's own organization, and for the operator, others. */
export class Organizations extends Group {
  me(): Promise<Identity> {
    return this.read("/me");
  }

  get(): Promise<Organization> {
    return this.read(ORGANIZATION);
  }

  rename(name: string): Promise<Organization> {
    return this.patch(ORGANIZATION, { name });
  }

  /** Erases the key's organization and all that it holds. Its id is the confirmation. */
  async erase(id: string): Promise<Erased> {
    return this.transport.send("DELETE", `/organizations/${segment(id)}`);
  }

  /** For the operator. Only this answer holds its owner's first key. */
  create(
    name: string,
    options: { plan?: string } = {},
  ): Promise<Organization & { apiKey: string }> {
    return this.postOnce("/organizations", { name, ...options });
  }

  /** For the operator. */
  async setPlan(id: string, plan: string): Promise<Organization> {
    return this.post(`/organizations/${segment(id)}/plan`, { plan });
  }
}
