/** The flags that a program may be given, as lists of names with spaces between. */
export interface AllowList {
  /** Take no value, or one after `=`. */
  switches: string
  /** Take a value, attached or as the next argument. */
  valued: string
}

export interface Flag {
  name: string
  value?: string
}

export interface Parsed {
  flags: Flag[]
  operands: string[]
  /** How many operands came before `--`, if there was one. */
  separator?: number
}

export const words = (list: string): string[] => list.trim().split(/\s+/)

/** Parses as getopt does, without abbreviations, and names the first flag that is not allowed. */
export function parseFlags(args: string[], allowed: AllowList): Parsed | { refused: string } {
  const switches = words(allowed.switches)
  const valued = words(allowed.valued)
  const rest = [...args]
  const flags: Flag[] = []
  const operands: string[] = []
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    if (arg === '--') return { flags, operands: [...operands, ...rest], separator: operands.length }
    if (!/^-./s.test(arg)) {
      operands.push(arg)
      continue
    }
    const isLong = arg.startsWith('--')
    const name = isLong ? arg.replace(/=.*/s, '') : arg.slice(0, 2)
    const attached = arg === name ? undefined : arg.slice(name.length + (isLong ? 1 : 0))
    if (valued.includes(name)) {
      const value = attached ?? rest.shift()
      if (value === undefined) return { refused: name }
      flags.push({ name, value })
    } else if (!switches.includes(name) || (!isLong && attached?.startsWith('-'))) {
      return { refused: arg }
    } else if (isLong) {
      flags.push({ name, value: attached })
    } else {
      flags.push({ name })
      if (attached) rest.unshift(`-${attached}`)
    }
  }
  return { flags, operands }
}

/** Formats a flag so that no program can mistake its value for another flag or a path. */
export function flagToArgs({ name, value }: Flag): string[] {
  if (value === undefined) return [name]
  if (name.startsWith('--')) return [`${name}=${value}`]
  // Attached, an empty value would swallow the next argument, and ripgrep would drop a leading `=`.
  return /^(=|$)/.test(value) ? [name, value] : [name + value]
}
