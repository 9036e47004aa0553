import { userFromEnvironment } from "./config.js";
import { field, given } from "./values.js";

export interface Names {
  namespace?: string;
  /** Given as `null` or `undefined`, it is somebody whose id is not known, and not everyone. */
  userId?: string | null;
  agentId?: string;
  sessionId?: string;
}

/** Whose memory a call is about. */
export interface Scope extends Names {
  /** With no user, the call acts for its session alone. */
  private?: boolean;
}

export const SCOPE_FIELDS = ["namespace", "userId", "agentId", "sessionId"];

/** Puts a client's scope under a call's own. The server refuses a misspelt field by name. */
export class DefaultScope {
  readonly namespace?: string;
  readonly #userId?: string | null;
  readonly #agentId?: string;
  readonly #private?: boolean;
  /** Then the user is the environment's, which never stands in for one who is unknown. */
  readonly #userWasLeftOut: boolean;

  constructor(options: Scope) {
    this.namespace = options.namespace;
    this.#userWasLeftOut = !namesUser(options);
    this.#userId = this.#userWasLeftOut ? userFromEnvironment() : options.userId;
    this.#agentId = options.agentId;
    this.#private = options.private;
  }

  /** The agent is left out: in a list it would hide what other agents captured. */
  forRead<T extends object>(fields: T): T & Scope {
    const userId = this.#userWasLeftOut && namesUser(fields) ? undefined : this.#userId;
    const scope: T & Scope = given({ namespace: this.namespace, userId, ...given(fields) });
    const isPrivate = this.#private ?? (namesUser(fields) || !this.#userWasLeftOut);
    const hasSession = scope.sessionId ?? field(scope, "session_id");
    return isPrivate && hasSession && !scope.userId ? { private: true, ...scope } : scope;
  }

  /** With `allUsers`, the client's own user is left out. */
  forSearch<T extends Scope & { allUsers?: boolean }>(fields: T): T & Scope {
    const scope = this.forRead(fields);
    return fields.allUsers ? { ...scope, userId: fields.userId } : scope;
  }

  forWrite<T extends object>(fields: T): T & Scope {
    return given({ agentId: this.#agentId, ...this.forRead(fields) });
  }
}

/** The server also takes the field in snake case. */
function namesUser(fields: object): boolean {
  return "userId" in fields || "user_id" in fields;
}
