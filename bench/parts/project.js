// `waggle project run`, from its start to its exit, against the plan's critical path.
import { atMost, elapsed } from '../figures.js'
import { withWireModel } from '../wire-model.js'

const [WIDTH, DEPTH, SECONDS] = [5, 4, 10]

/** A test double that replies at once: each session takes its time in one command, and writes one file. */
function replyTo({ messages }) {
  if (messages.some(({ role }) => role === 'tool')) return 'Done.'
  const [, name, seconds] = /Write (\S+) after (\d+) s/.exec(JSON.stringify(messages))
  return ['__shell__', { command: `sleep ${seconds} && echo done > ${name}` }]
}

const briefOf = ({ name, seconds, check }) => `## Objective
Write ${name} after ${seconds} s.

## Verify
\`\`\`sh
${check}
\`\`\`
`

export const projectFiles = (sessions) => ({
  '.ctx/plan.md': `# Plan: Benchmark

### Phase 1: All

| # | Session | Status | Depends On |
|---|---|---|---|
${sessions.map(({ name, needs }, index) => `| ${index + 1} | ${name} | pending | ${needs.join(', ')} |`).join('\n')}
`,
  ...Object.fromEntries(
    sessions.map((each) => [`.ctx/sessions/phase-1/${each.name}/brief.md`, briefOf(each)]),
  ),
})

export async function runProject({ waggle }, { cwd, env }, parallel) {
  const { project } = await withWireModel(replyTo, (model) =>
    waggle(['project', 'run', '--parallel', String(parallel)], { cwd, env: { ...env, ...model } }),
  )
  if (project.counts.remaining > 0 || project.sessions.some(({ verified }) => !verified))
    throw new Error('Not every session was verified.')
}

const nameAt = (layer, lane) => `s${layer}-${lane % WIDTH}`

// Each session needs two of the layer before it, and its check looks for their files beside its own.
const sessions = Array.from({ length: WIDTH * DEPTH }, (_, index) => {
  const [layer, lane] = [Math.floor(index / WIDTH), index % WIDTH]
  const needs = layer === 0 ? [] : [nameAt(layer - 1, lane), nameAt(layer - 1, lane + 1)]
  const name = nameAt(layer, lane)
  return { name, needs, seconds: SECONDS, check: `cat ${[name, ...needs].join(' ')}` }
})

export default async function project(lab) {
  // A command's first use after a build fills the code cache.
  await runProject(lab, { cwd: await lab.newFolder(projectFiles([{ ...sessions[0], seconds: 0 }])) }, 1)
  const cwd = await lab.newFolder(projectFiles(sessions))
  const floor = (await lab.waggle(['project', 'status'], { cwd })).criticalPath.length * SECONDS
  const ms = await elapsed(() => runProject(lab, { cwd }, WIDTH))
  console.log(`${(ms / 1000).toFixed(1)} s for a critical path of ${floor} s\n`)
  return [atMost('20 sessions of 10 s, five wide, against their critical path', ms / 1000 / floor, 1.15)]
}
