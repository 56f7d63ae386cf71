// Runs the eval as a user would, in a temp folder of its own, against a scripted model.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { calls, nodeImport, shell } from '../support/harness.js'
import {
  scriptedModel,
  type Provider,
  type Reply,
  type Script,
  type Seen,
} from '../support/scripted-model/index.js'
import { sessionIn } from '../support/sessions.js'

const evalFile = (name: string) => new URL(`../../eval/${name}`, import.meta.url)
/** Node itself loads it, as it does the built library that it imports. */
export const evalModule = (name: string) => nodeImport(evalFile(name).href)
export const { TASKS, TASKS_FOLDER } = await evalModule('catalogue.js')

export const named = (name: string) => TASKS.find((task) => task.name === name)
export const write = (files: Record<string, string>) =>
  calls(...Object.entries(files).map(([path, content]) => shell(`cat > ${path} <<'END'\n${content}\nEND`)))

/** The replies for each task, by its name. After the last, the model says that it is done. */
export const byTask = (replies: Record<string, Reply[]>) => (request: Seen) => {
  const { name } = TASKS.find((task) => request.messages[0].text.includes(task.text))
  return replies[name][request.turn] ?? 'Done.'
}

export const cleanUps: (() => unknown)[] = []
afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp()
})

export function tempFolder(parent = tmpdir()) {
  const folder = mkdtempSync(join(parent, 'eval-test-'))
  cleanUps.push(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

interface Options {
  env?: NodeJS.ProcessEnv
  provider?: Provider
}

export async function start(script: Script, flags: string, { env = {}, provider }: Options = {}) {
  const model = await scriptedModel(script, { provider })
  const temp = tempFolder()
  const child = spawn(process.execPath, [fileURLToPath(evalFile('main.js')), ...flags.split(' ')], {
    env: { ...process.env, ...model.env, TMPDIR: temp, ...env },
  })
  const labs = () => readdirSync(temp).filter((name) => name.startsWith('waggle-eval-'))
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]).then(
    ([stdout, stderr, [code]]) => {
      const objects = stdout.match(/^\{.*/gm)?.map((line) => JSON.parse(line)) ?? []
      return { code, stdout, stderr, results: objects.slice(0, -1), summary: objects.at(-1) }
    },
  )
  cleanUps.push(model.close, () => (child.kill(), ended))
  return { child, ended, temp, labs, requests: model.requests }
}

export async function evaluate(...args: Parameters<typeof start>) {
  const started = await start(...args)
  return { ...started, ...(await started.ended) }
}

export const endsOf = (results) => results.map(({ task, outcome, reason }) => [task, outcome, reason])

/** Plans the goal `word-count` as three sessions with these checks, and writes its solution. */
export const wordCount =
  (checks: Record<string, string> = {}) =>
  (request: Seen) => {
    const file = `${sessionIn(request)}.js`
    if (sessionIn(request))
      return request.turn === 0 ? write({ [file]: named('word-count').solution[file] }) : 'Done.'
    const sessions = Object.entries({ words: [], rank: [], report: ['words', 'rank'] }).map(
      ([name, depends_on]) => ({
        name,
        depends_on,
        objective: `Write ${name}.js`,
        verify: checks[name] ?? `node --test ${name}.test.js`,
      }),
    )
    return JSON.stringify({ phases: [{ name: 'All', sessions }] })
  }
