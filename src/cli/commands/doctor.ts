import { checkSetup } from '../../client/index.js'
import { EXIT, type CommandResult } from '../exit.js'
import { clean } from '../views/clean.js'
import { green, red, yellow } from '../views/style.js'

export default async function doctor(flags: Parameters<typeof checkSetup>[1]): Promise<CommandResult> {
  const checks = await checkSetup(process.env, flags)
  const ok = checks.every((check) => check.ok)
  const lines = checks.map(
    (check) =>
      `${check.warning ? yellow('!') : check.ok ? green('✓') : red('✗')} ${check.name.padEnd(9)} ${clean(check.detail)}`,
  )
  return { json: { ok, checks }, text: lines.join('\n'), code: ok ? EXIT.done : EXIT.failed }
}
