// What the last release leaves of `agentRun` and `planAndExecute`.
import { ask, command, delegate, insert, shell, turnOf, write, type Steps } from '../chaos/agent-script.js'
import { until } from '../support/cli.js'
import type { Seen } from '../support/scripted-model/index.js'
import type { Story, User } from './user.js'

const HIVE = { 'hive.txt': 'The hive is empty\n\n\n\nNotes\n', 'old.txt': 'old\n' }
const EDITED = { ...HIVE, 'hive.txt': 'The hive is empty\n\n\n\nMy notes\n', 'mine.txt': 'mine\n' }
/** A command's log has a line for each time that it ran. */
const STOCKED = {
  'hive.txt': 'The hive is empty no-more\n\n\n\nNotes\n',
  'clean.log': 'clean\n',
  'nectar.log': 'nectar\n',
  'seal.log': 'seal\n',
  'stores/pollen.txt': 'pollen\n',
}

const WORK: Steps = [
  [insert('hive.txt', 'empty', 'no-more')],
  [command('clean', 'rm -f old.txt')],
  [delegate('general', 'Forager')],
  [command('seal')],
  'The hive is stocked.',
]
const forager = (...first: Steps): Steps => [
  [command('nectar')],
  ...first,
  [write('stores/pollen.txt', 'pollen\n')],
  'Foraged.',
]
const AGENT = `export default { agents: [{ name: 'general', description: 'Does any task.', systemPrompt: 'Do it.' }] }`

const draft = (version: string) =>
  shell(
    `printf '%s\\n' 'Plan, ${version}' '## Verify' '\`\`\`sh' 'test -f seal.log' '\`\`\`' > /.hive/plan.md`,
  )
const PLANNING: Steps = [[ask('Which hive?')], [draft('first')], 'Planned.', [draft('second')], 'Revised.']

/** A follow-up or a fork is told to "Add NAME". Its steps are counted from there. */
const script =
  (...foragersOwn: Steps) =>
  (request: Seen) => {
    const { messages, tools } = request
    const from = messages.findLastIndex(({ role, text }) => role === 'user' && /Add \w+/.test(text))
    if (from >= 0) {
      const [, name] = /Add (\w+)/.exec(messages[from].text)
      return turnOf(name, [[command(name)], `Added ${name}.`], { ...request, messages: messages.slice(from) })
    }
    if (messages[0].text === 'Forager') return turnOf('forager', forager(...foragersOwn), request)
    return tools.includes('__write__') ? turnOf('main', WORK, request) : turnOf('planner', PLANNING, request)
  }

const agent = ({ root, write }: User) => (write(`../agent.mjs`, AGENT), ['--agent', `${root}/../agent.mjs`])
const run = (user: User, ...flags: string[]) => [
  'run',
  'Stock the hive',
  '--id',
  user.id,
  ...agent(user),
  ...flags,
]

function edit({ read, write }: User) {
  write('hive.txt', read('hive.txt').replace('Notes', 'My notes'))
  write('mine.txt', 'mine\n')
}

const pathsIn = ({ files }) => files.map(({ path }) => path).sort()

function expectStocked(user: User, result, verified?: true) {
  expect(result).toMatchObject({ code: 0, status: 'complete', response: 'The hive is stocked.' })
  expect(result.verified).toBe(verified)
  expect(result.usage.modelCalls).toBe(user.steps().length)
  expect(user.files()).toEqual(STOCKED)
}

async function expectRewindKeepsEdit(user: User) {
  edit(user)
  expect(await user.now('rewind', user.id, '--to', '0')).toMatchObject({ code: 0, clashes: [] })
  expect(user.files()).toEqual(EDITED)
}

const common = { files: HIVE, script: script() }

