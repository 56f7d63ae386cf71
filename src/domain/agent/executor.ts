/** An executor does a run's work: Waggle's own agent, or an outside one over the Agent Client Protocol. */

export const OWN_EXECUTOR = 'waggle'
export const PRESET_NAMES = ['opencode', 'gemini'] as const
export const COMMAND_PREFIX = 'acp:'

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

/** A preset makes its agent ask for permission before each call that can write. Another agent may not. */
export const isKnownToAsk = (executor: string): boolean => !executor.startsWith(COMMAND_PREFIX)
