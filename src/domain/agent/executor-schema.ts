import { z } from 'zod'
import { COMMAND_PREFIX, OWN_EXECUTOR, PRESET_NAMES } from './executor.js'

const isKnown = (name: string): boolean =>
  [OWN_EXECUTOR, ...PRESET_NAMES].includes(name) ||
  (name.startsWith(COMMAND_PREFIX) && name.slice(COMMAND_PREFIX.length).trim() !== '')

const nameSchema = z
  .string()
  .max(2000)
  .refine(isKnown, `is unknown; give ${PRESET_NAMES.join(', ')}, ${COMMAND_PREFIX}COMMAND or ${OWN_EXECUTOR}`)

export const executorSchema = z.union([nameSchema, z.array(nameSchema).min(1).max(10)])
