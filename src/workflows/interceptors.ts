import {
  workflowInfo,
  type ConcludeActivationInput,
  type WorkflowInterceptorsFactory,
} from '@temporalio/workflow'
import { isRootMemo, KEEP_INLINE, MAX_RESULT_BYTES } from '../domain/run/root.js'
import { MemoFitter } from './run/memo-fitter.js'

/** A smaller result never goes to the store, so it needs no `KEEP_INLINE`. */
const LARGE_RESULT_BYTES = 100_000

/** Merges a workflow task's memo updates. One for each of many children could exceed the limit on a message's size. */
function withOneMemoChange({ commands }: ConcludeActivationInput): ConcludeActivationInput {
  const memoOf = (command: (typeof commands)[number]) => command.modifyWorkflowProperties?.upsertedMemo
  const [first, ...later] = commands.flatMap((command) => memoOf(command) ?? [])
  for (const { fields } of later) Object.assign(first?.fields ?? {}, fields)
  return { commands: commands.filter((command) => (memoOf(command) ?? first) === first) }
}

function withFittedMemo(input: ConcludeActivationInput, fitter: MemoFitter): ConcludeActivationInput {
  for (const { modifyWorkflowProperties } of input.commands) {
    const update = modifyWorkflowProperties?.upsertedMemo?.fields
    if (update) fitter.fit(update)
  }
  return input
}

/** A user's workflow or client reads a run's result with Temporal's default converter, which cannot reach the store. */
function withResultInline(input: ConcludeActivationInput): ConcludeActivationInput {
  const result = input.commands.find((command) => command.completeWorkflowExecution)
    ?.completeWorkflowExecution?.result
  const bytes = result?.data?.length ?? 0
  if (result && bytes > LARGE_RESULT_BYTES && bytes <= MAX_RESULT_BYTES && isRootMemo(workflowInfo().memo))
    result.metadata = { ...result.metadata, [KEEP_INLINE]: new TextEncoder().encode('true') }
  return input
}

export const interceptors: WorkflowInterceptorsFactory = () => {
  const fitter = new MemoFitter()
  const conclude = (input: ConcludeActivationInput) =>
    withResultInline(withFittedMemo(withOneMemoChange(input), fitter))
  return { internals: [{ concludeActivation: (input, next) => next(conclude(input)) }] }
}
