/** An executor does a run's work: Waggle's own agent, or an outside one over the Agent Client Protocol. */
import { z } from 'zod'

export const OWN_EXECUTOR = 'waggle'
export const PRESET_NAMES = ['opencode', 'gemini'] as const
export const COMMAND_PREFIX = 'acp:'

const isKnown = (name: string): boolean =>
  [OWN_EXECUTOR, ...PRESET_NAMES].includes(name) ||
  (name.startsWith(COMMAND_PREFIX) && name.slice(COMMAND_PREFIX.length).trim() !== '')

const nameSchema = z
  .string()
  .max(2000)
  .refine(isKnown, `is unknown; give ${PRESET_NAMES.join(', ')}, ${COMMAND_PREFIX}COMMAND or ${OWN_EXECUTOR}`)

export const executorSchema = z.union([nameSchema, z.array(nameSchema).min(1).max(10)])

interface WithExecutor {
  executor?: string | string[]
}

/** The executors that the user named. The first is the default. */
export const enabledExecutors = ({ executor = [] }: WithExecutor): string[] => [executor].flat()

/** The outside agent for a piece of work, or undefined for Waggle's own. `named` is a brief's choice. */
export function outsideExecutor(settings: WithExecutor, named?: string): string | undefined {
  const name = named ?? enabledExecutors(settings)[0]
  return name === OWN_EXECUTOR ? undefined : name
}
