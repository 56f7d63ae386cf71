/** The items in `from`, and all that `next` leads to from them, in the order found. Cycles are allowed. */
export function reachable<Item>(from: Iterable<Item>, next: (item: Item) => Iterable<Item>): Set<Item> {
  const found = new Set(from)
  // A set's iterator also visits what is added meanwhile.
  for (const item of found) for (const other of next(item)) found.add(other)
  return found
}
