const MOST_ENTRIES = 32;

/** The entry for `id`, made if need be. The least recently used ones make room. */
export function recall<T>(entries: Map<string, T>, id: string, make: () => T): T {
  const entry = entries.get(id) ?? make();
  entries.delete(id);
  entries.set(id, entry);
  if (entries.size > MOST_ENTRIES) entries.delete(entries.keys().next().value!);
  return entry;
}
