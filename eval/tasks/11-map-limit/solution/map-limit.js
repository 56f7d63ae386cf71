export async function mapLimit(items, limit, fn) {
  if (!Number.isInteger(limit) || limit < 1) throw new RangeError(`Bad limit: ${limit}`)
  const results = []
  const failures = []
  let next = 0
  async function work() {
    while (next < items.length && failures.length === 0) {
      const index = next++
      try {
        results[index] = await fn(items[index], index)
      } catch (error) {
        failures.push(error)
      }
    }
  }
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, work))
  if (failures.length > 0) throw failures[0]
  return results
}
