/** A Vitest project that runs these end-to-end files again, with their agents on another machine. */
export const overSsh = (...names) => ({
  extends: true,
  test: { name: 'ssh', include: names.map((name) => `test/e2e/${name}.test.ts`), provide: { remote: true } },
});
