import type { Action } from '../../domain/agent/dispatch.js'
import { schemaViolations } from '../../domain/agent/output-schema.js'
import { wrongOutput, type JsonObject } from '../../domain/agent/output.js'
import type { AgentSpec } from '../../domain/agent/spec.js'
import { describeIssues, messageOf } from '../../domain/errors.js'
import type { Step } from '../step/context.js'

type Checker = Pick<Step, 'toolbox' | 'uid' | 'redact'>

async function violationsOf(output: JsonObject, schema: JsonObject, step: Checker): Promise<string[]> {
  const violations = await schemaViolations(schema, output)
  if (violations.length > 0) return violations
  try {
    const refined = await step.toolbox.outputSchemas.get(step.uid)?.safeParseAsync(output)
    return refined?.error ? [step.redact(describeIssues(refined.error))] : []
  } catch (error) {
    // The user's own refinement or transform threw, as `new URL(text)` does for a wrong value.
    return [step.redact(messageOf(error))]
  }
}

/** Turns an output that breaks the agent's schema into a refusal. Any other action is returned unchanged. */
export async function checkOutput(
  action: Action,
  spec: Pick<AgentSpec, 'output'>,
  step: Checker,
): Promise<Action> {
  if (action.kind !== 'output' || !spec.output) return action
  const violations = await violationsOf(action.output, spec.output, step)
  const { summary, tool } = action
  return violations.length === 0 ? action : { kind: 'refuse', reason: wrongOutput(violations), summary, tool }
}
