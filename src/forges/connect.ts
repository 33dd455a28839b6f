import type { Machine } from '../host/machine.ts';
import type { Forge, Forges } from '../ports/forge.ts';
import { Connection } from './connection.ts';
import { Gitea } from './gitea/gitea.ts';
import { GitHub } from './github/github.ts';
import { RepositoryApi } from './repository-api.ts';
import { Repository } from './repository.ts';
import type { Server, TimeLimits } from './server.ts';

const DIALECTS = { github: GitHub, gitea: Gitea };

/** The repositories on one forge. Each is made once, since it remembers who may write to it. */
export function connect(machine: Machine, server: Server, limits: TimeLimits): Forges {
  const connection = new Connection(machine, server, limits);
  const repositories = new Map<string, Forge>();
  return (address) => {
    const key = `${address.owner}/${address.name}`.toLowerCase();
    let repository = repositories.get(key);
    if (!repository) {
      const api = new RepositoryApi(connection, address);
      repository = new Repository(api, new DIALECTS[server.type](api));
      repositories.set(key, repository);
    }
    return repository;
  };
}
