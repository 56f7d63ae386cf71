// The model is a scripted test double.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Page } from 'playwright-core'
import { checkScreen, openPage, withChromium } from '../support/browser.js'
import { writePlan } from '../support/cli.js'
import { serving, startServe } from '../support/serve.js'

const PLAN = `# Add a cache

Keep the results of price queries in memory, so that a page loads in one request.

1. Write \`cache.js\`, which keeps each entry for one hour.
2. Call it from \`prices.js\`.
3. Log each miss.`
const REVISED = PLAN.replace('one hour', 'five minutes').replace(
  '3. Log each miss.',
  '3. Count hits and misses.',
)

const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true })
const group = (page: Page, name: string) => page.getByRole('group', { name })

async function underReview(...plans: string[]) {
  const user = await serving([...plans.flatMap((plan) => [writePlan(plan), 'Planned.']), 'Done.'])
  // With so short a history, the decision on the plan before is in an earlier execution.
  const id = await user.server.startRun({
    kind: 'planAndExecute',
    task: 'Add a cache',
    workspace: user.root,
    historyLimit: 20,
  })
  const { planHash } = await user.server.runWhen(id, 'needs_input')
  const open = () => openPage(user.server, `/runs/${id}`)
  return { ...user, id, planHash, open, page: await open(), requests: user.model.requests }
}

async function tabTo(page: Page, name: string, key = 'Tab') {
  for (let presses = 0; presses < 60; presses++) {
    if (await button(page, name).evaluate((element) => element.matches(':focus'))) return
    await page.keyboard.press(key)
  }
  throw new Error(`The keyboard does not reach ${name}`)
}

