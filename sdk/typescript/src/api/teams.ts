import { segment } from "../transport.js";
import { Group } from "./group.js";
import { ORGANIZATION, type TeamRole } from "./organization.js";

const TEAMS = `${ORGANIZATION}/teams`;

export interface Team {
  id: string;
  name: string;
  /** Where its keys are at home. */
  namespace: string | null;
  createdAt: string;
}

export interface TeamWithMembers extends Team {
  members: { id: string; role: TeamRole }[];
}

export class Teams extends Group {
  /** Also creates its namespace, if that is new. */
  create(name: string, options: { namespace?: string } = {}): Promise<Team> {
    return this.postOnce(TEAMS, { name, ...options });
  }

  list(): AsyncGenerator<Team> {
    return this.transport.list(TEAMS, "teams", {});
  }

  async get(id: string): Promise<TeamWithMembers> {
    return this.read(`${TEAMS}/${segment(id)}`);
  }

  async update(id: string, change: { name?: string; namespace?: string | null }): Promise<Team> {
    return this.patch(`${TEAMS}/${segment(id)}`, change);
  }

  /** Its keys stop working at once. */
  async delete(id: string): Promise<void> {
    return this.drop(`${TEAMS}/${segment(id)}`);
  }

  /** Adds a member or an agent, or changes their role in the team. */
  async addMember(id: string, memberId: string, role: TeamRole): Promise<TeamWithMembers> {
    return this.post(`${TEAMS}/${segment(id)}/members`, { id: memberId, role });
  }

  async removeMember(id: string, memberId: string): Promise<TeamWithMembers> {
    return this.transport.send("DELETE", `${TEAMS}/${segment(id)}/members/${segment(memberId)}`);
  }
}
