import { mkdirSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'

export async function collect(events, until: (event) => boolean = () => false) {
  const all = []
  for await (const event of events) {
    all.push(event)
    if (until(event)) break
  }
  return all
}

export const replayable = (events) => events.filter(({ cursor }) => cursor !== undefined)
export const ofType = (events, ...types: string[]) => events.filter(({ type }) => types.includes(type))

/** Each call starts once and then ends once. */
export function expectPairs(events) {
  const calls = ofType(events, 'tool_start', 'tool_end')
  for (const id of new Set(calls.map(({ callId }) => callId))) {
    const [start, end, ...more] = calls.filter(({ callId }) => callId === id)
    expect([start.type, end?.type, more]).toEqual(['tool_start', 'tool_end', []])
    expect(end.name).toBe(start.name)
  }
}

/** A plan whose sessions are independent, each with its check. */
export function writeProject(root: string, checks: Record<string, string>) {
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), text)
  }
  const rows = Object.keys(checks).map((name, index) => `| ${index + 1} | ${name} | pending | none |\n`)
  write(
    '.ctx/plan.md',
    `# Plan: ${basename(root)}\n\nStatus: active\n\n## Phases\n\n### Phase 1: Work\nStatus: pending\n\n| # | Session | Status | Depends On |\n|---|---|---|---|\n${rows.join('')}`,
  )
  for (const [name, check] of Object.entries(checks))
    write(
      `.ctx/sessions/phase-1/${name}/brief.md`,
      `## Objective\nBuild ${name}.\n\n## Verify\n\`\`\`sh\n${check}\n\`\`\`\n`,
    )
}
