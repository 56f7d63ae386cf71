// The model is a scripted test double.
import { join } from 'node:path'
import type { Page } from 'playwright-core'
import { checkScreen, openPage, withChromium } from '../support/browser.js'
import { cli, writePlan } from '../support/cli.js'
import { serving, servingAlone } from '../support/serve.js'

const NO_MODEL = { WAGGLE_MODEL: undefined, WAGGLE_BASE_URL: undefined }

const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true })
const refused = (page: Page) => page.locator('.field:has([aria-invalid="true"]:focus)')

async function start(page: Page): Promise<string> {
  await button(page, 'Start').click()
  await page.waitForURL(/#\/runs\/./)
  return page.url().split('/').at(-1)
}

withChromium.describe('starting and listing runs', () => {
  test('a refusal is shown at its field, the draft is kept, and a retry starts one run', async () => {
    const { server, root, model } = await servingAlone(['Done.'])
    const page = await openPage(server, '/runs')
    await page.getByText('No runs yet').waitFor()
    await page.getByRole('link', { name: 'Start one' }).click()
    await page.getByRole('radio', { name: 'Agent' }).check()
    await checkScreen(page, 'start')
    await button(page, 'Start').click()
    await refused(page).getByText('Task: is empty').waitFor()

    await page.getByLabel('Task').fill('Say that it is done')
    await page.getByText('More settings').click()
    await page.getByLabel('Cap, in tokens').fill('a lot')
    await page.reload()
    await button(page, 'Start').click()
    await refused(page).getByText('expected number').waitFor()
    await checkScreen(page, 'start-refused')
    await page.getByLabel('Cap, in tokens').fill('900000')

    await page.getByLabel('Folder').fill((await cli()).root)
    await button(page, 'Start').click()
    await refused(page).getByText('this page cannot widen that').waitFor()
    await checkScreen(page, 'start-forbidden')
    await button(page, root).click()

    // The run starts, and the reply is lost on its way back.
    await page.route('**/api/runs?toolCalls=false', (route) => route.fetch().then(() => route.abort()), {
      times: 1,
    })
    await button(page, 'Start').click()
    await page.getByRole('alert').getByText('cannot be reached').waitFor()
    await page.reload()
    const run = await server.runWhen(await start(page), 'complete')
    expect(run).toMatchObject({
      kind: 'agentRun',
      task: 'Say that it is done',
      workspace: root,
      maxTokens: 900_000,
    })
    expect([(await server.get('/runs')).body.runs.length, model.requests.length]).toEqual([1, 1])
    await page.getByRole('link', { name: 'New run' }).click()
    expect(await page.getByLabel('Task').inputValue()).toBe('')
  })

  test('starts a plan and a project, and lists them by status', async () => {
    const sessions = [{ name: 'writer', objective: 'Build it', verify: 'test -f writer' }]
    const proposal = JSON.stringify({ phases: [{ name: 'Core', sessions }] })
    const { server } = await servingAlone([writePlan('# Cache'), 'Planned.', proposal])
    const page = await openPage(server, '/start')
    await page.getByLabel('Task').fill('Add a cache')
    const plan = await start(page)
    expect((await server.runWhen(plan, 'needs_input')).kind).toBe('planAndExecute')
    await server.post(`/runs/${plan}/cancel`)

    await page.getByRole('link', { name: 'New run' }).click()
    await page.getByRole('radio', { name: 'Project' }).check()
    await page.getByLabel('Goal', { exact: true }).fill('Export the data')
    expect((await server.runWhen(await start(page), 'needs_input')).kind).toBe('project')

    await page.getByRole('link', { name: 'Runs', exact: true }).click()
    const rows = page.getByRole('listitem')
    await rows.nth(1).waitFor()
    expect(await rows.allTextContents()).toEqual([
      expect.stringMatching(/^Export the data.*needs review/),
      expect.stringMatching(/^Add a cache.*cancelled/),
    ])
    await checkScreen(page, 'runs')
    await button(page, 'Failed').click()
    await page.getByText('No run has this status').waitFor()
    await button(page, 'Interrupted').click()
    await rows.getByRole('link').click()
    await page.waitForURL(`${server.url}/#/runs/${plan}`)
  })

  test('starts research, whose scope is revised and approved with an edit', async () => {
    const { server, root, write } = await serving([], [], NO_MODEL)
    await write('ferry.md', '# Ferry\n\nThe ferry crossing takes 35 minutes. A ticket costs 4 euros.\n')
    const page = await openPage(server, '/start/research')
    await page.getByLabel('Question').fill('How long does the ferry crossing take?')
    await page.getByLabel('Sources', { exact: true }).fill(join(root, 'ferry.md'))
    await page.getByLabel('Depth').selectOption('executive')
    await checkScreen(page, 'start-research')
    const id = await start(page)

    await page.getByLabel('General comment').fill('What does a bus ticket cost?')
    await button(page, 'Revise').click()
    await page.getByRole('group', { name: 'What changed' }).getByText('bus ticket').first().waitFor()
    await checkScreen(page, 'review-scope')
    await button(page, 'Edit').click()
    const editor = page.getByLabel('The scope’s text')
    await editor.fill((await editor.inputValue()).replaceAll('bus ticket', 'ticket'))
    await button(page, 'Approve with edits').click()
    const { response } = await server.runWhen(id, 'complete')
    expect(response).toContain('4 euros')
    expect(response).not.toContain('bus')
  })
})
