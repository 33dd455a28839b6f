// GitHub on loopback, for one test. That test fails if a request or a reply is not as GitHub describes it.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createAdaptorServer } from '@hono/node-server';
import { Hono } from 'hono';
import { expect, onTestFinished } from 'vitest';
import { descriptionOf } from './github-stand-in.description.ts';
import { createRepository } from './github-stand-in.repository.ts';
import { ROUTES } from './github-stand-in.routes.ts';

let description;

const userIn = (context) => /^token secret-of-(\w+)$/.exec(context.req.header('authorization'))?.[1];

function pager(context) {
  const url = new URL(context.req.url);
  const [number, size] = [
    Number(url.searchParams.get('page') ?? 1),
    Math.min(url.searchParams.get('per_page') ?? 30, 100),
  ];
  url.searchParams.set('page', number + 1);
  return (items) => {
    if (items.length > number * size) context.header('link', `<${url.href}>; rel="next"`);
    return items.slice((number - 1) * size, number * size);
  };
}

/** GraphQL has a published schema of its own. Muster asks it one thing. */
async function answerQuery(context, repository) {
  const { validate } = await import('@octokit/graphql-schema');
  const { query, variables } = await context.req.json();
  expect(validate(query)).toEqual([]);
  expect(variables).toEqual({ owner: 'acme', name: 'shop', number: expect.any(Number) });
  const pullRequest = { isMergeQueueEnabled: !!repository.state.protection?.queue };
  return context.json(repository.state.queryAnswer ?? { data: { repository: { pullRequest } } });
}

export async function startGitHub({ isEnterprise = false } = {}) {
  description ??= descriptionOf(Object.keys(ROUTES));
  const repository = createRepository();
  const requests = [];
  const mismatches = [];
  const interceptions = [];
  const prefix = isEnterprise ? '/api/v3' : '';

  async function answer(route, context) {
    const { req } = context;
    const body = req.method === 'GET' ? undefined : await req.json();
    const user = userIn(context);
    const call = {
      repo: repository,
      user,
      isEnterprise,
      path: req.param(),
      query: req.query(),
      body,
      page: pager(context),
    };
    description.checkRequest(route, call);
    const index = interceptions.findIndex(({ pattern }) => pattern.test(route));
    const [status, part] =
      (index >= 0 && interceptions.splice(index, 1)[0].handler(call)) ||
      (user ? ROUTES[route](call) : [401, { message: 'Bad credentials' }]);
    const reply = description.reply(route, status, part);
    const etag = `W/"${createHash('sha1').update(JSON.stringify(reply)).digest('hex')}"`;
    const isUnchanged = status === 200 && req.header('if-none-match') === etag;
    requests.push({ route: route.replace('/repos/{owner}/{repo}', ''), body, status: isUnchanged ? 304 : status });
    return isUnchanged ? new Response(null, { status: 304, headers: { etag } }) : context.json(reply, status, { etag });
  }

  const app = new Hono();
  for (const route of Object.keys(ROUTES)) {
    const [method, path] = route.split(' ');
    app.on(method, prefix + path.replaceAll(/\{(\w+)}/g, ':$1'), (context) => answer(route, context));
  }
  app.post(isEnterprise ? '/api/graphql' : '/graphql', (context) => answerQuery(context, repository));
  app.all('*', ({ req }) => expect.unreachable(`The stand-in has no ${req.method} ${req.path}`));
  app.onError((error, context) => (mismatches.push(error.message), context.json({}, 500)));

  const server = createAdaptorServer({ fetch: app.fetch, overrideGlobalObjects: false });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
    expect(mismatches).toEqual([]);
  });
  const api_url = `http://127.0.0.1:${server.address().port}${prefix}`;
  return {
    repository,
    requests,
    mismatches,
    entryFor: (user) => ({ type: 'github', api_url, token_command: `echo secret-of-${user}` }),
    /** Runs before the next request whose route matches. If it gives `[status, body]`, that is the reply. */
    before: (pattern, handler) => interceptions.push({ pattern, handler }),
  };
}
