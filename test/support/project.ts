// A plan of one phase in a scenario's workspace, with scripted replies for each of its sessions.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { readPlan } from '../../src/domain/project/plan/index.js'
import { calls, shell, until } from './harness.js'
import type { Reply, Seen } from './scripted-model/index.js'
import { sessionIn } from './sessions.js'

type Turn = Reply | ((request: Seen) => Reply | Promise<Reply>)
export interface Row {
  needs?: string
  status?: string
  check?: string
  files?: string[]
  /** The replies of its conversation. After the last it says that it is done. */
  turns?: Turn[]
}

export const sh = (command: string) => calls(shell(command))
export const brief = (name: string, { check, files = [] }: Row) =>
  `## Objective\nBuild ${name}.\n\n## Context Files\n${files.map((file) => `- \`${file}\`\n`).join('')}\n## Verify\n` +
  (check ? `\`\`\`sh\n${check}\n\`\`\`\n` : '')
/** A session that writes one file, and is checked for it. */
export const writes = (name: string, more: Row = {}): Row => ({
  check: `test -f ${name}.txt`,
  turns: [sh(`echo ${name} > ${name}.txt`)],
  ...more,
})

/** `more` is added to the end of plan.md. */
export function projectIn(scenario, rows: Record<string, Row>, more = '') {
  const made = scenario((request) => {
    const turn =
      rows[sessionIn(request)].turns?.[request.turn] ?? `## What Was Done\nFinished ${sessionIn(request)}.`
    return typeof turn === 'function' ? turn(request) : turn
  })
  const { root } = made.workspace
  const read = (path: string) => readFileSync(join(root, path), 'utf8')
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), text)
  }
  const table = Object.entries(rows).map(
    ([name, { status = 'pending', needs = 'none' }], index) =>
      `| ${index + 1} | ${name} | ${status} | ${needs} |\n`,
  )
  write(
    '.ctx/plan.md',
    `# Plan: ${made.id}\n\nStatus: active\n\n## Phases\n\n### Phase 1: All\nStatus: pending\n\n` +
      `| # | Session | Status | Depends On |\n|---|---|---|---|\n${table.join('')}\n${more}`,
  )
  for (const [name, row] of Object.entries(rows))
    write(`.ctx/sessions/phase-1/${name}/brief.md`, brief(name, row))
  return {
    ...made,
    root,
    read,
    write,
    has: (path: string) => existsSync(join(root, path)),
    edit: (path: string, from: string, to: string) => write(path, read(path).replace(from, to)),
    report: (name: string) => read(`.ctx/sessions/phase-1/${name}/report.md`),
    statuses: () =>
      Object.fromEntries(readPlan(read('.ctx/plan.md')).sessions.map((s) => [s.name, s.status])),
    seenBy: (name: string) => made.requests.filter((request) => sessionIn(request) === name),
    git: (...args: string[]) => execFileSync('git', args, { cwd: root, encoding: 'utf8' }),
  }
}
export type Project = ReturnType<typeof projectIn>

export function commitAll({ git }: Project) {
  git('init', '-q')
  git('config', 'user.name', 'Test')
  git('config', 'user.email', 'test@example.com')
  git('add', '.', ':!.ctx')
  git('commit', '-qm', 'First', '--allow-empty')
}

export const after =
  (look: () => unknown, reply: Reply): Turn =>
  async () => (await until(look), reply)

export const verify = (command: string) => `## Verify\n\n\`\`\`sh\n${command}\n\`\`\`\n`

/** The sessions of a result, by name. */
export const sessionsOf = ({ project }) =>
  Object.fromEntries(project.sessions.map((each) => [each.key.slice(8), each]))
