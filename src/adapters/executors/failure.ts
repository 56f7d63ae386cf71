import { StepError } from '../../domain/errors.js'
import { oneLine, shellWord } from '../../domain/text.js'
import { loginFix } from './presets.js'

/** Why an outside agent cannot go on. Its message is the agent's own account. */
export class AgentFailure extends Error {
  override name = 'AgentFailure'

  constructor(
    readonly kind: 'exited' | 'silent' | 'auth' | 'error' | 'version' | 'rate_limit' | 'provider_unavailable',
    message = '',
  ) {
    super(message)
  }
}

interface FailureContext {
  executor: string
  silenceMs: number
  blockedHosts: string[]
  /** Whether it had opened a session. One that cannot even start will not do better on a retry. */
  hadStarted: boolean
  /** Whether it has failed too often to be started again unasked. */
  keepsFailing: boolean
}

/** The error that retries the step or parks the run, with the fix. */
export function asStepError({ kind, message }: AgentFailure, context: FailureContext): StepError {
  const { executor, blockedHosts, hadStarted } = context
  const [name, said] = [`The executor ${oneLine(executor, 100)}`, oneLine(message, 500)]
  const seconds = context.silenceMs / 1000
  if (kind === 'auth')
    return new StepError('auth', `${name} is not logged in (${said}). ${loginFix(executor)}`)
  if (kind === 'version')
    return new StepError('executor', `${name} speaks version ${said} of ACP. Use one that speaks version 1.`)
  if (kind === 'rate_limit' || kind === 'provider_unavailable')
    return new StepError(kind, `${name} cannot reach its model for now (${said}).`, {})

  const what = {
    silent: `${name} sent nothing for ${seconds} s, and was stopped.`,
    exited: `${name} ended early (${said}).`,
    error: `${name} failed (${said}).`,
  }[kind]
  if (blockedHosts.length > 0) {
    const flags = blockedHosts.map((host) => `--allow-host ${shellWord(host)}`).join(' ')
    const blocked = `It was blocked from ${blockedHosts.join(', ')}. Allow what it needs.`
    return new StepError('executor', `${what} ${blocked}`, false, flags)
  }
  if (kind === 'silent' && hadStarted) {
    const flag = `--command-timeout ${Math.min(seconds * 2, 86_400)}`
    return new StepError(
      'executor',
      `${what} Resume to start it again, with more time if it needs that.`,
      false,
      flag,
    )
  }
  const fix = hadStarted
    ? 'If that keeps happening, check that it works by itself.'
    : 'Check that the command starts an ACP agent on stdio, then resume, perhaps with another --executor.'
  return new StepError('executor', `${what} ${fix}`, hadStarted && !context.keepsFailing && {})
}
