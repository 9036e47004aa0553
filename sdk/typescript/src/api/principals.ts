import { segment } from "../transport.js";
import { Group } from "./group.js";
import { ORGANIZATION, type Role, type TeamRole } from "./organization.js";

const MEMBERS = `${ORGANIZATION}/members`;
const AGENTS = `${ORGANIZATION}/agents`;

/** An identity whose events carry its id. */
export interface Agent {
  id: string;
  name: string;
  role: Role;
  teams: Record<string, TeamRole>;
  createdAt: string;
}

export interface Member extends Agent {
  email: string | null;
  status: "invited" | "active";
}

type Change = { name?: string; role?: Role };

/** The organization's people. */
export class Members extends Group {
  /** Only this answer holds the `invitation`, for you to pass on. It lasts seven days. */
  invite(
    email: string,
    role: Role,
    options: { name?: string } = {},
  ): Promise<Member & { invitation: string }> {
    return this.postOnce(MEMBERS, { email, role, ...options });
  }

  /** Exchanges an invitation for a key. This needs no key. */
  accept(invitation: string): Promise<{ organizationId: string; member: Member; apiKey: string }> {
    return this.postOnce("/invitations/accept", { invitation });
  }

  list(): AsyncGenerator<Member> {
    return this.transport.list(MEMBERS, "members", {});
  }

  async update(id: string, change: Change): Promise<Member> {
    return this.patch(`${MEMBERS}/${segment(id)}`, change);
  }

  /** Their keys stop working at once. */
  async remove(id: string): Promise<void> {
    return this.drop(`${MEMBERS}/${segment(id)}`);
  }

  /** Makes this member an owner, and the caller an admin. */
  transferOwnership(memberId: string): Promise<Member> {
    return this.postOnce(`${ORGANIZATION}/transfer`, { memberId });
  }
}

/** Registered agents. `apiKeys.create` with an `agentId` gives one a key. */
export class Agents extends Group {
  create(name: string, options: { role?: Role; teamId?: string } = {}): Promise<Agent> {
    return this.postOnce(AGENTS, { name, ...options });
  }

  list(): AsyncGenerator<Agent> {
    return this.transport.list(AGENTS, "agents", {});
  }

  async update(id: string, change: Change): Promise<Agent> {
    return this.patch(`${AGENTS}/${segment(id)}`, change);
  }

  /** Its keys stop working at once, and its events stay. */
  async delete(id: string): Promise<void> {
    return this.drop(`${AGENTS}/${segment(id)}`);
  }
}
