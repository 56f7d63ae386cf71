import { checkSetup, type EffectiveSettings } from '../../client/index.js'
import { EXIT, type CommandResult } from '../exit.js'
import { clean } from '../views/clean.js'
import { green, red, yellow } from '../views/style.js'

function settingsIn(config: EffectiveSettings | undefined) {
  const values: Record<string, unknown> = { ...config?.settings }
  return Object.entries(config?.origins ?? {}).map(([name, origin]) => ({
    name,
    value: values[name],
    ...origin,
  }))
}

export default async function doctor(flags: Parameters<typeof checkSetup>[1]): Promise<CommandResult> {
  const { checks, config } = await checkSetup(process.env, flags)
  const ok = checks.every((check) => check.ok)
  const lines = checks.map(
    (check) =>
      `${check.warning ? yellow('!') : check.ok ? green('✓') : red('✗')} ${check.name.padEnd(9)} ${clean(check.detail)}`,
  )
  const settings = settingsIn(config)
  const rows = settings.map(
    ({ name, value, from = 'a flag' }) =>
      `  ${name.padEnd(16)} ${clean(JSON.stringify(value))}  from ${clean(from)}`,
  )
  const text = [...lines, ...(rows.length > 0 ? ['', 'Settings of a run here:', ...rows] : [])].join('\n')
  return {
    json: { ok, checks, settings, ignored: config?.ignored ?? [] },
    text,
    code: ok ? EXIT.done : EXIT.failed,
  }
}
