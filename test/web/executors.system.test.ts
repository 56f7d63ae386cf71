// The outside agents and the model are scripted test doubles.
import { checkScreen, openPage, withChromium } from '../support/browser.js'
import { writePlan } from '../support/cli.js'
import { projectIn } from '../support/project.js'
import { scriptedAgent } from '../support/scripted-agent.js'
import { serving } from '../support/serve.js'

withChromium.describe('executors on the page', () => {
  test('one is chosen, shown in the review and in a session, and replaced when it fails', async () => {
    const refuses = scriptedAgent([[{ response: { stopReason: 'refusal' } }]])
    const works = scriptedAgent([[{ run: 'echo a > a.txt' }, 'Written.']])
    const flags = ['waggle', refuses, works].flatMap((name) => ['--executor', name])
    const { server, root, read } = await serving([writePlan('Write a.txt.'), 'Planned.'], flags)
    const page = await openPage(server, '/runs')
    const press = (name: string) => page.getByRole('button', { name, exact: true }).click()
    await page.getByRole('link', { name: 'New run' }).click()
    await page.getByLabel('Task').fill('Write a file')
    await page.getByLabel('Executor').selectOption(refuses)
    await checkScreen(page, 'executor-start')
    await press('Start')
    await page.locator('.review').getByText(`Executor: ${refuses}`).waitFor()
    await checkScreen(page, 'executor-review')
    await press('Approve')
    await page.getByLabel('Another executor').fill(works)
    expect(await page.getByLabel('Another model').count()).toBe(0)
    await checkScreen(page, 'executor-parked')
    await press('Resume')
    await server.runWhen(page.url().split('/').at(-1), 'complete')
    await page.getByText('whatever the executor reported').first().waitFor()
    await checkScreen(page, 'executor-done')
    expect(await read('a.txt')).toBe('a\n')

    const { write } = projectIn(() => ({ id: 'Goal', workspace: { root } }), { a: {} })
    write('.ctx/sessions/phase-1/a/brief.md', `Executor: ${works}\n`)
    const id = await server.startRun({ kind: 'project', workspace: root })
    await server.runWhen(id, 'complete')
    await page.goto(`${server.url}/#/runs/${id}`)
    await page.getByRole('link', { name: /^a\b/ }).first().click()
    await page.getByText(`Executor ${works}`).waitFor()
    await checkScreen(page, 'executor-session')
  })
})
