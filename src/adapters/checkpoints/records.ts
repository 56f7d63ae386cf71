/** Small JSON files in the shadow repository, validated on read and written atomically. */
import type { z } from 'zod'
import { WaggleError } from '../../domain/errors.js'
import { readIfPresent, writeAtomically } from '../fs/atomic.js'

export interface RecordFile<T> {
  read(): Promise<T | undefined>
  write(value: T): Promise<void>
}

export const recordFile = <T>(path: string, schema: z.ZodType<T>): RecordFile<T> => ({
  async read() {
    const text = await readIfPresent(path)
    try {
      return text === undefined ? undefined : schema.parse(JSON.parse(text))
    } catch {
      throw new WaggleError(
        `${path} is damaged, or from a newer Waggle. Upgrade Waggle, or move that file away.`,
        { code: 'setup' },
      )
    }
  },
  write: (value) => writeAtomically(path, JSON.stringify(value)),
})
