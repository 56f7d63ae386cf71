import { z } from 'zod'
import type { Step } from '../step/context.js'
import { checkLock, checkTree } from './runner.js'

/** The commands that pass on the tree from before the work. */
export function passingBefore(
  { root, tree, commands }: { root: string; tree: string; commands: string[] },
  step: Step,
): Promise<string[]> {
  return step.store.step(step.uid, ['passing before', tree, commands], z.array(z.string())).once(async () => {
    const passing: string[] = []
    for (const command of commands) {
      const result = await checkLock(root).preemptible((signal) =>
        checkTree(
          { root, tree, base: tree, command },
          { ...step, signal: AbortSignal.any([signal, step.signal]) },
        ),
      )
      if (result.passed) passing.push(command)
    }
    return passing
  })
}
