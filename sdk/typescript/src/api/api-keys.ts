import { segment } from "../transport.js";
import { Group } from "./group.js";
import type { Role } from "./organization.js";

/** Whose tokens stand in for a key's secret. */
export interface TokenIdentity {
  issuer: string;
  /** A token's `sub`. With "*" it is any other, held to the user that `userClaim` names. */
  subject: string;
  userClaim?: string | null;
  claims?: Record<string, string>;
}

export interface ApiKey {
  id: string;
  name: string;
  role: Role;
  /** The secret's last characters. */
  hint: string;
  memberId: string | null;
  agentId: string | null;
  teamId: string | null;
  userId: string | null;
  namespace: string | null;
  identity: TokenIdentity | null;
  operator: boolean;
  createdBy: string | null;
  createdAt: string;
  expiresAt: string | null;
  revokedAt: string | null;
}

/** With the secret, which the server shows only this once. */
export interface IssuedKey extends ApiKey {
  key: string;
}

export interface ListedKey extends ApiKey {
  /** The name of its member or agent. */
  holder: string | null;
  actsAs: Role;
  endedBecause: string | null;
}

/** `userId` and `namespace` hold the key to them. The client's own are not used. */
export interface KeyOptions {
  userId?: string;
  namespace?: string;
  agentId?: string;
  teamId?: string;
  expiresAt?: Date | string;
}

/** No key can do more than the one that made it. */
export class ApiKeys extends Group {
  create(name: string, role: Role, options: KeyOptions = {}): Promise<IssuedKey> {
    return this.postOnce("/api-keys", { name, role, ...options });
  }

  /** Makes a key with no secret, which callers use by sending their issuer's tokens. */
  trust(
    name: string,
    role: Role,
    identity: TokenIdentity,
    options: KeyOptions = {},
  ): Promise<ApiKey> {
    return this.postOnce("/api-keys", { name, role, identity, ...options });
  }

  /** One's own keys, or as an admin, all up to one's role. */
  list(): AsyncGenerator<ListedKey> {
    return this.transport.list("/api-keys", "apiKeys", {});
  }

  /** The old secret stops working at once. */
  async rotate(id: string): Promise<IssuedKey> {
    return this.postOnce(`/api-keys/${segment(id)}/rotate`);
  }

  async revoke(id: string): Promise<ListedKey> {
    return this.transport.send("DELETE", `/api-keys/${segment(id)}`);
  }
}
