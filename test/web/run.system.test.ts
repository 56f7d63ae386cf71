// The screen of a run. The model is a scripted test double.
import type { Page } from 'playwright-core'
import { checkScreen, openPage, withChromium } from '../support/browser.js'
import { ask, cli, shell, until, writePlan } from '../support/cli.js'
import { gate } from '../support/gate.js'
import { serving } from '../support/serve.js'

const SCRIPT = '<script>alert(1)</script><img src="x.png" onerror="alert(2)">'
const call = (name: string, input: object) => ({ name, input })
const agentRun = (task: string, workspace: string, more = {}) => ({
  kind: 'agentRun',
  task,
  workspace,
  ...more,
})

const conversationOf = (page: Page) => page.getByRole('region', { name: 'Conversation' })
const timesShown = async (page: Page, text: string) =>
  (await conversationOf(page).innerText()).split(text).length - 1
const press = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true }).click()
const statusIs = (page: Page, text: string) =>
  page.locator('.badge').getByText(text, { exact: true }).waitFor()

withChromium.describe('the screen of a run', () => {
  test('shows each call whole, a sub-agent, and a failing check as failing, and markup stays text', async () => {
    const { server, root } = await serving(({ messages, turn }) => {
      if (messages[0].text.startsWith('Look around')) return 'The sub-agent’s report.'
      const first = {
        text: `Starting ${SCRIPT}`,
        thinking: 'Let me think.',
        calls: [
          call('__shell__', { command: `echo '${SCRIPT}'; seq 1 900 # ${'long '.repeat(60)}END-OF-INPUT` }),
          call('__sub_agent__', { agent: 'explore', prompt: 'Look around' }),
        ],
      }
      return turn === 0 ? first : 'All done, and everything passes.'
    })
    const id = await server.startRun(
      agentRun('Fix it', root, { check: 'echo "2 tests failed"; test -f fixed' }),
    )
    const page = await openPage(server, `/runs/${id}`)
    await statusIs(page, 'check fails')

    const verdict = page.getByRole('region', { name: 'Verdict' })
    expect(await verdict.innerText()).toMatch(/check failed \(exit code 1\)[^]*2 tests failed/)
    await until('each round of checks', async () => (await timesShown(page, 'check failed (exit')) >= 3)
    expect(await page.locator('main').innerText()).not.toMatch(/verified|check passed/)
    expect(await page.locator('.run-facts').innerText()).toContain('cost unknown')

    await page.locator('summary', { hasText: 'seq 1 900' }).click()
    await page.locator('pre', { hasText: 'END-OF-INPUT' }).waitFor()
    const numbers = Array.from({ length: 900 }, (_, index) => index + 1).join('\n')
    expect(await page.locator('pre', { hasText: '899' }).innerText()).toContain(`${SCRIPT}\n${numbers}`)
    expect(await timesShown(page, `Starting ${SCRIPT}`)).toBe(1)
    expect(await page.locator('main :is(script, img)').count()).toBe(0)
    await checkScreen(page, 'run-check-fails')

    await page.getByRole('link', { name: 'Conversation of main/explore-1' }).click()
    await page.getByRole('heading', { name: 'Conversation of main/explore-1' }).waitFor()
    await conversationOf(page).getByText('The sub-agent’s report.').waitFor()
    await checkScreen(page, 'run-sub-agent')

    await page.goto(`${server.url}/#/runs/nobody`)
    await page.getByRole('heading', { name: 'There is no such run' }).waitFor()
    await checkScreen(page, 'run-unknown')
    const outsider = await cli(['Not for this server.'])
    await outsider.waggle('execute', 'Work elsewhere', '--id', outsider.id)
    await page.goto(`${server.url}/#/runs/${outsider.id}`)
    await page.getByRole('heading', { name: 'This server may not open that run' }).waitFor()
    for (const path of ['transcript', 'lineage', 'calls/a.0', 'rewind-preview?agent=main&at=now'])
      expect((await server.get(`/runs/${outsider.id}/${path}`)).status).toBe(403)
    expect((await server.get(`/runs/${id}/calls/..%2F..%2Fspecs.0`)).status).toBe(404)
    expect((await server.get(`/runs/${id}/transcript?before=..%2Fx.main`)).body.field).toBe('before')
  })

  test('a reload in mid-stream, a lost connection and a hidden tab lose and double nothing', async () => {
    const [first, second, rest, offline, hidden] = [gate(), gate(), gate(), gate(), gate()]
    const held = { FIRST: first, OTHER: second, tool_calls: rest }
    const pace = (event: string) => Object.entries(held).find(([word]) => event.includes(word))?.[1].opened
    const replies = [
      () => ({ text: 'FIRST half OTHER half.', pace, ...shell('echo one') }),
      offline.holds({ text: 'While offline.', ...shell('echo two') }),
      hidden.holds('While hidden.'),
    ]
    const { server, root, model } = await serving(({ turn }) => replies[turn]())
    const id = await server.startRun(agentRun('Say some things', root))
    const page = await openPage(server, `/runs/${id}`)
    const shown = (text: string) => conversationOf(page).getByText(text).first().waitFor()
    const nextStream = () => page.waitForResponse(/\/events/).then((response) => response.request())

    await shown('Waiting for the model…')
    first.open()
    await shown('FIRST half')
    await checkScreen(page, 'run-streaming')
    await page.getByLabel('Your note').fill('half a thought')
    await page.reload()
    await shown('Waiting for the model…')
    await shown('Say some things')
    expect(await page.getByLabel('Your note').inputValue()).toBe('half a thought')
    second.open()
    await shown('… OTHER half.')
    rest.open()
    await conversationOf(page).getByRole('img', { name: 'done' }).waitFor()
    await shown('Waiting for the model…')

    await page.context().setOffline(true)
    await page.evaluate('window.stop()')
    await page.getByText('Waggle cannot be reached, so').waitFor()
    await checkScreen(page, 'run-offline')
    offline.open()
    await until('the third request', () => model.requests.length === 3)
    const [resumed] = await Promise.all([nextStream(), page.context().setOffline(false)])
    expect(resumed.headers()['last-event-id']).toBeTruthy()
    await shown('While offline.')

    // A headless browser hides no tab.
    const setHidden = (value: boolean) =>
      page.evaluate(`Object.defineProperty(document, 'hidden', { value: ${value}, configurable: true })
        document.dispatchEvent(new Event('visibilitychange'))`)
    await Promise.all([page.waitForEvent('requestfailed', (request) => request === resumed), setHidden(true)])
    hidden.open()
    await server.runWhen(id, 'complete')
    await setHidden(false)
    await statusIs(page, 'complete')
    await shown('While hidden.')
    const texts = [
      'Say some things',
      'FIRST half OTHER half.',
      'OTHER',
      'echo one',
      'While offline.',
      'echo two',
    ]
    for (const text of [...texts, 'While hidden.'])
      expect([text, await timesShown(page, text)]).toEqual([text, 1])
  })

  test('takes a note, a pause and a cancel, and shows an answer before the model has read it', async () => {
    const [first, never] = [gate(), gate()]
    const replies = [
      first.holds(shell('echo hello')),
      () => ask({ question: 'Which colour?' }),
      never.holds(''),
    ]
    const { server, root, model } = await serving(({ turn }) => replies[turn]())
    const id = await server.startRun(agentRun('Paint it', root))
    const page = await openPage(server, `/runs/${id}`)
    await until('the first request', () => model.requests.length === 1)

    await page.getByLabel('Your note').fill('Mind the edges')
    await page.keyboard.press('Control+Enter')
    await page.getByText('You · sent').waitFor()
    await page.reload()
    await page.getByText('You · sent').waitFor()
    first.open()
    await statusIs(page, 'needs an answer')
    await page.getByText('You · sent').waitFor({ state: 'detached' })
    expect(await timesShown(page, 'Mind the edges')).toBe(1)
    expect(model.requests[1].last).toContain('Mind the edges')
    await checkScreen(page, 'run-question')

    await server.post(`/runs/${id}/answer`, { answer: 'Ochre' })
    await until('the third request', () => model.requests.length === 3)
    await page.reload()
    await conversationOf(page).getByText('Answer: Ochre').waitFor()

    await press(page, 'Pause')
    await statusIs(page, 'paused')
    await checkScreen(page, 'run-paused')
    await press(page, 'Resume')
    await statusIs(page, 'running')
    await press(page, 'Cancel…')
    await checkScreen(page, 'run-cancel')
    await page.keyboard.press('Escape')
    expect((await server.get(`/runs/${id}`)).body.open).toBe(true)
    await press(page, 'Cancel…')
    await press(page, 'Cancel the run')
    await statusIs(page, 'cancelled')
  })

  test('pages a long conversation across its planner and its executor, and shows its output', async () => {
    const tasks = (text: string) => ({ text, calls: [call('TaskList', {})] })
    const script = [
      writePlan('# Count\n\nCount to fifty.'),
      'Planned.',
      ...Array.from({ length: 79 }, (_, index) => tasks(`Count ${index + 1}.`)),
      { calls: [call('__output__', { total: 79 })] },
    ]
    const { server, root } = await serving(script)
    const output = { type: 'object', properties: { total: { type: 'number' } } }
    const id = await server.startRun({
      ...agentRun('Count', root, { yes: true, maxTurns: 100, output }),
      kind: 'planAndExecute',
    })
    await server.runWhen(id, 'complete')
    const page = await openPage(server, `/runs/${id}`)
    const steps = page.locator('.steps > li')
    await page.getByText('"total": 79').waitFor()
    await page.getByText('Count 79.').waitFor()
    expect(await steps.count()).toBe(40)
    for (const text of ['Count 1.', 'Planned.']) {
      await press(page, 'Show earlier steps')
      await page.getByText(text, { exact: true }).waitFor()
    }
    const texts = (await server.get(`/runs/${id}/steps`)).body.map(({ text }) => text).filter(Boolean)
    expect((await steps.locator('.markdown').allInnerTexts()).map((text) => text.trim())).toEqual(texts)
    expect(await steps.getByRole('img', { name: 'done' }).count()).toBe(81)
    expect(await page.getByRole('button', { name: 'Show earlier steps' }).count()).toBe(0)
    await page.getByRole('link', { name: 'Plan', exact: true }).click()
    await page.getByText('Count to fifty.').waitFor()
  })

  test('comments on the diff outlive a reload, and go back as one follow-up though its response is lost', async () => {
    const change = `sed -i 's/two/${SCRIPT.slice(0, 8)}2/' a.txt; seq 1 1200 > big.txt; printf '\\0\\1' > logo.bin; rm 'old é.txt'`
    const { server, root, model, write } = await serving([shell(change), 'Changed.', 'Mended.'])
    await Promise.all([write('a.txt', 'one\ntwo\nthree\n'), write('old é.txt', 'gone')])
    const id = await server.startRun(agentRun('Change things', root))
    await server.runWhen(id, 'complete')
    const page = await openPage(server, `/runs/${id}/diff`)
    await page.getByRole('heading', { name: '4 files changed' }).waitFor()
    await page.getByText('A binary file’s content is not shown.').waitFor()

    await page.getByRole('button', { name: 'Comment on a.txt, line 1' }).focus()
    for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key)
    await page.keyboard.type('Spell it out')
    await press(page, 'Comment on old é.txt, removed line 1')
    await page.keyboard.type('Keep this')
    await checkScreen(page, 'run-diff')
    await page.getByText('big.txt').click()
    await press(page, 'Show more (700 lines left)')
    await press(page, 'Comment on big.txt, line 777')
    await page.keyboard.type('Half writ')
    await page.reload()
    expect(await page.getByRole('textbox', { name: 'big.txt, line 777' }).inputValue()).toBe('Half writ')

    await page.route(/\/send/, (route) => route.fetch().then(() => route.abort()), { times: 1 })
    await press(page, 'Send 3 comments')
    await page.getByRole('alert').getByText('cannot be reached').waitFor()
    await until('the follow-up', () => model.requests.length === 3)
    await press(page, 'Send 3 comments')
    await conversationOf(page).getByText('Mended.').waitFor()
    await statusIs(page, 'complete')
    expect(model.requests).toHaveLength(3)
    expect(model.requests[2].last).toContain(
      'a.txt, line 2:\n> <script>2\nSpell it out\n\nbig.txt, line 777:\n> 777\nHalf writ\n\nold é.txt, removed line 1:\n> gone\nKeep this',
    )

    await page.getByRole('link', { name: id }).click()
    await page.getByText('This conversation goes on in').waitFor()
    await page.getByRole('link', { name: 'Changes' }).click()
    expect(await page.getByRole('button', { name: 'Send comments' }).isDisabled()).toBe(true)
  })

  test('shows a command’s output as it runs, and sends a comment on a line that has changed as a note', async () => {
    const [second, third] = [gate(), gate()]
    const waits = shell('echo started; until [ -e go ]; do sleep 0.1; done; echo 2 > a.txt')
    const replies = [() => shell('echo 1 > a.txt'), second.holds(waits), third.holds('Done.'), () => 'Noted.']
    const ui = { TEMPORAL_UI_URL: 'http://127.0.0.1:8233' }
    const { server, root, write, model } = await serving(({ turn }) => replies[turn](), [], ui)
    await write('.gitignore', 'go\n')
    const id = await server.startRun(agentRun('Write a file', root))
    await until('the second request', () => model.requests.length === 2)
    const page = await openPage(server, `/runs/${id}/diff`)
    await press(page, 'Comment on a.txt, line 1')
    await page.keyboard.type('Why one?')
    expect(await page.getByRole('link', { name: 'Temporal UI' }).getAttribute('href')).toContain(
      `/workflows/${id}`,
    )

    await page.getByRole('link', { name: 'Conversation' }).click()
    await page.getByText('Waiting for the model…').waitFor()
    second.open()
    await page.locator('pre', { hasText: 'started' }).waitFor()
    await write('go', '')
    await until('the third request', () => model.requests.length === 3)

    await page.getByRole('link', { name: 'Changes' }).click()
    await page.getByText('a.txt, line 1 has changed since you wrote this').waitFor()
    await checkScreen(page, 'run-diff-outdated')
    await press(page, 'Send 1 comment')
    await page.getByText('Your comments were sent').waitFor()
    third.open()
    await statusIs(page, 'complete')
    expect(model.requests[3].last).toContain('a.txt, line 1:\n> 1\nWhy one?')
  })

  test('rewinds past the user’s own edit, undoes that, and forks', async () => {
    const script = [shell('echo 1 > a.txt'), shell('echo 2 > a.txt; echo b > b.txt'), 'Done.', 'Another way.']
    const { server, root, read, write, has, model } = await serving(script)
    const id = await server.startRun(agentRun('Write two files', root))
    await server.runWhen(id, 'complete')
    await write('a.txt', 'mine\n')
    const page = await openPage(server, `/runs/${id}`)
    const dialog = page.getByRole('dialog')
    const rewindSecond = () => page.getByRole('button', { name: 'Rewind to before this step' }).nth(1).click()

    await rewindSecond()
    await dialog.getByText('after step 1 of 3').waitFor()
    expect(await dialog.innerText()).toMatch(/delete b\.txt[^]*overlap[^]*a\.txt/)
    expect(await dialog.getByRole('button', { name: 'Rewind' }).isDisabled()).toBe(true)
    expect(has('b.txt')).toBe(true)
    await checkScreen(page, 'run-rewind')
    await dialog.getByLabel('Overwrite them').check()
    await press(page, 'Rewind')
    await page.getByText('rewound to step 1 of 3').waitFor()
    expect([await read('a.txt'), has('b.txt')]).toEqual(['1\n', false])

    await page.reload()
    await until('the steps to be marked', async () => (await timesShown(page, 'taken back')) === 2)
    await checkScreen(page, 'run-rewound')
    await press(page, 'Undo the rewind')
    await page.getByText('rewound to step').waitFor({ state: 'detached' })
    expect([await read('a.txt'), has('b.txt')]).toEqual(['mine\n', true])

    await rewindSecond()
    await dialog.getByLabel('Keep these files').check()
    await dialog.getByLabel('Instruction').fill('Try another way')
    await press(page, 'Rewind and start a new run')
    await conversationOf(page).getByText('Another way.', { exact: true }).waitFor()
    await page.locator('.run-facts', { hasText: 'Forked from' }).getByRole('link', { name: id }).waitFor()
    expect([await read('a.txt'), has('b.txt')]).toEqual(['mine\n', false])
    expect(model.requests[3].last).toContain('Try another way')
  })
})
