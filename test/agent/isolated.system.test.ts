// Isolated runs in processes of their own, some of which are killed. The model is a scripted test double.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { cli, shell } from '../support/cli.js'

const KILL_HOOK = `--import=${new URL('../support/kill-at.js', import.meta.url).href}`
const ALL = Array(10).fill('once\n')
const contents = (root: string) => readdirSync(root).map((name) => readFileSync(join(root, name), 'utf8'))

async function killedAt(point: string) {
  const made = await cli([shell('for n in 0 1 2 3 4 5 6 7 8 9; do echo once >> f$n; done'), 'Done.'])
  const args = ['run', 'Work', '--no-plan', '--isolated', '--check', 'test -f f9', '--id', made.id]
  const { code } = await made.start(args, { NODE_OPTIONS: KILL_HOOK, KILL_AT: point }).ended
  expect(code).toBeNull()
  return made
}

test.concurrent.each(['merge.recorded', 'merge.edited 4', 'merge.landed'])(
  'after a kill at %s, the work lands once, with no model call',
  async (point) => {
    const { id, root, json, model } = await killedAt(point)

    expect(await json('resume', id)).toMatchObject({ code: 0, verified: true, landed: true })
    expect([contents(root), model.requests.length]).toEqual([ALL, 2])
  },
)

test.concurrent(
  'a cancel finishes a landing that was killed halfway, says so, and can be rewound',
  async () => {
    const { id, root, json } = await killedAt('merge.edited 4')
    expect(contents(root)).toHaveLength(4)
    const cancelled = await json('cancel', id)

    expect([cancelled.landed, cancelled.copy, contents(root)]).toEqual([true, undefined, ALL])
    await json('rewind', id, '--to', '0')
    expect(contents(root)).toEqual([])
  },
)

test.concurrent('a cancel before the first file changes lands nothing, and keeps the work', async () => {
  const { id, root, json } = await killedAt('merge.recorded')
  const { landed, copy } = await json('cancel', id)

  expect([landed, contents(root), readFileSync(join(copy, 'f9'), 'utf8')]).toEqual([false, [], 'once\n'])
})

test.concurrent('three processes land in one folder, each checked with those before it', async () => {
  const { root, json } = await cli(({ turn, body }) =>
    turn === 0 ? shell(`touch ${/file-\d/.exec(body)?.[0] ?? ''}`) : 'Done.',
  )
  const names = ['file-1', 'file-2', 'file-3']
  const results = await Promise.all(
    names.map((name) => json('run', `Make ${name}`, '--no-plan', '--isolated', '--check', 'sleep 1; ls')),
  )

  expect([results.map(({ code }) => code), readdirSync(root)]).toEqual([[0, 0, 0], names])
  expect(results.map(({ checks }) => checks[0].output.match(/file-/g).length).sort()).toEqual([1, 2, 3])
})