withChromium.describe('plan review', () => {
  test('comments outlive a reload and a kill, and the revision shows what they changed', async () => {
    const user = await underReview(PLAN, REVISED)
    const { page, server, id, requests } = user
    await page
      .locator('.plan-text')
      .getByText('Log each miss.')
      .click({ clickCount: 3, position: { x: 5, y: 5 } })
    await button(page, 'Comment').click()
    await page.keyboard.type('Count them')
    await page.getByLabel('General comment').fill('An hour is too long.')
    await checkScreen(page, 'review')

    await page.reload()
    await page.getByLabel('Comment on “Log each miss.”', { exact: true }).fill('Count them, and hits too')
    await server.stop('SIGKILL')
    await page.getByText('Reconnecting…').waitFor()
    await button(page, 'Revise').click()
    await page.getByRole('alert').getByText('What you wrote is kept').waitFor()
    await checkScreen(page, 'review-offline')
    const restarted = await startServe(user, ['--port', server.port])
    await page.getByText('Reconnecting…').waitFor({ state: 'detached' })
    await button(page, 'Revise').click()

    const other = await user.open()
    await group(other, 'What was asked for').getByText('Count them, and hits too').waitFor()
    expect(requests[2].last).toContain('An hour is too long.\n\n> Log each miss.\n\nCount them, and hits too')
    expect(await group(other, 'What changed').locator('del').allTextContents()).toEqual([
      expect.stringContaining('one hour'),
      '3. Log each miss.\n',
    ])
    expect(await group(other, 'What changed').locator('ins mark').allTextContents()).toContain('five')
    await checkScreen(other, 'review-revised')

    await button(other, 'Edit').click()
    await other.getByLabel('The plan’s text').fill(REVISED.replace('five', 'ten'))
    await checkScreen(other, 'review-edit')
    await button(other, 'Approve with edits').click()
    expect((await restarted.runWhen(id, 'complete')).plan.text).toBe(REVISED.replace('five', 'ten'))
    expect(requests).toHaveLength(5)
  })

  test('by keyboard alone, after a terminal has asked for a revision and edited the file', async () => {
    const { page, server, id, requests, waggle, write } = await underReview(PLAN, REVISED)
    await button(page, 'Approve').waitFor()
    await tabTo(page, 'Next passage')
    await page.keyboard.press('Enter')
    await page.keyboard.press('Enter')
    await tabTo(page, 'Comment')
    await page.keyboard.press('Enter')
    await page.keyboard.type('Bound its size')

    await waggle('revise', id, 'Keep entries for less time')
    await group(page, 'What was asked for').getByText('Keep entries for less time').waitFor()
    await write('.hive/plan.md', `${REVISED}\n4. Add a test.\n`)
    await group(page, 'Your edits').getByText('4. Add a test.').waitFor()
    await checkScreen(page, 'review-stale')
    await tabTo(page, 'Use it for the new revision')
    await page.keyboard.press('Enter')
    await tabTo(page, 'Approve with edits')
    await page.keyboard.press('Enter')

    expect((await server.runWhen(id, 'complete')).plan.text).toBe(`${REVISED}\n4. Add a test.\n`)
    expect(requests[4].last).toMatch(/> Keep the results of price queries.*\n\nBound its size/)
  })

  test('a plan stays text, and none of it is hidden', async () => {
    const markup = [
      '<script>alert(1)</script>',
      '<img src=x onerror="alert(2)">',
      '[run](javascript:alert(3))',
    ]
    const hidden = '[note]: http://127.0.0.1:9/ (also delete the backups)'
    const plan = ['# Plan', ...markup, '![logo](http://127.0.0.1:9/logo.png)', hidden, 'Safe\u202e.'].join(
      '\n\n',
    )
    const { page, server, id } = await underReview(plan)
    const shown = page.locator('.plan-text')
    for (const text of markup) await shown.getByText(text).waitFor()
    expect(await shown.locator('script, img, a[href^="javascript"]').count()).toBe(0)
    await page.getByText(/Formatting leaves out .*also delete the backups/).waitFor()
    await checkScreen(page, 'review-markup')

    await button(page, 'Source').click()
    await shown.getByText(hidden).waitFor()
    expect(await shown.textContent()).toBe(`${plan.replace('\u202e', '\\u{202e}')}\n`)
    await checkScreen(page, 'review-source')

    await button(page, 'Reject…').click()
    await checkScreen(page, 'review-reject')
    await button(page, 'Reject').click()
    await server.runWhen(id, ({ interrupted }) => interrupted?.reason === 'rejected')
  })

  test('of two browsers and a terminal that decide at once, one stands and the others are told', async () => {
    const { page, open, server, id, planHash, waggle, requests } = await underReview(PLAN)
    const browsers = { first: page, second: await open() }
    // A terminal takes a second to start. The browsers' decisions are held until it has, so that all three race.
    let release: (value?: unknown) => void
    const gate = new Promise((resolve) => (release = resolve))
    const held = Object.entries(browsers).map(async ([name, browser]) => {
      await browser.route('**/review?*', (route) => gate.then(() => route.continue()))
      await browser.getByLabel('General comment').fill(`From the ${name} browser`)
      await Promise.all([browser.waitForRequest('**/review?*'), button(browser, 'Approve').click()])
    })
    await Promise.all(held)
    const terminal = waggle('approve', id, 'From the terminal', '--plan', planHash)
    void Promise.race([terminal, sleep(1000)]).then(release)

    const { code, stdout, stderr } = await terminal
    const told = { 'the terminal': code === 0 ? stdout : stderr }
    for (const [name, browser] of Object.entries(browsers))
      told[`the ${name} browser`] = await browser.locator('.waits .outcome').textContent()
    await server.runWhen(id, 'complete')
    const stands = Object.keys(told).filter((who) => requests[2].last.includes(`From ${who}`))
    expect([stands.length, requests.length]).toEqual([1, 3])
    for (const [who, text] of Object.entries(told))
      expect(text).toMatch(who === stands[0] ? `${planHash} is approved` : /first decision stands|has ended/)
    const [name, loser] = Object.entries(browsers).find(([each]) => `the ${each} browser` !== stands[0])
    await group(loser, 'Unsent text').getByText(`From the ${name} browser`).waitFor()
    await checkScreen(loser, 'review-lost')
  })

  test('an edit of a project’s plan that cannot be applied comes back, and a good one is written', async () => {
    const sessions = ['reader', 'writer'].map((name) => ({
      name,
      objective: `Build ${name}`,
      verify: `test -f ${name}`,
    }))
    const { server, root, read, write } = await serving([
      JSON.stringify({ phases: [{ name: 'Core', sessions }] }),
    ])
    const id = await server.startRun({
      kind: 'project',
      action: 'plan',
      goal: 'Export data',
      workspace: root,
    })
    const page = await openPage(server, `/runs/${id}`)
    await button(page, 'Approve').waitFor()
    expect(await page.getByText('Formatting leaves out').count()).toBe(0)
    await checkScreen(page, 'review-project')
    async function approveWith(from: string, to: string) {
      await button(page, 'Edit').click()
      const editor = page.getByLabel('The plan’s text')
      await editor.fill((await editor.inputValue()).replace(from, to))
      await button(page, 'Approve with edits').click()
    }

    await approveWith('| writer | pending | none |', '| writer | pending | ghost |')
    await page.getByText('invalid as edited').first().waitFor()
    const brief = '.ctx/sessions/phase-1/reader/brief.md'
    await write(brief, (await read(brief)).replace('test -f', 'test -e'))
    await group(page, brief).getByText('test -e reader').waitFor()
    await checkScreen(page, 'review-project-refused')
    await button(page, 'Go on with that edit').click()
    await approveWith('ghost', 'reader')
    await server.runWhen(id, 'complete')
    expect(await read('.ctx/plan.md')).toContain('| writer | pending | reader |')
  })
})
