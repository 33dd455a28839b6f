import { expect, test } from 'vitest';
import { forgeAddressOf } from '../../src/core/forge/remote.ts';

test.each([
  ['https://github.com/acme/shop.git', 'github.com'],
  ['https://GitHub.com/acme/shop/', 'github.com'],
  ['https://me:secret@git.example.com/acme/shop.git/', 'git.example.com'],
  ['https://git.example.com:443/acme/shop', 'git.example.com'],
  ['http://127.0.0.1:3000/acme/shop.git', '127.0.0.1:3000'],
  ['http://[::1]:3000/acme/shop.git', '[::1]:3000'],
  ['https://example.com/gitea/acme/shop.git', 'example.com'],
  ['git@github.com:acme/shop.git', 'github.com'],
  ['Work-Alias:/acme/shop', 'work-alias'],
  ['ssh://git@git.example.com:2222/acme/shop.git', 'git.example.com'],
])('%s is acme/shop on %s', (url, host) => {
  expect(forgeAddressOf(url)).toEqual({ host, owner: 'acme', name: 'shop' });
});

test.each([
  '',
  '/srv/git/acme/shop.git',
  '../acme/shop',
  'file:///srv/acme/shop.git',
  'https://example.com/shop',
  'box:shop.git',
])('"%s" is on no forge', (url) => expect(forgeAddressOf(url)).toBeNull());
