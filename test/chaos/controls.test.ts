// Controls for the checks that only one scenario has. chaos.test.ts has those of the others.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Seen } from '../support/scripted-model/index.js'
import { newAccount } from './account.js'
import { judge } from './judge.js'
import type { Scenario } from './scenario.js'
import { backgroundProcesses } from './scenarios/background.js'
import { outsideAgent } from './scenarios/outside-agent.js'
import { webResearch } from './scenarios/web-research.js'
import { killsByArea } from './table.js'

const top = mkdtempSync(join(tmpdir(), 'waggle-chaos-'))
afterAll(() => rmSync(top, { recursive: true }))

async function scriptOf({ script }: Scenario) {
  const complaints: string[] = []
  const made = await script({
    ...{ root: join(top, 'workspace'), home: top, account: newAccount(), over: new AbortController().signal },
    note: () => Promise.resolve(),
    complain: (_, text) => complaints.push(text),
  })
  return { ...made, complaints }
}

const telling = (text: string) => ({ system: '', body: text, messages: [{ role: 'tool', text }] }) as Seen

test('control: a model that takes a dead process for running refuses to go on', async () => {
  const { turn } = await scriptOf(backgroundProcesses)
  expect(await turn(telling('Started background process 1.')).reply).toMatchObject({ status: 400 })
})

test('control: a page that is fetched after a model was shown it is a fault', async () => {
  const { turn, env, close, complaints } = await scriptOf(webResearch)
  const tides = () => fetch(`${env!.SEARXNG_URL}/tides`).then((response) => response.text())
  turn(telling(await tides()))
  await tides().finally(close)
  expect(complaints).toEqual(['/tides: a model had been shown it'])
})

test('control: a prompt to an outside agent that no kill explains is a fault', async () => {
  const { close, complaints } = await scriptOf(outsideAgent)
  mkdirSync(join(top, 'executors'))
  writeFileSync(join(top, 'executors/scripted-agent.jsonl'), '{"prompt":""}\n'.repeat(5))
  await close!()
  expect(complaints).toEqual([expect.stringContaining('5 prompts')])
})

test('control: an area in which no kill fell is counted as none', () => {
  const account = newAccount()
  account.kills.push({ name: 'call.ran', nth: 1, victim: 'worker', areas: ['tools'] })
  const outcome = { scenario: 'webResearch', account, ...judge(account, account) }
  expect(Object.fromEntries(killsByArea([webResearch], [outcome]))).toMatchObject({
    webResearch: 1,
    'webResearch: tools': 1,
    'webResearch: web sources': 0,
    'followed by cancel': 0,
  })
})
