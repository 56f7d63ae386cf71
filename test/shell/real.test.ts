import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { createReadStream, existsSync } from 'node:fs'
import { createServer, type AddressInfo } from 'node:net'
import { pathToFileURL } from 'node:url'
import { builtFile } from '../../src/adapters/fs/paths.js'
import { needs } from '../support/programs.js'
import { succeeded, workspaceWith } from './workspace.js'

const onLinux = process.platform === 'linux'

function behavesLikeBash(sandbox: boolean) {
  const workspace = () => workspaceWith({}, { access: 'write', sandbox })

  test('writes files, keeps stdout and stderr in order, and has no stdin', async () => {
    const { run, read } = workspace()
    let streamed = ''
    const result = await run('echo é > f; cat; echo 1; echo 2 >/dev/stderr; echo 3; exit 7', {
      onOutput: (chunk) => (streamed += chunk),
    })
    expect(result).toEqual({ output: '1\n2\n3\n', exitCode: 7, ended: 'exited' })
    expect([streamed, read('f')]).toEqual([result.output, 'é\n'])
  })

  test('takes a command too long for an argument', async () => {
    const command = `wc -c <<EOF | tr -d ' '\n${'x'.repeat(300_000)}\nEOF`
    expect(await workspace().run(command)).toEqual(succeeded('300001\n'))
  })

  test('passes on no secret and none of its own settings', async () => {
    const { run, request } = workspace()
    const env = { ...request.env, OPENAI_API_KEY: 'k', WAGGLE_MODEL: 'm', TEMPORAL_ADDRESS: 't', KEPT: 'yes' }
    const command = 'echo $OPENAI_API_KEY $WAGGLE_MODEL $TEMPORAL_ADDRESS $KEPT'
    expect(await run(command, { env })).toEqual(succeeded('yes\n'))
  })

  test('lets a command print 100 MB, and drops the middle on whole characters', async () => {
    const { output, ended, exitCode } = await workspace().run('echo a; yes 🐝🐝 | head -n 11111111; echo z')
    expect([ended, exitCode, output.slice(0, 2), output.slice(-2)]).toEqual(['exited', 0, 'a\n', 'z\n'])
    expect(output.match(/\[(\d+) bytes of output left out]/)?.[1]).toBe(String(100_000_003 - 16 * 2 ** 20))
    expect(output.includes('\uFFFD')).toBe(false)
  })

  /** The children hold a named pipe open, so its end shows that all of them are gone. */
  function withChildren() {
    const space = workspace()
    execFileSync('mkfifo', [space.path('alive')])
    const gone = once(createReadStream(space.path('alive')).resume(), 'end')
    const ownGroup = onLinux ? '(set -m; sleep 600 &);' : ''
    return { ...space, gone, start: `exec 9>alive; sleep 600 & ${ownGroup} echo started` }
  }

  test('background children end with the command', async () => {
    const { run, start, gone } = withChildren()
    expect(await run(start)).toEqual(succeeded('started\n'))
    await gone
  })

  test('all ends at the time limit', async () => {
    const { run, path } = workspace()
    expect(await run('sleep 600; touch late', { timeoutMs: 100 })).toMatchObject({ ended: 'timeout' })
    expect(existsSync(path('late'))).toBe(false)
  })

  test('all ends on abort', async () => {
    const { run, start, gone, path } = withChildren()
    const abort = new AbortController()
    const result = await run(`${start}; wait; touch late`, {
      signal: abort.signal,
      onOutput: () => abort.abort(),
    })
    expect(result).toMatchObject({ output: 'started\n', ended: 'aborted' })
    await gone
    expect(existsSync(path('late'))).toBe(false)
  })

  test('all ends when the worker is killed', async () => {
    const { request, start, gone, path } = withChildren()
    const worker = startScript({ ...request, command: `${start}; wait; touch late` })
    await once(worker.stdout, 'data')
    worker.kill('SIGKILL')
    await gone
    expect(existsSync(path('late'))).toBe(false)
  })
}

function startScript(request: object) {
  const script = `
    import { runShell } from '${pathToFileURL(builtFile('adapters/shell/index.js'))}'
    await runShell({ ...${JSON.stringify(request)}, signal: new AbortController().signal, onOutput: console.log })`
  return spawn(process.execPath, ['--input-type=module', '-e', script])
}

