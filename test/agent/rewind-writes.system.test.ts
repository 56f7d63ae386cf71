// A file tool is killed before or after its write. The model is a scripted test double.
import { read, write } from '../checkpoints/support.js'
import { cli } from '../support/cli.js'

const KILL_HOOK = `--import=${new URL('../support/kill-at.js', import.meta.url).href}`
const EDIT = { calls: [{ name: '__edit__', input: { path: 'file', oldText: 'old', newText: 'new' } }] }

async function killedAt(point: string) {
  const made = await cli([EDIT, 'Done.'])
  write(made.root, { file: 'old' })
  const args = ['run', 'Work', '--no-plan', '--id', made.id]
  expect((await made.start(args, { NODE_OPTIONS: KILL_HOOK, KILL_AT: point }).ended).code).toBeNull()
  write(made.root, { mine: 'mine' })
  return made
}

test.concurrent.each([
  ['call.recorded', 'resume', []],
  ['call.recorded', 'cancel', []],
  ['call.ran', 'resume', [{ path: 'file', change: 'modified' }]],
  ['call.ran', 'cancel', [{ path: 'file', change: 'modified' }]],
])(
  'after a kill at %s and a %s, the diff and rewinds hold what was written',
  async (point, command, files) => {
    const { id, root, json } = await killedAt(point)
    await json(command, id)
    const end = read(root)

    expect((await json('show', id, '--diff')).files).toEqual(files)
    await json('rewind', id, '--to', '0')
    expect(read(root)).toEqual({ file: 'old', mine: 'mine' })
    await json('rewind', id, '--to', '1')
    expect(read(root)).toEqual(end)
  },
)

test.concurrent('a file that you change after such a kill is a clash', async () => {
  const { id, root, json } = await killedAt('call.ran')
  write(root, { file: 'mine' })
  await json('resume', id)

  expect(await json('show', id, '--diff')).toMatchObject({
    files: [],
    notices: [expect.stringContaining('not seen to end')],
  })
  expect(await json('rewind', id, '--to', '0')).toMatchObject({ status: 'needs_input', clashes: ['file'] })
})
