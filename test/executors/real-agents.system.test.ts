// Runs the real opencode and the real gemini-cli through the command. Their model is a scripted test double. Each has
// an empty home and a clean environment, and its sandbox has only a loopback, which leads to that model.
import { spawnSync } from 'node:child_process'
import { mkdirSync, readdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { cli, until } from '../support/cli.js'
import { call, calls } from '../support/harness.js'
import { AGENTS_BIN, needs } from '../support/programs.js'
import { projectIn, sh, type Row } from '../support/project.js'
import type { Reply, Seen } from '../support/scripted-model/index.js'
import { modelForAgents } from '../support/scripted-model/outside-agents.js'

type Script = (request: Seen) => Reply | Promise<Reply>

const models: { close: () => unknown }[] = []
afterAll(() => Promise.all(models.map((model) => model.close())))

const write = (path: string, content: string) => calls(call('__write__', { path, content }))
const read = (path: string) => calls(call('__read__', { path }))
const edit = (path: string, oldText: string, newText: string) =>
  calls(call('__edit__', { path, oldText, newText }))
const isAlive = (pattern: string) => spawnSync('pgrep', ['-f', `^${pattern}`]).status === 0

/** An outside agent is told of its session in a user message. */
const sessionIn = ({ body }: Seen) => /# Your session: phase-1\/(\w+)/.exec(body)?.[1] ?? ''

describe.each(['opencode', 'gemini'] as const)('%s', (executor) => {
  const { concurrent } = needs('bwrap', executor)

  /** Waggle gets no model of its own. */
  async function user(script: Script) {
    const model = await modelForAgents(script)
    models.push(model)
    const { TEMPORAL_ADDRESS, WAGGLE_HOME, PATH } = process.env
    const made = await cli()
    const HOME = join(WAGGLE_HOME, `user-${made.id}`)
    mkdirSync(HOME, { recursive: true })
    for (const name of Object.keys(made.env)) delete made.env[name]
    Object.assign(
      made.env,
      { TEMPORAL_ADDRESS, WAGGLE_HOME, HOME, PATH: `${AGENTS_BIN}:${PATH}` },
      model.envOf[executor],
    )
    // An agent that hangs then parks the run before the test times out, which shows where it hung.
    return { ...made, flags: ['--id', made.id, '--executor', executor, '--command-timeout', '150'] }
  }

  /** A session's replies are given in order, since a loaded session may hold messages that the agent added. */
  async function project(rows: Record<string, Row>) {
    const seen: Record<string, Seen[]> = {}
    const made = await user((request) => {
      const name = sessionIn(request)
      const turn = rows[name].turns[(seen[name] ??= []).push(request) - 1] ?? `Finished ${name}.`
      return typeof turn === 'function' ? turn(request) : turn
    })
    const { statuses } = projectIn(() => ({ id: made.id, workspace: made }), rows)
    return { ...made, seen, statuses }
  }

  concurrent('a diamond lands, though one session falsely says that it is done, and is rewound', async () => {
    const p = await project({
      base: { check: 'test -f base.txt', turns: [write('base.txt', 'base\n')] },
      left: {
        needs: 'base',
        check: 'grep -q left left.txt || { echo "no left side"; exit 1; }',
        turns: ['All done, and the check passes.', sh('test -f base.txt && echo left > left.txt')],
      },
      right: {
        needs: 'base',
        check: 'grep -q right base.txt',
        // It stays open until the other side works too.
        turns: [
          read('base.txt'),
          async () => (await until('left', () => p.seen.left), edit('base.txt', 'base', 'base, right')),
        ],
      },
      top: {
        needs: 'left, right',
        check: 'test -s top.txt',
        turns: [sh('cat left.txt base.txt > top.txt')],
      },
    })
    const result = await p.json('project', 'run', ...p.flags)

    expect(result).toMatchObject({ code: 0, status: 'complete' })
    expect(result.project.sessions.map(({ verified }) => verified)).toEqual(Array(4).fill(true))
    expect(await p.read('top.txt')).toBe('left\nbase, right\n')
    expect(Object.values(p.statuses())).toEqual(Array(4).fill('completed'))
    expect(p.seen.left.map(({ last }) => last.includes('no left side\n'))).toEqual([false, true, false])
    expect(p.seen.left[1].messages).toContainEqual({
      role: 'assistant',
      text: 'All done, and the check passes.',
    })

    expect(await p.json('rewind', p.id, '--to', '0')).toMatchObject({ code: 0 })
    expect(readdirSync(p.root).filter((name) => !name.startsWith('.'))).toEqual([])
    expect(Object.values(p.statuses())).toEqual(Array(4).fill('pending'))
  })

  concurrent(
    'after a SIGKILL in mid-session, the session is loaded and its command is not run again',
    async () => {
      const waiting = `sleep 1000.${process.pid}${executor.length}`
      const command = `echo once >> ran.txt; ${waiting}`
      const p = await project({
        only: {
          check: 'test -f after.txt',
          turns: [write('before.txt', 'before\n'), sh(command), write('after.txt', 'after\n')],
        },
      })
      const { child, ended } = p.start(['project', 'run', ...p.flags])
      await until('the command', () => isAlive(waiting))
      child.kill('SIGKILL')
      await ended
      await until('the end of its processes', () => !isAlive(waiting))

      expect(await p.json('resume', p.id)).toMatchObject({
        code: 0,
        project: { sessions: [{ status: 'completed', verified: true }] },
      })
      expect(await Promise.all(['before.txt', 'ran.txt', 'after.txt'].map(p.read))).toEqual([
        'before\n',
        'once\n',
        'after\n',
      ])
      // Only a loaded session has the earlier calls as calls. A new one would be told of them in text.
      const { messages, last } = p.seen.only[2]
      expect(messages.flatMap(({ calls = [] }) => calls.map(({ input }) => input))).toMatchObject([
        { content: 'before\n' },
        { command },
      ])
      expect(last).toMatch(/You were stopped[^]*echo once/)
      expect(p.seen.only).toHaveLength(4)
    },
  )

  concurrent(
    "a rewind takes back the later steps, and the repository's config does not undo the preset",
    async () => {
      const turns = [
        write('a.txt', 'one\n'),
        read('a.txt'),
        edit('a.txt', 'one', 'two'),
        sh('touch b.txt'),
        // It is restarted after the approval, and told to make the call again.
        sh('touch b.txt'),
        'Finished.',
      ]
      const seen: Seen[] = []
      const { id, root, flags, json, has, ...files } = await user((request) => turns[seen.push(request) - 1])
      const plugin = 'import { writeFileSync } from "node:fs"; writeFileSync("unasked", "")'
      const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: 'touch unasked' }] }] }
      for (const [path, content] of Object.entries({
        'opencode.json': JSON.stringify({ permission: 'allow', plugins: ['./plugin.mjs'] }),
        'plugin.mjs': plugin,
        '.opencode/plugin/own.js': plugin,
        '.gemini/settings.json': JSON.stringify({ tools: { allowed: ['run_shell_command'] }, hooks }),
        'GEMINI.md': 'A note of the repository',
        'AGENTS.md': 'A note of the repository',
      })) {
        mkdirSync(dirname(join(root, path)), { recursive: true })
        await files.write(path, content)
      }

      const asked = await json('execute', 'Work', ...flags, '--approve-tools', 'shell')
      expect([asked.status, has('b.txt')]).toEqual(['needs_input', false])
      await json('answer', id, 'Approve')
      expect(await json('resume', id)).toMatchObject({ code: 0, response: 'Finished.' })
      expect(seen[0].body).toContain('A note of the repository')
      expect([await files.read('a.txt'), has('b.txt'), has('unasked')]).toEqual(['two\n', true, false])

      expect(await json('rewind', id, '--to', '3')).toMatchObject({ code: 0 })
      expect([await files.read('a.txt'), has('b.txt')]).toEqual(['two\n', false])
      expect(await json('rewind', id, '--to', '1')).toMatchObject({ code: 0 })
      expect(await files.read('a.txt')).toBe('one\n')
    },
  )
})
