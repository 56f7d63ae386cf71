/** Who executes each session. A run pins the briefs' choices with its checks. */
import { executorSchema } from '../../agent/executor-schema.js'
import { enabledExecutors, OWN_EXECUTOR } from '../../agent/executor.js'
import type { Settings } from '../../run/settings.js'
import { oneLine, paragraphs, shellWord } from '../../text.js'
import { fenced } from '../markdown.js'

/** By session, the executor that its brief names. */
export type NamedExecutors = Record<string, string>
type Sessions = { key: string }[]

export const isEnabled = (name: string, settings: Settings): boolean =>
  name === OWN_EXECUTOR || enabledExecutors(settings).includes(name)

const defaultOf = (settings: Settings): string => enabledExecutors(settings)[0] ?? OWN_EXECUTOR

export function whyUnknown(key: string, name: string): string | undefined {
  const problem = executorSchema.safeParse(name).error?.issues[0]?.message
  return problem && `The executor "${oneLine(name, 100)}" in the brief of ${key} ${problem}.`
}

/** Why these sessions may not start. A brief may come from a cloned repository or a model, so it enables nothing. */
export function whyNotEnabled(
  named: NamedExecutors,
  sessions: Sessions,
  settings: Settings,
): string | undefined {
  const asked = sessions.flatMap(({ key }) => (named[key] === undefined ? [] : [{ key, name: named[key] }]))
  const refused = asked.filter(({ name }) => !isEnabled(name, settings))
  if (!refused[0]) return undefined
  const { key, name } = refused[0]
  const names = new Set([
    defaultOf(settings),
    ...enabledExecutors(settings),
    ...refused.map((each) => each.name),
  ])
  const flags = [...names].map((each) => `--executor ${shellWord(oneLine(each, 300))}`).join(' ')
  return (
    refused.map((each) => whyUnknown(each.key, each.name)).find(Boolean) ??
    `The brief of ${key} names the executor ${oneLine(name, 300)}, which you have not enabled. Change the brief, or if you trust that program, start with ${flags}`
  )
}

/** A part of a review. Empty where Waggle's own agent does it all. */
export function executorsReview(named: NamedExecutors, sessions: Sessions, settings: Settings): string {
  const rows = sessions.map(({ key }) => ({ key, name: named[key] ?? defaultOf(settings) }))
  if (rows.every(({ name }) => name === OWN_EXECUTOR)) return ''
  const width = Math.max(...rows.map(({ key }) => key.length))
  const lines = rows.map(
    ({ key, name }) =>
      `${key.padEnd(width)}  ${oneLine(name)}${isEnabled(name, settings) ? '' : '  (not enabled, so no session can start)'}`,
  )
  return paragraphs('# Who executes each session', fenced(lines.join('\n')))
}
