import type { Scope } from "../scope.js";
import { segment } from "../transport.js";
import { Group, type Limit } from "./group.js";

/** An item that a search found. These names are in snake_case, as the Hippocortex API has them. */
export interface VaultMatch {
  id: string;
  vault_id: string;
  vault_name: string;
  title: string;
  item_type: string;
  service_name?: string | null;
  description?: string | null;
  tags: string[];
  sensitivity: string;
  relevance: number;
}

export interface VaultFilters extends Scope {
  tags?: string[];
  itemType?: string;
  limit?: number;
}

export interface VaultSettings {
  name: string;
  description: string | null;
  /** A change replaces the whole list. */
  permissions: { subject: string; access: string; maxSensitivity?: string }[];
  archiveAfterDays: number | null;
}

/** One with a `namespace` holds what is detected there. */
export interface Vault extends VaultSettings {
  id: string;
  namespace: string | null;
  createdAt: string;
}

export interface VaultItemFields {
  title: string;
  itemType: string;
  serviceName: string | null;
  description: string | null;
  tags: string[];
  sensitivity: "low" | "medium" | "high" | "critical";
}

/** What describes a secret. `reference` stands for it in memory. */
export interface VaultItem extends VaultItemFields {
  id: string;
  vaultId: string;
  reference: string;
  status: string;
  version: number;
  confidence: number | null;
  userId: string | null;
  createdAt: string;
  lastUsedAt: string;
}

export interface KeyRotation {
  status: "never" | "running" | "completed";
  startedAt: string | null;
  reencrypted: number;
  damaged: number;
}

type ItemFilters = Limit & { status?: "active" | "archived"; userId?: string; allUsers?: boolean };
type ItemChange = Partial<VaultItemFields> & { value?: string; archived?: boolean };

/** Secrets, which events and packs hold only as references. An `item` is such a reference. */
export class Vaults extends Group {
  create(name: string, settings: Partial<Omit<VaultSettings, "name">> = {}): Promise<Vault> {
    return this.postOnce("/vaults", { name, ...settings });
  }

  list(filters: Limit = {}): AsyncGenerator<Vault> {
    return this.transport.list("/vaults", "vaults", filters);
  }

  async get(id: string): Promise<Vault> {
    return this.read(`/vaults/${segment(id)}`);
  }

  async update(id: string, change: Partial<VaultSettings>): Promise<Vault> {
    return this.patch(`/vaults/${segment(id)}`, change);
  }

  /** It must be empty. */
  async delete(id: string): Promise<void> {
    return this.drop(`/vaults/${segment(id)}`);
  }

  async addItem(
    vaultId: string,
    title: string,
    value: string,
    fields: Partial<Omit<VaultItemFields, "title">> = {},
  ): Promise<VaultItem> {
    return this.postOnce(`/vaults/${segment(vaultId)}/items`, { title, value, ...fields });
  }

  /** A user's findings need `userId` or `allUsers`. */
  items(vaultId: string, filters: ItemFilters = {}): AsyncGenerator<VaultItem> {
    const query = { ...this.scope.forSearch(filters), namespace: undefined };
    return this.transport.list(`/vaults/${segment(vaultId)}/items`, "items", query);
  }

  async getItem(item: string): Promise<VaultItem> {
    return this.read(itemPath(item));
  }

  /** A `value` adds a version, under the same reference. */
  async updateItem(item: string, change: ItemChange): Promise<VaultItem> {
    return this.patch(itemPath(item), change);
  }

  async deleteItem(item: string): Promise<void> {
    return this.drop(itemPath(item));
  }

  versions(
    item: string,
    filters: Limit = {},
  ): AsyncGenerator<{ version: number; createdAt: string }> {
    return this.transport.list(`${itemPath(item)}/versions`, "versions", filters);
  }

  /** Encrypts every value again under a new key. While "running", the server goes on. */
  rotateKey(): Promise<KeyRotation> {
    return this.post("/vault/rotation");
  }

  rotation(): Promise<KeyRotation> {
    return this.read("/vault/rotation");
  }

  /** Searches items by what describes them, best first. No value comes back. */
  async query(query: string, filters: VaultFilters = {}): Promise<VaultMatch[]> {
    const request = { body: { query, ...this.scope.forRead(filters) }, repeatable: true };
    const found = this.transport.send<{ matches: VaultMatch[] }>("POST", "/vault/query", request);
    return (await found).matches;
  }

  /** The value of a `vault://` reference or an item's id. This is rate-limited and audited. */
  async reveal(item: string, options: { version?: number } = {}): Promise<string> {
    const path = `/vault/query/${segment(item.slice(item.lastIndexOf("/") + 1))}/reveal`;
    const request = { body: options, repeatable: true };
    return (await this.transport.send<{ value: string }>("POST", path, request)).value;
  }
}

function itemPath(reference: string): string {
  const [vaultId, itemId] = reference.replace(/^vault:\/\//, "").split("/");
  if (!vaultId || !itemId) throw new TypeError("Give a reference: vault://<vaultId>/<itemId>.");
  return `/vaults/${segment(vaultId)}/items/${segment(itemId)}`;
}
