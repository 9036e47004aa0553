import { segment } from "../transport.js";
import { Group } from "./group.js";
import { ORGANIZATION } from "./organization.js";

const NAMESPACES = `${ORGANIZATION}/namespaces`;

export interface NamespaceProtection {
  sensitivity: "public" | "internal" | "confidential" | "restricted";
  /** Unless you declare it, a second user makes it "multi". */
  audience: "single" | "multi";
  teamId: string | null;
  readableFrom: string[];
  keepContactDetails: boolean;
}

export interface Namespace extends NamespaceProtection {
  id: string;
  name: string;
  audienceDeclared: boolean;
  teamDeleted: boolean;
  createdAt: string;
}

/** Separate memories within an organization. Each method takes a name or an id. */
export class Namespaces extends Group {
  create(name: string, protection: Partial<NamespaceProtection> = {}): Promise<Namespace> {
    return this.postOnce(NAMESPACES, { name, ...protection });
  }

  list(): AsyncGenerator<Namespace> {
    return this.transport.list(NAMESPACES, "namespaces", {});
  }

  async get(name: string): Promise<Namespace> {
    return this.read(`${NAMESPACES}/${segment(name)}`);
  }

  async update(name: string, change: Partial<NamespaceProtection>): Promise<Namespace> {
    return this.patch(`${NAMESPACES}/${segment(name)}`, change);
  }
}
