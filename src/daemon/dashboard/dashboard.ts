import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import * as z from 'zod';
import { dashboardFiles } from '../../client/dashboard-files.ts';
import { Serial } from '../../core/serial.ts';
import { localHost } from '../../host/local-host.ts';
import type { Team } from '../../operations/team.ts';
import { writeDurably } from '../kept-copies.ts';

const savedAddress = z.object({ port: z.int().min(1).max(65_535), token: z.string().regex(/^[\w-]{43}$/) });
type Address = z.infer<typeof savedAddress>;

/** Whether the dashboard is served, and where. The address outlives a daemon that dies, so open pages recover. */
export class Dashboard {
  readonly #turns = new Serial();
  readonly #files: ReturnType<typeof dashboardFiles>;
  #address: Address | undefined;

  constructor(stateFolder: string) {
    this.#files = dashboardFiles(stateFolder);
  }

  open(team: Team): Promise<string> {
    return this.#turns.run(undefined, async () => {
      this.#address ??= await this.#serve(team, { port: 0, token: randomBytes(32).toString('base64url') });
      await localHost.writeFiles({ [this.#files.address]: JSON.stringify(this.#address) });
      return `http://127.0.0.1:${this.#address.port}/#token=${this.#address.token}`;
    });
  }

  /** Serves what the last daemon served. If another program has the port, pages may have shown it the token. */
  resume(team: Team): Promise<void> {
    return this.#turns.run(undefined, async () => {
      const saved = this.#saved();
      try {
        if (saved) this.#address ??= await this.#serve(team, saved);
      } catch (error) {
        team.log('The dashboard could not be served at its old address', error);
        this.forget();
      }
    });
  }

  /** Leaves the address for the next daemon, even if its file was deleted. */
  save(): void {
    if (this.#address) writeDurably(this.#files.address, Buffer.from(JSON.stringify(this.#address)));
  }

  forget(): void {
    for (const path of Object.values(this.#files)) rmSync(path, { force: true });
  }

  #saved(): Address | null {
    try {
      return savedAddress.parse(JSON.parse(readFileSync(this.#files.address, 'utf8')));
    } catch {
      return null;
    }
  }

  async #serve(team: Team, { port, token }: Address): Promise<Address> {
    // Loaded late, so that a daemon that is never asked pays nothing.
    const { serveDashboard } = await import('./server.ts');
    return { port: await serveDashboard(team, port, token), token };
  }
}
