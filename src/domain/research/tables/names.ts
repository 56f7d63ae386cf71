/** Gives each name once. A repeat gets the first free number from 2. SQLite compares names without letter case. */
export function uniqueNamer(taken: Set<string>, separator: string): (wanted: string) => string {
  const lastNumbers = new Map<string, number>()
  return (wanted) => {
    let [name, number] = [wanted, lastNumbers.get(wanted) ?? 1]
    while (taken.has(name.toLowerCase())) name = `${wanted}${separator}${++number}`
    lastNumbers.set(wanted, number)
    taken.add(name.toLowerCase())
    return name
  }
}
