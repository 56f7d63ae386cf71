import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Hive, Workspace, type RunEvent } from '../../dist/index.js'

// The ferry is made up, so a model can know of it only from these.
const CORPUS = {
  'timetable.md':
    '# Timetable\n\nThe Skarvik ferry leaves the harbour at 07:15 each morning. The crossing takes 35 minutes.\n',
  'fares.md':
    '# Fares\n\nA ticket for the Skarvik ferry costs 12 euros for an adult. Bicycles travel free.\n',
  'bakery.md': '# The bakery\n\nThe bakery on the square sells rye bread, and is closed on Mondays.\n',
}
const QUESTION = 'How long does the crossing on the Skarvik ferry take, and what does a ticket cost?'

const tell = (line: string) => process.stderr.write(`${line}\n`)
const squeezed = (text: string) => text.replace(/\s+/g, ' ').trim()

function onEvent(event: RunEvent) {
  if (event.type === 'phase') tell(`== ${event.phase}`)
  if (event.type === 'model_end') tell(`${event.agent}: ${squeezed(event.text)}`)
  if (event.type === 'notice' || event.type === 'retry') tell(`! ${event.message}`)
}

const root = realpathSync(mkdtempSync(join(tmpdir(), 'waggle-live-')))
afterAll(() => rmSync(root, { recursive: true, force: true }))

test('whatever a real model does, research ends truthfully and publishes only real quotes', async () => {
  const workspace = new Workspace({ root })
  for (const [name, text] of Object.entries(CORPUS)) workspace.write(`corpus/${name}`, text)
  const hive = new Hive()

  const result = await hive.research(QUESTION, {
    sources: [join(root, 'corpus')],
    out: join(root, 'out'),
    depth: 'executive',
    yes: true,
    onEvent,
  })

  const cause = result.error ?? result.interrupted?.message
  tell(`${result.status}: ${cause ?? result.response}\n${JSON.stringify(result.usage)}`)
  expect(result.research?.extractive).toBe(false)
  expect(result.usage.outputTokens).toBeGreaterThan(0)

  if (result.status !== 'complete') {
    // A model may fail to give usable JSON. Any other cause is a fault of the engine or the set-up.
    expect(result.interrupted?.reason).toBe('bad_output')
    expect(workspace.has('out/output/report.md')).toBe(false)
    await hive.cancel(result.runId)
    return
  }

  tell(workspace.read<string>('out/output/report.md'))
  expect(existsSync(result.research.report.html)).toBe(true)
  const findings = workspace.read<Record<string, string>[]>('out/output/findings.json')
  for (const { quote, location } of findings)
    expect(squeezed(readFileSync(location, 'utf8'))).toContain(squeezed(quote))

  const { by_scope, overall_coverage } = workspace.read('out/state/coverage.json')
  const covered = Object.values(by_scope).flatMap((item) => item.covered_aspects)
  expect(new Set(covered)).toEqual(
    new Set(findings.filter(({ verdict }) => verdict === 'supported').map(({ question }) => question)),
  )
  expect(result.research.coverage).toBe(overall_coverage)
})
