import { segment } from "../transport.js";
import { Group, type Limit } from "./group.js";
import { ORGANIZATION } from "./organization.js";

const AUDIT = `${ORGANIZATION}/audit`;
const FORMER_NAMES = `${ORGANIZATION}/former-names`;

export interface AuditEntry {
  id: string;
  organizationId: string;
  actorId: string;
  actorType: string;
  /** Its operation's id in the OpenAPI document. */
  action: string;
  resourceType: string;
  resourceId: string | null;
  metadata: Record<string, unknown>;
  timestamp: string;
}

export interface AuditFilters {
  actorId?: string;
  action?: string;
  resourceType?: string;
  resourceId?: string;
  withoutLookups?: boolean;
  since?: Date | string;
  until?: Date | string;
}

export interface AuditVerification {
  intact: boolean;
  seals: number;
  entries: number;
  findings: { seal: number; problem: string; entryId: string | null }[];
  /** The digest of the newest seal. Kept elsewhere, it shows a later rollback. */
  head: string | null;
}

/** What a removed member or a deleted record was called. `createdAt` is when it went. */
export interface FormerName {
  id: string;
  name: string;
  type: "member" | "agent" | "team" | "policy" | "vault";
  createdAt: string;
}

/** Who did what. */
export class Audit extends Group {
  /** Newest first. */
  list(filters: AuditFilters & Limit = {}): AsyncGenerator<AuditEntry> {
    return this.transport.list(AUDIT, "entries", filters);
  }

  /** Pieces of text that, joined, make the file. The oldest entries come first. */
  async *export(
    format: "jsonl" | "csv" = "jsonl",
    filters: AuditFilters = {},
  ): AsyncGenerator<string> {
    const query = () => ({ format, ...filters });
    for await (const page of this.transport.pages<{ content: string }>(`${AUDIT}/export`, query)) {
      yield page.content;
    }
  }

  /** Checks the whole log against its seals. */
  async verify(): Promise<AuditVerification> {
    type Page = AuditVerification & { pagination: { cursor: string | null } };
    const whole: AuditVerification = {
      intact: true,
      seals: 0,
      entries: 0,
      findings: [],
      head: null,
    };
    for (let cursor: string | null | undefined; cursor !== null; ) {
      const page: Page = await this.post(`${AUDIT}/verify`, { cursor });
      whole.intact &&= page.intact;
      whole.seals += page.seals;
      whole.entries += page.entries;
      whole.findings.push(...page.findings);
      [whole.head, cursor] = [page.head, page.pagination.cursor];
    }
    return whole;
  }

  formerNames(): AsyncGenerator<FormerName> {
    return this.transport.list(FORMER_NAMES, "formerNames", {});
  }

  /** Erases one of those names for good. The log keeps the id. */
  async eraseFormerName(id: string): Promise<void> {
    return this.drop(`${FORMER_NAMES}/${segment(id)}`);
  }
}