describe('with the sandbox off', () => behavesLikeBash(false))

needs('bwrap').describe('in bubblewrap', () => {
  behavesLikeBash(true)

  test('only the workspace, a temp folder that lasts and package caches are writable', async () => {
    const { run, path, read } = workspaceWith({ '../home/.npm/old': '' }, { access: 'write' })
    expect((await run('touch ~/new')).output).toContain('Read-only file system')
    await run('touch ../beside; echo kept > /tmp/note; echo cached > ~/.npm/new')
    expect(await run('cat $TMPDIR/note; mkdir -p $PIP_CACHE_DIR')).toEqual(succeeded('kept\n'))
    expect([existsSync(path('../beside')), read('../home/.npm/new')]).toEqual([false, 'cached\n'])
  })

  test('credentials, WAGGLE_HOME, /run and the worker are hidden', async () => {
    const hidden = ['.ssh/id', '.aws/credentials', '.npmrc', '.config/gh/hosts.yml', '.waggle/store/a']
    const shown = ['.gitconfig', '.waggle/outputs/a', '.waggle/work/a']
    const files = [...hidden, ...shown].map((name) => [`../home/${name}`, `${name}\n`])
    const { run, path, read } = workspaceWith(Object.fromEntries(files), { access: 'write' })
    const { output } = await run(
      `exec 2>/dev/null; touch new; cd ~; cat ${[...hidden, ...shown].join(' ')}; ls -A /run
      touch .waggle/outputs/b && echo wrote; test -e /proc/${process.pid}/environ && echo worker`,
      {
        workspace: { root: path('../home/.waggle/work'), scratch: false },
        readable: [path('../home/.waggle/outputs'), path('../home/.waggle/not-yet')],
      },
    )
    expect(output).toBe(`${shown.join('\n')}\n`)
    expect(read('../home/.waggle/work/new')).toBe('')
  })

  test('the network is off until it is allowed, and the failure says how', async () => {
    const { run } = workspaceWith({}, { access: 'write' })
    const server = createServer((socket) => socket.end('hello\n')).listen(0, '127.0.0.1')
    await once(server, 'listening')
    const command = `cat </dev/tcp/127.0.0.1/${(server.address() as AddressInfo).port}`
    const [off, on] = [await run(command), await run(command, { allowNetwork: true })]
    server.close()
    expect(off).toMatchObject({ exitCode: 1, output: expect.stringContaining('--allow-network') })
    expect(on).toEqual(succeeded('hello\n'))
  })
})
;(onLinux ? describe : describe.skip)('without bubblewrap', () => {
  test('nothing runs, and the message names both fixes', async () => {
    const { run, root, path } = workspaceWith({}, { access: 'write' })
    await expect(run('echo > ran', { env: { PATH: root } })).rejects.toThrow(
      /install bubblewrap.*--sandbox off/,
    )
    expect(existsSync(path('ran'))).toBe(false)
  })
})

test('a warm thread does not keep a script from exiting', async () => {
  const script = startScript({ ...workspaceWith({}).request, command: 'echo hi' })
  expect(await once(script, 'exit')).toEqual([0, null])
})

needs('bwrap').concurrent(
  'after a cherry-pick in a linked worktree, the hint clears what git could not',
  async () => {
    const { run, path } = workspaceWith(
      { '../home/.gitconfig': '[user]\nname = A\nemail = a@b.test\n' },
      { access: 'write' },
    )
    const setUp =
      'git init -q && git commit -qm 1 --allow-empty && git worktree add -qb side ../tree && touch a && git add a && git commit -qm 2 && git tag two'
    await run(setUp, { sandbox: false })
    const workspace = { root: path('../tree'), gitDir: path('.git/worktrees/tree'), scratch: false }
    const { output } = await run('git cherry-pick two', { workspace })
    const remedy = /remove it: (.*)/.exec(output)?.[1]
    expect(await run(`${remedy} && ls && git status`, { workspace })).toEqual(
      succeeded('a\nOn branch side\nnothing to commit, working tree clean\n'),
    )
  },
)
