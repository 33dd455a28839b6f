import type * as z from 'zod';
import { operationError } from '../core/errors.ts';
import type { ForgeAddress } from '../core/forge/remote.ts';
import type { Connection } from './connection.ts';
import { complaintIn, type Fields, type Reply, type Route } from './exchange.ts';
import { checkAddress, settingOf, tokenNeeds, type Server } from './server.ts';

export const REPO = '/repos/{owner}/{repo}';

type Path = `/${string}`;

/** Each is the most that the forge gives unless it is set up otherwise. */
const PAGE_SIZE = { github: { per_page: 100 }, gitea: { limit: 50 } };
const MOST_PAGES = 200;

/** Checked requests about one repository. */
export class RepositoryApi {
  readonly server: Server;
  /** For messages. */
  readonly name: string;

  constructor(
    private readonly connection: Connection,
    private readonly address: ForgeAddress,
  ) {
    this.server = connection.server;
    this.name = `${address.owner}/${address.name} on ${this.server.host}`;
  }

  send(route: Route, fields: Fields = {}): Promise<Reply> {
    const { owner, name: repo } = this.address;
    return this.connection.send(route, route.includes(REPO) ? { owner, repo, ...fields } : fields);
  }

  async get<Value>(schema: z.ZodType<Value>, path: Path, fields: Fields = {}): Promise<Value> {
    return this.read(schema, await this.send(`GET ${path}`, fields));
  }

  /** Null if the forge answers with one of the statuses in `absent`. */
  async find<Value>(schema: z.ZodType<Value>, path: Path, fields: Fields = {}, absent = [404]): Promise<Value | null> {
    const reply = await this.send(`GET ${path}`, fields);
    return absent.includes(reply.status) ? null : this.read(schema, reply);
  }

  /** Every page, unless fewer are enough. */
  async list<Item>(
    schema: z.ZodType<Item[]>,
    path: Path,
    fields: Fields = {},
    isEnough?: (items: Item[]) => boolean,
  ): Promise<Item[]> {
    return (await this.findList(schema, path, fields, [], isEnough)) ?? [];
  }

  /** As `list`, but null if the forge answers with one of the statuses in `absent`. */
  async findList<Item>(
    schema: z.ZodType<Item[]>,
    path: Path,
    fields: Fields,
    absent: number[],
    isEnough?: (items: Item[]) => boolean,
  ): Promise<Item[] | null> {
    const items: Item[] = [];
    // By number, since the links in a reply name the forge's public address, which may not be api_url.
    for (let page = 1; page <= MOST_PAGES; page += 1) {
      const reply = await this.send(`GET ${path}`, { ...fields, ...PAGE_SIZE[this.server.type], page });
      if (absent.includes(reply.status)) return null;
      const more = this.read(schema, reply);
      items.push(...more);
      if (isEnough?.(items) || !this.#goesOn(reply, more.length, items.length)) return items;
    }
    throw operationError(
      `${this.name} has a list of over ${MOST_PAGES} pages, which is too long. ${checkAddress(this.server)}`,
    );
  }

  #goesOn({ headers }: Reply, onPage: number, inAll: number): boolean {
    if (headers.link?.includes('rel="next"')) return true;
    // A full page from the cache has its old links, though a page may have been added after it.
    if (this.server.type === 'github') return onPage === PAGE_SIZE.github.per_page;
    // Some of Gitea's lists have no links.
    return onPage > 0 && inAll < Number(headers['x-total-count']);
  }

  read<Value>(schema: z.ZodType<Value>, reply: Reply): Value {
    if (reply.status >= 300) throw this.refusal(reply);
    const { data, error } = schema.safeParse(reply.data);
    if (!error) return data;
    const [issue] = error.issues;
    throw operationError(
      `${this.server.host} gave a reply that Muster cannot read (${issue?.path.join('.') || 'its body'}: ${issue?.message}). ` +
        `Check ${settingOf(this.server, 'type')}, and api_url beside it.`,
    );
  }

  refusal(reply: Reply): Error {
    const { server, name } = this;
    const said = complaintIn(reply) || 'no reason given';
    if (reply.status === 404) {
      return this.lackOfAccess(
        `${name} does not exist, or the token may not see it. Check the remote's URL, and that the token's account has access.`,
      );
    }
    if (reply.status === 403) {
      return this.lackOfAccess(
        `The token is not allowed to do this in ${name} (${said}). Its account needs write access.`,
      );
    }
    return operationError(`${server.host} refused a request about ${name} with ${reply.status} (${said}).`);
  }

  lackOfAccess(message: string): Error {
    this.connection.doubtToken();
    return operationError(`${message} ${tokenNeeds(this.server)}.`);
  }
}
