import type { DefaultScope } from "../scope.js";
import type { Transport } from "../transport.js";

/** `limit` caps the total, over all pages. */
export interface Limit {
  limit?: number;
}

/** Related routes, such as those under /artifacts. */
export abstract class Group {
  constructor(
    protected readonly transport: Transport,
    protected readonly scope: DefaultScope,
  ) {}

  protected read<T>(path: string, query?: object): Promise<T> {
    return this.transport.send("GET", path, { query });
  }

  /** A POST that would make a second record if it were sent twice. */
  protected postOnce<T>(path: string, body: object = {}): Promise<T> {
    return this.transport.send("POST", path, { body });
  }

  protected post<T>(path: string, body: object = {}): Promise<T> {
    return this.transport.send("POST", path, { body, repeatable: true });
  }

  protected patch<T>(path: string, body: object): Promise<T> {
    return this.transport.send("PATCH", path, { body });
  }

  protected async drop(path: string, query?: object): Promise<void> {
    await this.transport.send("DELETE", path, { query });
  }
}
