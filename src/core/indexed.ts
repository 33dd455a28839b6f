/** Items by key, in their order. One without a key is left out. */
export function indexed<Item>(
  items: readonly Item[],
  keyOf: (item: Item) => string | null | undefined,
): Map<string, Item[]> {
  const index = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key !== null && key !== undefined)
      index
        .set(key, index.get(key) ?? [])
        .get(key)
        ?.push(item);
  }
  return index;
}
