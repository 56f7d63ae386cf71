export function mapLimit(items, limit, fn) {
  return Promise.all(items.map(fn))
}
