// The model is a scripted test double.
import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import type { Page } from 'playwright-core'
import { checkScreen, openPage, withChromium } from '../support/browser.js'
import { ask, shell, until, writePlan } from '../support/cli.js'
import { startProxy } from '../support/proxy.js'
import type { Reply, Seen } from '../support/scripted-model/index.js'
import { servingAlone } from '../support/serve.js'

const FORMAT = {
  header: 'Format',
  question: 'Which format should the export have?',
  options: [{ label: 'CSV', description: 'Opens in a spreadsheet' }, 'JSON'],
}
const TURNS: Record<string, Reply[]> = {
  'Export the ledger': [ask(FORMAT, { question: 'What should the file be called?' })],
  'Name the release': [ask({ question: 'What is it called?' })],
  'Tidy the folder': [shell('touch denied.txt'), shell('touch approved.txt')],
  'Count the files': [shell('ls')],
  'Add a cache': [writePlan('# Cache\n\nKeep results in memory.')],
  'Fetch the prices': [{ calls: [{ name: '__read_page__', input: { url: 'http://prices.test/' } }] }],
}
const taskOf = ({ messages }: Seen) => Object.keys(TURNS).find((task) => messages[0].text.includes(task))

async function inbox(env = {}) {
  const user = await servingAlone((request) => TURNS[taskOf(request)][request.turn] ?? 'Done.', env)
  async function start(task: string, input = {}) {
    const workspace = join(user.root, task.split(' ').at(-1))
    await mkdir(workspace, { recursive: true })
    return user.server.startRun({ kind: 'agentRun', task, workspace, ...input })
  }
  const told = (task: string) =>
    user.model.requests.filter((each) => taskOf(each) === task).map(({ last }) => last)
  return { ...user, start, told }
}

const card = (page: Page, name: string) => page.getByRole('article', { name })