export const AGENT_STORIES: Story[] = [
  {
    ...common,
    id: 'asking',
    title: "a sub-agent's question is answered, and the work of both releases is rewound",
    script: script([ask('Which flowers?')]),
    before: (user) => user.old(...run(user, '--no-plan')),
    async after(user) {
      const shown = await user.now('show')
      expect(shown.questions).toMatchObject([{ questions: [{ question: 'Which flowers?' }] }])
      expect(pathsIn(shown)).toEqual(['clean.log', 'hive.txt', 'nectar.log', 'old.txt'])
      expectStocked(user, await user.now('answer', user.id, 'Clover', '--resume', ...agent(user)))
      expect(user.requests('forager 3')[0].last).toContain('Clover')
      await expectRewindKeepsEdit(user)
    },
  },
  {
    ...common,
    id: 'killed',
    title: "a run killed in a sub-agent's command is resumed, and continued with its conversation",
    before: (user) => user.oldKilledAt('call.ran 3', ...run(user, '--no-plan')),
    async after(user) {
      expect(user.read('nectar.log')).toBe('nectar\n')
      expectStocked(user, await user.now('resume', ...agent(user)))
      expect(user.steps()).toContain('forager 2, check 1')
      expect(
        await user.now('continue', 'Add wax', '--check', 'test -f wax.log', ...agent(user)),
      ).toMatchObject({
        follows: user.id,
        verified: true,
        files: [{ path: 'wax.log' }],
      })
      expect(user.requests('wax 1')[0].body).toMatch(/did clean.*The hive is stocked/)
      edit(user)
      await user.now('rewind', user.id, '--to', '0')
      expect(user.files()).toEqual({ ...EDITED, 'wax.log': 'wax\n' })
    },
  },
  {
    ...common,
    id: 'cancelled',
    title: 'a run killed in a command is cancelled, and what the command may have done is a clash',
    before: (user) => user.oldKilledAt('call.ran 2', ...run(user, '--no-plan')),
    async after(user) {
      user.write('mine.txt', 'mine\n')
      expect(await user.now('cancel', user.id)).toMatchObject({ status: 'interrupted', open: false })
      const left = user.files()
      const { code, clashes } = await user.now('rewind', user.id, '--to', '0')
      expect([code, clashes.sort()]).toEqual([3, ['clean.log', 'mine.txt', 'old.txt']])
      expect(user.files()).toEqual(left)
      await user.now('rewind', user.id, '--to', '0', '--on-clash', 'restore')
      expect(user.files()).toEqual(HIVE)
    },
  },
  {
    ...common,
    id: 'parked',
    title: 'a run parked at its limit of turns takes a note, and goes on',
    before: (user) => user.old(...run(user, '--no-plan', '--max-turns', '2')),
    async after(user) {
      expect(await user.now('show')).toMatchObject({ open: true, interrupted: { reason: 'max_turns' } })
      expectStocked(user, await user.now('continue', 'Mind the queen', '--max-turns', '20', ...agent(user)))
      expect(user.requests('main 3')[0].body).toContain('Mind the queen')
    },
  },
  {
    ...common,
    id: 'detached',
    title: "a detached run's process is stopped by `down`, and the call that waited for approval runs once",
    script: (request) => turnOf('main', [[command('seal')], 'Sealed.'], request),
    async before(user) {
      const { pid } = await user.old(...run(user, '--no-plan', '--approve-tools', 'shell', '--detach'))
      user.write('../detached.pid', String(pid))
      await until('its question', async () => (await user.old('show', user.id)).status === 'needs_input')
    },
    async after(user) {
      expect(() => process.kill(Number(user.read('../detached.pid')), 0)).toThrow('ESRCH')
      const result = await user.now('answer', user.id, 'yes', '--resume', ...agent(user))
      expect([result.response, user.files()]).toEqual(['Sealed.', { ...HIVE, 'seal.log': 'seal\n' }])
    },
  },
  {
    ...common,
    id: 'finished',
    title: 'a finished run is shown, and forked from a step',
    before: (user) => user.old(...run(user, '--no-plan')),
    async after(user) {
      const { patch } = await user.now('diff')
      expect(patch).toContain('-The hive is empty\n+The hive is empty no-more\n')
      edit(user)
      const fork = await user.now('rewind', user.id, '--to', '1', 'Add comb', ...agent(user))
      expect(fork).toMatchObject({ status: 'complete', response: 'Added comb.' })
      expect(user.requests('comb 1')[0].body).toMatch(/no-more/)
      expect(user.requests('comb 1')[0].body).not.toMatch(/did clean/)
      expect(user.files()).toEqual({
        ...EDITED,
        'hive.txt': 'The hive is empty no-more\n\n\n\nMy notes\n',
        'comb.log': 'comb\n',
      })
    },
  },
  {
    ...common,
    id: 'rewinding',
    title: 'a rewind that was killed among its files is finished, and undone',
    async before(user) {
      await user.old(...run(user, '--no-plan'))
      await user.oldKilledAt('merge.edited 2', 'rewind', user.id, '--to', '0')
    },
    async after(user) {
      expect([HIVE, STOCKED]).not.toContainEqual(user.files())
      expect(await user.now('rewind', user.id, '--to', '0')).toMatchObject({ code: 0 })
      expect(user.files()).toEqual(HIVE)
      expect(await user.now('rewind', user.id, '--undo')).toMatchObject({ code: 0 })
      expect(user.files()).toEqual(STOCKED)
    },
  },
  {
    ...common,
    id: 'in-review',
    title: 'a plan under review is revised and approved, and its check is run',
    async before(user) {
      await user.old(...run(user))
      await user.old('answer', user.id, 'The first', '--resume', ...agent(user))
    },
    async after(user) {
      const { planHash } = await user.now('show')
      const revised = await user.now(
        'revise',
        user.id,
        'More',
        '--plan',
        planHash,
        '--resume',
        ...agent(user),
      )
      expect(revised).toMatchObject({ code: 3, plan: { text: expect.stringContaining('Plan, second') } })
      expect(user.files()).toEqual(HIVE)
      expectStocked(user, await user.now('approve', user.id, '--resume', ...agent(user)), true)
      expect(user.requests('main 1')[0].body).toContain('Plan, second')
      await expectRewindKeepsEdit(user)
    },
  },
  {
    ...common,
    id: 'executing',
    title:
      'an approved plan killed with a reply stored is finished, unverified since its check never ran, and continued',
    async before(user) {
      await user.old(...run(user))
      await user.old('answer', user.id, 'The first', '--resume', ...agent(user))
      await user.oldKilledAt('reply.stored 4', 'approve', user.id, '--resume', ...agent(user))
    },
    async after(user) {
      expect(user.steps().at(-1)).toBe('forager 1')
      expectStocked(user, await user.now('resume', ...agent(user)))
      expect(await user.now('continue', 'Add wax', ...agent(user))).toMatchObject({ response: 'Added wax.' })
      expect(user.requests('wax 1')[0].body).toMatch(/The hive is stocked.*Plan, first/)
    },
  },
]

export const LEFT_FOR_SERVE: Omit<Story, 'title' | 'after'> = {
  id: 'for-serve',
  files: {},
  script: (request) =>
    turnOf('main', [[command('first')], [ask('Which flowers?')], [command('last')], 'Done.'], request),
  before: (user) => user.old('run', 'Ask', '--no-plan', '--id', user.id),
}
