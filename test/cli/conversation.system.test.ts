// The conversation at a real terminal. The model is a scripted test double.
import { mkdir, readFile, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { lastStart } from '../../src/temporal/record.js'
import { ask, cli, shell, until, writePlan } from '../support/cli.js'
import { gate } from '../support/gate.js'
import { needs } from '../support/programs.js'
import { atTerminal, withTmux } from '../support/terminal.js'

/** Matches once the screen shows the ends of this many turns, and the prompt after them. */
const ended = (turns: number) => new RegExp(`(\\(\\d+ model calls?[^]*){${turns}}\\n(plan|execute) ❯.*\\n.*$`)
const userTexts = ({ messages }) => messages.filter(({ role }) => role === 'user').map(({ text }) => text)

withTmux(
  '"Shall I also…?" gets a yes; edits show, /diff has them whole, and /rewind takes one turn back',
  async () => {
    const place = await cli([
      shell('seq 100 > a.txt'),
      'Shall I also \x1b[2Jmake b.txt?',
      {
        calls: [
          ...shell('echo bee > b.txt').calls,
          { name: 'TaskCreate', input: { subject: 'Make c.txt', description: 'Later' } },
        ],
      },
      'Made b.',
      'Only a.',
    ])
    const { model, has } = place

    await atTerminal(place, ['--check', 'test -f a.txt'], async ({ sees, say, press }) => {
      await sees('plan ❯')
      await press('BTab')
      await sees('execute ❯')
      await say('Make a.txt')
      const first = await sees(ended(1))
      expect(first).toMatch(
        /a\.txt new \+100[^]*… 65 more lines[^]*Shall I also make b\.txt\?[^]*✓ test -f a\.txt[^]*1 file changed:\n +added +a\.txt/,
      )
      expect(first).not.toContain('+99\n')
      await say('/diff')
      await sees('+99\n')

      await say('yes')
      expect(await sees(ended(2))).toMatch(/\+bee[^]*added +b\.txt\n +1 task left:\n.*Make c\.txt/)
      expect(model.requests[2].body).toContain('Shall I also')
      expect(model.requests[2].last).toContain('yes')
      await say('/cost')
      await sees('Total: 4 model calls')

      await say('/rewind')
      await sees('Rewound "yes"')
      expect([has('a.txt'), has('b.txt')]).toEqual([true, false])
      await say('/usr/bin is not a command')
      await sees('Only a.')
      await sees(ended(3))
      await press('C-d')
      await sees('exit code 0, terminal restored')
    })
    expect(model.requests[4].body).toContain('Shall I also')
    expect(model.requests[4].body).not.toContain('Made b.')
    expect(model.requests[4].last).toContain('/usr/bin is not a command')
  },
)

withTmux('a note during the first of two calls is read before the second', async () => {
  const calls = ['touch started; until [ -e go ]; do sleep 0.1; done', 'touch second'].flatMap(
    (command) => shell(command).calls,
  )
  const place = await cli([{ calls }, 'Skipped it.'])

  await atTerminal(place, ['--no-plan'], async ({ sees, say }) => {
    await sees('execute ❯')
    await say('Do both')
    await until('the first call', () => place.has('started'))
    await say('Skip the second')
    await sees('waiting for the agent: Skip the second')
    await place.write('go', '')
    const screen = await sees(ended(1))
    expect(screen).toMatch(/\n❯ Skip the second\n[^]*Skipped it\./)
    expect(screen).not.toContain('waiting for the agent')
  })
  expect(place.has('second')).toBe(false)
  expect(place.model.requests[1].last).toContain('Skip the second')
})

withTmux(
  'a plan is revised by typing, edited and approved, and nothing typed earlier decides on it',
  async () => {
    const planned = gate()
    const script = [
      writePlan('Use Redis'),
      planned.holds('Planned.'),
      writePlan('Keep 500 in memory'),
      'Revised.',
      shell('touch cache.js'),
      'Built.',
    ]
    const place = await cli(() => (typeof script[0] === 'function' ? script.shift()() : script.shift()), {
      VISUAL: `perl -pi -e 's/500/900/'`,
    })
    const { model, has } = place

    await atTerminal(place, [], async ({ sees, say, type, press }) => {
      await sees('plan ❯')
      await say('Add a cache')
      await until('the second request', () => model.requests.length === 2)
      await type('ye')
      await sees('note ❯ ye')
      planned.open()
      await sees('1. Approve')
      await say('s')
      await sees('set aside (↑ recalls it): yes')
      await press('Enter')
      await sees('Choose first')

      await say('No Redis, please')
      await sees(/Keep 500 in memory[^]*1\. Approve/)
      await say('2')
      await sees(/Keep 900 in memory[^]*1\. Approve/)
      expect(has('cache.js')).toBe(false)
      await press('Down', 'Enter')
      expect(await sees(ended(1))).toMatch(/added +cache\.js\n\nexecute ❯ yes\n/)
    })
    expect(model.requests[2].last).toContain('No Redis, please')
    expect(model.requests[4].body).toContain('Keep 900 in memory')
    expect(model.requests[4].body).toContain('No Redis, please')
    expect(model.requests).toHaveLength(6)
  },
)

withTmux('questions and approvals are answered in place', async () => {
  const place = await cli([
    ask({ question: 'How many workers?', options: ['2', '4'] }, { question: 'Named what?' }),
    shell('touch one'),
    shell('touch two'),
    'Done.',
  ])

  await atTerminal(place, ['--no-plan', '--approve-tools', 'shell'], async ({ sees, say }) => {
    await sees('execute ❯')
    await say('Set up')
    await sees('2. 4')
    await say('2')
    await sees('Type your answer')
    await say('pool')
    await sees(/touch one"[^]*1\. Approve/)
    await say('y')
    await sees(/touch two"[^]*1\. Approve/)
    await say('Not that one')
    await sees(ended(1))
  })
  expect(place.model.requests[1].last).toMatch(/Answer: 2\n[^]*Answer: pool/)
  expect(place.model.requests[3].last).toContain('They said: Not that one')
  expect([place.has('one'), place.has('two')]).toEqual([true, false])
})

withTmux('Esc stops a reply and a command, and the conversation goes on', async () => {
  const place = await cli([
    { text: 'Thinking about it at some length', stall: true },
    shell('echo step-$((6 * 7)); sleep 300; touch finished'),
    'Still here.',
  ])

  await atTerminal(place, ['--no-plan'], async ({ sees, say, press }) => {
    await sees('execute ❯')
    await say('First task')
    await sees('│ Thinking')
    await press('Escape')
    await sees(ended(1))
    await say('Second task')
    await sees('step-42')
    await say('Unread note')
    await sees('waiting for the agent')
    await press('Escape')
    await sees(/cancelled[^]*cancelled[^]*❯ Unread note\s+The agent has not read this yet/)
    await say('Third task')
    await sees('Still here.')
  })
  expect(place.has('finished')).toBe(false)
  expect(userTexts(place.model.requests[2]).join('\n')).toMatch(
    /First task[^]*Second task[^]*Unread note[^]*Third task/,
  )
  expect(place.model.requests[2].body.match(/Unread note/g)).toHaveLength(1)
})

withTmux('a paste is not sent until Enter; the history outlives the process, without secrets', async () => {
  const secret = 'made-up-token-for-a-test'
  const place = await cli(['Read it.', 'Again.'], { DEMO_TOKEN: secret })
  const env = await place.ownHome()
  const pasted = `all:\n\techo 日本語 🐝\n/exit\nkey ${secret}`
  const terminal = { root: place.root, env }

  await atTerminal(terminal, [], async ({ sees, paste, press, type, resize, kill }) => {
    await sees('plan ❯')
    await paste(pasted)
    await sees('echo 日本語 🐝')
    expect(place.model.requests).toHaveLength(0)
    await press('Enter')
    await sees(ended(1))
    await type('日本語日本語 one two three four five six seven')
    await sees('six seven')
    await resize(30)
    await sees(/ {7}.*seven\nTab/)
    await resize(100)
    // A resize neither leaves a copy of the line, nor wipes what is above it.
    const screen = await sees('日本語日本語 one two three four five six seven')
    expect(screen.match(/Waggle in|nothing was changed|plan ❯/g)).toEqual([
      'Waggle in',
      'nothing was changed',
      'plan ❯',
    ])
    await kill('SIGTERM')
    await sees('exit code 0, terminal restored')
  })
  const hidden = pasted.replace(secret, '[DEMO_TOKEN hidden]')
  expect(place.model.requests[0].last).toContain(hidden)
  const history = join(env.WAGGLE_HOME, 'input-history.jsonl')
  expect(await readFile(history, 'utf8')).not.toContain(secret)
  expect((await stat(history)).mode & 0o777).toBe(0o600)

  // A new task does not go on with the conversation that is offered.
  await atTerminal(terminal, [], async ({ sees, press }) => {
    await sees('Enter: go on with the last')
    await press('Up')
    await sees('plan ❯ 日本語日本語 one')
    await press('Up', 'Enter')
    await sees('Again.')
  })
  expect(place.model.requests[1]).toMatchObject({ turn: 0, last: expect.stringContaining(hidden) })
})

withTmux('leaving pauses a turn at its review, and going on returns to it', async () => {
  const place = await cli([
    'It is a library.',
    writePlan('Paint it blue'),
    'Planned.',
    shell('echo blue > colour'),
    'Painted.',
  ])

  await atTerminal(place, [], async ({ sees, say, kill }) => {
    await sees('plan ❯')
    await say('What is this?')
    await sees(ended(1))
    await say('Paint it')
    await sees('1. Approve')
    await kill('SIGHUP')
    await sees(/The turn is paused[^]*exit code 0, terminal restored/)
  })
  await atTerminal(place, [], async ({ sees, press, hangUp }) => {
    await sees('Enter: go on with the last')
    await press('Enter')
    await sees('1. Approve')
    expect(await hangUp()).toBe(0)
  })
  await atTerminal(place, [], async ({ sees, say, press }) => {
    await sees(/Last conversation.*Paint it[^]*plan ❯/)
    await press('Enter')
    await sees(/❯ What is this\?\nIt is a library\.[^]*❯ Paint it\n[^]*Paint it blue[^]*1\. Approve/)
    await say('approve')
    await sees(ended(1))

    await place.write('colour', 'red\n')
    await say('/rewind')
    await sees('1. Keep mine')
    await say('1')
    await sees('Kept your colour')
  })
  expect(await place.read('colour')).toBe('red\n')
  expect(place.model.requests).toHaveLength(5)
})

withTmux(
  'a message that cannot be sent stays on the line, and a parked turn is resumed with a higher limit',
  async () => {
    const place = await cli([shell('true'), 'Done.'])

    await atTerminal(
      place,
      ['--no-plan', '--model', 'nowhere:thing', '--max-turns', '1'],
      async ({ sees, say, press }) => {
        await sees('execute ❯')
        await say('Keep this text')
        await sees(/✗.*nowhere[^]*execute ❯ Keep this text\n/)
        await press('C-c')
        await say('/modle')
        await sees('There is no command /modle')
        await press('C-u')
        await say(`/model ${place.env.WAGGLE_MODEL}`)
        await sees('from your next message on')
        await press('Up', 'Up', 'Enter')
        await sees('parked · /resume')
        await say('/resume --max-turns 5')
        await sees(ended(1))
      },
    )
    expect(place.model.requests[0].last).toContain('Keep this text')
    expect(place.model.requests).toHaveLength(2)
  },
)

withTmux(
  'after SIGKILL of the process and the server, the conversation goes on with nothing lost or repeated',
  async () => {
    const place = await cli([
      shell('echo one >> log'),
      'Shall I go on?',
      shell('echo two >> log'),
      shell('echo three >> log; touch started; sleep 300'),
      shell('echo four >> log'),
      'Counted.',
      'Four lines.',
    ])
    const env = await place.ownHome()
    const terminal = { root: place.root, env }

    await atTerminal(terminal, ['--no-plan'], async ({ sees, say, kill }) => {
      await sees('execute ❯')
      await say('Count')
      await sees(ended(1))
      await say('yes')
      await until('the third command', () => place.has('started'))
      await say('Stop at four')
      await sees('waiting for the agent')
      const server = await lastStart(join(env.WAGGLE_HOME, 'server'))
      await kill('SIGKILL')
      process.kill(server.record.process.pid, 'SIGKILL')
      await sees('exit code 137')
    })
    await atTerminal(terminal, [], async ({ sees, say, press }) => {
      await sees('Enter: go on with the last')
      await press('Enter')
      expect(await sees(ended(1))).toMatch(
        /❯ Count\nShall I go on\?[^]*❯ yes[^]*\+two[^]*❯ Stop at four[^]*Counted\./,
      )
      await say('How many?')
      await sees(ended(2))
    })
    const { requests } = place.model
    expect(await place.read('log')).toBe('one\ntwo\nthree\nfour\n')
    expect(requests.map(({ turn }) => turn)).toEqual([0, 1, 2, 3, 4, 5, 6])
    expect(requests[6].body.match(/Stop at four/g)).toHaveLength(1)
  },
)

withTmux('at a terminal, a mistyped command or flag is still an error', async () => {
  const place = await cli()
  for (const args of [['rnu'], ['--modle', 'x'], ['--model', 'x', 'run'], ['--workspace', 'missing']])
    await atTerminal(place, args, ({ sees }) => sees(/^waggle: [^]*exit code 2, terminal restored/))
})

withTmux('a server outlives its turn, /open reaches it, and leaving ends it', async () => {
  const port = 20_000 + Math.floor(Math.random() * 10_000)
  const serve = `node -e "http.createServer((_, reply) => reply.end('Hello')).listen(${port}, '127.0.0.1')"`
  const place = await cli([
    { calls: [{ name: '__shell__', input: { command: serve, background: true } }] },
    shell(`until node -e "fetch('http://127.0.0.1:${port}')" 2>/dev/null; do sleep 0.1; done`),
    'It runs.',
  ])

  await atTerminal(place, ['--no-plan'], async ({ sees, say }) => {
    await sees('execute ❯')
    await say('Start the server')
    expect(await sees(ended(1))).toContain(`/open ${port}`)
    await say(`/open ${port}`)
    const [, url] = /is open at (\S+)/.exec(await sees('until you leave'))
    expect(await (await fetch(url)).text()).toBe('Hello')
    await say('/exit')
    await sees('exit code 0')
    await expect(fetch(url)).rejects.toThrow()
  })
})

withTmux('/image attaches a file to the next message, and refuses what is no image', async () => {
  const place = await cli(['A dot.'])
  const gif = 'R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7'
  await writeFile(join(place.root, 'a dot.gif'), Buffer.from(gif, 'base64'))
  await place.write('notes.txt', 'Words')

  await atTerminal(place, [], async ({ sees, say }) => {
    await sees('plan ❯')
    await say('/image notes.txt')
    await sees('cannot be attached')
    await say('/image a\\ dot.gif')
    await sees('for the next turn: a dot.gif')
    await say('What is this?')
    expect(await sees(ended(1))).not.toContain('for the next turn')
  })
  expect(place.model.requests[0].body).toContain(gif)
})

// The fake bwrap breaks only Linux's sandbox.
needs('tmux', 'bwrap').concurrent(
  'going on with no sandbox is asked in place, and a refusal keeps the message',
  async () => {
    const place = await cli([shell('touch made'), 'Done.'])
    const bin = join(place.root, 'bin')
    await mkdir(bin)
    await writeFile(join(bin, 'bwrap'), '#!/bin/sh\nexit 1\n', { mode: 0o755 })
    const env = { ...place.env, PATH: `${bin}:${place.env.PATH}` }

    await atTerminal({ root: place.root, env }, ['--no-plan'], async ({ sees, say, press }) => {
      await sees('execute ❯')
      await say('Make it')
      await sees('2. Yes')
      await press('Escape')
      await sees(/✗[^]*execute ❯ Make it\n/)
      expect(place.model.requests).toHaveLength(0)
      await press('Enter')
      await sees('2. Yes')
      await say('yes')
      await sees(ended(1))
    })
    expect(place.has('made')).toBe(true)
  },
)

withTmux('a new task can stop the turn that an earlier conversation left open', async () => {
  const place = await cli([ask({ question: 'Which colour?' }), 'Swept.'])
  expect(await place.json('run', 'Paint', '--no-plan', '--id', place.id)).toMatchObject({ code: 3 })

  await atTerminal(place, ['--no-plan'], async ({ sees, say }) => {
    await sees('execute ❯')
    await say('Sweep')
    await sees(/still open here \(needs an answer\): Paint[^]*1\. Stop it/)
    await say('1')
    await sees(ended(1))
  })
  expect(await place.json('show', place.id)).toMatchObject({ interrupted: { reason: 'cancelled' } })
  expect(place.model.requests[1]).toMatchObject({ turn: 0, last: expect.stringContaining('Sweep') })
})