withChromium.describe('the inbox', () => {
  test('settles a question, an approval, a limit, a pause and a review in place', async () => {
    const { server, start, told, has } = await inbox()
    const page = await openPage(server)
    await page.getByText('Nothing waits for you').waitFor()
    await checkScreen(page, 'inbox-empty')

    const asking = await start('Export the ledger')
    const guarded = await start('Tidy the folder', { approveTools: ['shell'] })
    const capped = await start('Count the files', { maxTokens: 10 })
    const planning = await start('Add a cache', { kind: 'planAndExecute' })
    const paused = await start('Name the release')
    await server.runWhen(paused, 'needs_input')
    await server.post(`/runs/${paused}/pause`)
    await until('five in the title', async () => (await page.title()) === '(5) Waggle')
    await page.getByRole('link', { name: 'Inbox 5' }).waitFor()
    await card(page, 'Name the release').getByRole('button', { name: 'Resume' }).waitFor()
    await checkScreen(page, 'inbox')

    const question = card(page, 'Export the ledger')
    await question.getByRole('radio', { name: 'CSV' }).check()
    expect(await question.getByRole('button', { name: 'Answer' }).isDisabled()).toBe(true)
    await question.getByLabel('Your answer').fill('ledger.csv')
    await page.reload()
    await question.getByRole('button', { name: 'Answer' }).dblclick()
    await question.getByText('Answered q1.').waitFor()
    await server.runWhen(asking, 'complete')
    expect(told('Export the ledger')[1]).toMatch(/Answer: CSV\n[^]*Answer: ledger\.csv/)

    const approval = card(page, 'Tidy the folder')
    await approval.getByLabel('If you deny it').fill('yes')
    await approval.getByRole('button', { name: 'Deny' }).click()
    await approval.getByText('touch approved.txt').waitFor()
    await approval.getByRole('button', { name: 'Approve' }).click()
    await server.runWhen(guarded, 'complete')
    expect([has('folder/denied.txt'), has('folder/approved.txt')]).toEqual([false, true])

    const limit = card(page, 'Count the files')
    expect(Number(await limit.getByLabel('New cap, in tokens').inputValue())).toBeGreaterThan(10)
    await limit.getByLabel('New cap, in tokens').fill('900000')
    await page.keyboard.press('Enter')
    expect((await server.runWhen(capped, 'complete')).maxTokens).toBe(900_000)

    const pause = card(page, 'Name the release')
    await pause.getByRole('button', { name: 'Resume' }).click()
    await server.runWhen(paused, ({ interrupted }) => !interrupted)
    await pause.getByRole('button', { name: 'Cancel the run…' }).click()
    await page.getByRole('dialog').getByRole('button', { name: 'Cancel the run' }).click()
    await server.runWhen(paused, ({ interrupted }) => interrupted?.reason === 'cancelled')

    const review = card(page, 'Add a cache')
    await review.getByRole('button', { name: 'Review the plan' }).click()
    await review.getByText('Keep results in memory.').waitFor()
    await checkScreen(page, 'inbox-review')
    await review.getByRole('button', { name: 'Approve' }).click()
    await server.runWhen(planning, 'complete')

    await page.getByText('Nothing waits for you').waitFor()
    await until('no count in the title', async () => (await page.title()) === 'Waggle')
    await page.getByRole('button', { name: 'Clear what no longer waits' }).click()
    await page.getByRole('article').first().waitFor({ state: 'detached' })
  })

  test('a blocked host is denied, whatever the reason says', async () => {
    // Should it be allowed by mistake, this keeps the request on loopback.
    const proxy = await startProxy()
    try {
      const { server, waggle, id, told } = await inbox({ HTTP_PROXY: proxy.url })
      // `serve` itself asks about no host beyond its ceiling.
      await waggle('run', 'Fetch the prices', '--no-plan', '--id', id)
      const page = await openPage(server)
      await page.getByText('Allow prices.test').waitFor()
      await page.getByLabel('If you deny it').fill('always')
      await checkScreen(page, 'inbox-host')
      await page.getByRole('button', { name: 'Deny' }).click()
      expect(await page.locator('.outcome').textContent()).toContain('Denied prices.test')
      await server.runWhen(id, 'complete')
      expect(told('Fetch the prices')[1]).toContain('They said: Deny: always')
    } finally {
      await proxy.close()
    }
  })

  test('it and the list of runs come a page at a time', async () => {
    const { server } = await inbox()
    const started = Array.from({ length: 101 }, () =>
      server.startRun({ kind: 'agentRun', task: 'Name the release' }),
    )
    for (const id of await Promise.all(started)) await server.runWhen(id, 'needs_input')
    const waits = async () => (await server.get('/runs?status=needs_input&limit=200')).body.runs.length
    await until('Temporal’s list to have them all', async () => (await waits()) === 101)
    const page = await openPage(server)
    await page.getByText('81 more wait.', { exact: true }).waitFor()
    await page.getByRole('button', { name: 'Show more' }).click()
    await page.getByText('61 more wait.').waitFor()
    expect(await page.getByRole('article').count()).toBe(40)

    await page.getByRole('link', { name: 'Runs', exact: true }).click()
    await page.getByRole('listitem').first().waitFor()
    expect(await page.getByRole('listitem').count()).toBe(50)
    await page.getByRole('button', { name: 'Show more' }).click()
    await page.getByRole('listitem').nth(50).waitFor()
  })

  test('notifies with a link, and keeps what was typed for a question that someone else answered', async () => {
    const { server, start, waggle } = await inbox()
    const page = await openPage(server)
    // A test double, since a browser with no screen shows no notification.
    await page.evaluate(`
      window.shown = []
      window.Notification = class {
        static permission = 'default'
        static requestPermission = async () => (this.permission = 'granted')
        constructor(title, { body }) { shown.push(Object.assign(this, { title, body })) }
        close() {}
      }`)
    await page.getByText('Nothing waits for you').waitFor()
    await page.getByRole('button', { name: 'Notify me' }).click()
    const id = await start('Name the release')
    await until('a notification', () => page.evaluate('shown.length === 2'))
    expect(await page.evaluate('shown[1]')).toMatchObject({
      title: 'Name the release',
      body: 'What is it called?',
    })
    await page.evaluate('shown[1].onclick()')
    await page.waitForURL(`${server.url}/#/runs/${id}`)
    await page.getByRole('link', { name: 'Inbox' }).click()

    await card(page, 'Name the release').getByLabel('Your answer').fill('Honeycomb, since')
    expect((await waggle('answer', id, 'Nectar')).code).toBe(0)
    const unsent = page.getByRole('group', { name: 'Unsent text' })
    await unsent.getByText('Honeycomb, since').waitFor()
    await checkScreen(page, 'inbox-unsent')
    await server.runWhen(id, 'complete')
    await page.reload()
    await unsent.getByText('Honeycomb, since').waitFor()
    await unsent.getByRole('button', { name: 'Discard it' }).click()
    await page.getByRole('article').waitFor({ state: 'detached' })
  })
})
