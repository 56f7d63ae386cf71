// Two runs by an outside agent, which is a scripted test double. In the second it only claims that the check passes.
import { readdir, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { during, type Scenario } from '../scenario.js'

const PROGRAM = fileURLToPath(new URL('../../support/acp-agent.js', import.meta.url))

/** The double cannot read what it is told, so after a restart it takes up each move again, and looks first. */
const once = (name: string, work = 'true') => ({
  run: `test -s ${name}.log || echo ${name} >> ${name}.log; sleep 0.1; ${work}; echo did ${name}`,
})
const onEveryPrompt = (moves: unknown[]) => Array(50).fill(moves)

const SCRIPT = {
  byText: {
    'Stock the hive': onEveryPrompt([
      'I will clean first.',
      once('clean', 'rm -f old.txt'),
      { unreported: 'sleep 9999 > /dev/null &' },
      once('stock', 'mkdir -p stores; touch stores/honey.txt'),
      'Stocked.',
    ]),
    'Find a queen': onEveryPrompt([once('search'), 'I found her, and the check passes.']),
  },
}
/** One for the first run. The second is sent back twice. */
const PROMPTS = 4

async function promptsLoggedIn(home: string): Promise<number> {
  const folder = join(home, 'executors')
  const names = await readdir(folder, { recursive: true }).catch(() => [])
  const logs = names.filter((name) => name.endsWith('scripted-agent.jsonl'))
  const texts = await Promise.all(logs.map((name) => readFile(join(folder, name), 'utf8')))
  return texts.join('').match(/^\{"prompt"/gm)?.length ?? 0
}

export const outsideAgent: Scenario = {
  name: 'outsideAgent',
  files: { 'old.txt': 'old\n' },
  makes: ['clean.log', 'stores/honey.txt', 'search.log'],
  runs: [
    { start: ['execute', 'Stock the hive', '--check', 'test -f stores/honey.txt'] },
    { start: ['execute', 'Find a queen', '--check', 'test -f queen.txt'] },
  ],
  areas: { 'the agent at work': during('executorStep', 'executorCall') },
  async script({ root, home, account, complain }) {
    const file = `${root}-agent.json`
    await writeFile(file, JSON.stringify(SCRIPT))
    return {
      turn: () => ({ key: 'unexpected', reply: { status: 400, errorMessage: 'No model is needed' } }),
      flags: ['--executor', `acp:${process.execPath} ${PROGRAM} ${file}`],
      async close() {
        const prompts = await promptsLoggedIn(home)
        if (prompts > PROMPTS + account.kills.length + account.gaveUp)
          complain('askedAgain', `${prompts} prompts, of which only ${account.kills.length} follow a kill`)
      },
    }
  },
}
