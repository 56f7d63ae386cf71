import type { ProjectStatus } from '../../client/index.js'
import { count, paragraphs } from '../../domain/text.js'
import { cleanAll } from './clean.js'
import { planProblemLines } from './plan-problems.js'
import { nameList, progressLine, SESSION_MARK } from './project.js'
import { bold, cyan, dim, factLines, lines, red, yellow } from './style.js'

type Phase = ProjectStatus['phases'][number]

const MAX_COLUMN_CHARS = 32

function phaseBlock({ id, name, status, sessions }: Phase, ready: Set<string>, blocked: Set<string>): string {
  const finished = sessions.filter((each) => each.status === 'completed' || each.status === 'skipped').length
  const head = `${bold(`Phase ${id}${name && `: ${name}`}`)} ${dim(`${status}, ${finished} of ${sessions.length}`)}`
  if (status === 'archived') return head
  const width = sessions.reduce(
    (widest, each) => Math.max(widest, Math.min(each.name.length, MAX_COLUMN_CHARS)),
    0,
  )
  const rows = sessions.map((each) => {
    const needs = each.waitsFor.map((other) => (blocked.has(other) ? red(`${other} (blocked)`) : other))
    const note = needs.length > 0 ? `, needs ${nameList(needs)}` : ready.has(each.name) ? cyan(', ready') : ''
    return `  ${SESSION_MARK[each.status]} ${each.name.padEnd(width)}  ${each.status}${note}`
  })
  return [head, ...rows].join('\n')
}

function advice({ next, status, phases }: ProjectStatus, inWorkspace: (command: string) => string): string {
  if (status === 'abandoned') return 'The plan is abandoned. `waggle project plan "your goal"` makes another.'
  if (status === 'completed' && next === undefined) return 'Nothing is left to do.'
  if (next === undefined)
    return 'Nothing can start. Set a waiting session to pending in .ctx/plan.md once it can continue.'
  const hasPartial = phases.some(({ sessions }) => sessions.some((each) => each.status === 'partial'))
  const hasBlocked = phases.some(({ sessions }) => sessions.some((each) => each.status === 'blocked'))
  const or = (command: string, when: string) => `  or: ${inWorkspace(`waggle project ${command}`)}  # ${when}`
  const others =
    next === 'waggle project next'
      ? [
          or('run', 'to run every session that can run'),
          hasPartial && or('resume', 'if a run was paused here'),
          hasBlocked && or('recover', 'to fix a blocked session'),
        ]
      : [next === 'waggle project resume' && or('run', 'if no run is open here')]
  return lines(`${bold('Next:')} ${cyan(inWorkspace(next))}`, dim(lines(...others)))
}

export function projectStatusView(given: ProjectStatus, inWorkspace: (command: string) => string): string {
  const project = cleanAll(given)
  const { goal, status, counts, phases, criticalPath, unverified, failing, state } = project
  const ready = new Set(project.ready)
  const blocked = new Set(
    phases.flatMap(({ sessions }) =>
      sessions.filter((each) => each.status === 'blocked').map(({ name }) => name),
    ),
  )
  return paragraphs(
    lines(`${bold(goal || 'The plan')} ${dim(status)}`, progressLine(counts)),
    phases.map((phase) => phaseBlock(phase, ready, blocked)).join('\n\n'),
    factLines({
      Ready: nameList(project.ready),
      Blocked: red(nameList([...blocked])),
      'Critical path':
        criticalPath.length > 0
          ? `${nameList(criticalPath, ' → ')} ${dim(`(${count(criticalPath.length, 'session')})`)}`
          : undefined,
      Unverified: yellow(nameList(unverified.filter((name) => !failing.includes(name)))),
      Failing: red(nameList(failing)),
      'Final checks': project.finalChecksDue
        ? yellow('still due, so a later session may have broken an earlier one')
        : undefined,
      Mode: state.mode === 'idle' ? undefined : state.mode,
      'Last action': state.lastAction,
    }),
    planProblemLines([], project.warnings),
    advice(project, inWorkspace),
  )
}
