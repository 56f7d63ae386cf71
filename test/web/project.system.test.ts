// A project's screens in Chromium, with real checks and merges. The model is a scripted test double.
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Page } from 'playwright-core'
import { checkScreen, openPage, withChromium } from '../support/browser.js'
import { shell } from '../support/cli.js'
import { gate } from '../support/gate.js'
import { serving } from '../support/serve.js'

const SCRIPT = '<script>alert(1)</script>'

type Phase = Record<string, { needs?: string; status?: string; check?: string }>

function writePlan(root: string, phases: Record<string, Phase>, projectCheck?: string) {
  function write(path: string, text: string) {
    mkdirSync(dirname(join(root, '.ctx', path)), { recursive: true })
    writeFileSync(join(root, '.ctx', path), text)
  }
  const verify = (command?: string) => (command ? `## Verify\n\n\`\`\`sh\n${command}\n\`\`\`\n` : '')
  const tables = Object.entries(phases).map(([title, sessions], index) => {
    const rows = Object.entries(sessions).map(([name, row], number) => {
      const { needs = 'none', status = 'pending', check = `cat ${name}.txt` } = row
      const brief = `## Objective\nWrite ${name}.txt, and no ${SCRIPT}.\n\n${verify(check)}`
      write(`sessions/phase-${index + 1}/${name}/brief.md`, brief)
      return `| ${number + 1} | ${name} | ${status} | ${needs} |\n`
    })
    return `### Phase ${index + 1}: ${title}\n\n| # | Session | Status | Depends On |\n|---|---|---|---|\n${rows.join('')}\n`
  })
  write('plan.md', `# Plan: Export orders as CSV\n\n## Phases\n\n${tables.join('')}${verify(projectCheck)}`)
  return write
}

const sessionIn = ({ system }) => /# Your session: phase-\d+\/(\S+)/.exec(system)?.[1] ?? ''
const writesItsFile = (request) =>
  request.turn === 0 ? shell(`echo "${sessionIn(request)} works" > ${sessionIn(request)}.txt`) : 'Done.'

const sessionsOn = (page: Page) => page.getByRole('list', { name: 'Sessions', exact: true }).getByRole('link')
const session = (page: Page, text: string) => sessionsOn(page).filter({ hasText: text })
const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true })

withChromium.describe('a project on the page', () => {
  test('shows the graph and the merge queue as they move, and then what each session did', async () => {
    const second = gate()
    const { server, root, write } = await serving(
      async (request) => {
        if (sessionIn(request) === 'quoting') await second.opened
        return writesItsFile(request)
      },
      ['--sandbox', 'off'],
    )
    await write('.gitignore', 'go\n')
    const writeCtx = writePlan(
      root,
      {
        Core: {
          schema: { status: 'completed', check: '' },
          // The plan lists these two in the other order than they enter the queue.
          quoting: { needs: 'schema' },
          columns: {
            needs: 'schema',
            check: `cat columns.txt && until [ -e ${root}/go ]; do sleep 0.1; done`,
          },
          writer: { needs: 'schema, columns, quoting' },
        },
        Delivery: { route: { needs: 'phase-1' } },
      },
      'test ! -e broken && echo "all tests pass"',
    )
    writeCtx('sessions/phase-1/schema/report.md', `## Remarks\n\n- It changed the test ${SCRIPT}.\n`)
    const id = await server.startRun({ kind: 'project', workspace: root, sandbox: 'off' })
    const page = await openPage(server, `/runs/${id}`)

    const queue = region(page, 'Merge queue').getByRole('listitem')
    await queue.getByText('is being checked').waitFor()
    second.open()
    await queue.getByText('has passed').waitFor()
    expect(await queue.allInnerTexts()).toEqual([
      'phase-1/columns is being checked',
      'phase-1/quoting has passed its checks, and waits for phase-1/columns',
    ])
    expect(await session(page, 'writer').innerText()).toContain('needs columns, quoting')
    expect(
      await sessionsOn(page)
        .filter({ hasText: /\bverified/ })
        .count(),
    ).toBe(0)
    const lefts = await Promise.all(
      ['schema', 'columns checking', 'writer'].map(
        async (name) => (await session(page, name).boundingBox())?.x,
      ),
    )
    expect([lefts[0] < lefts[1], lefts[1] < lefts[2], await page.locator('path.edge').count()]).toEqual([
      true,
      true,
      5,
    ])
    await checkScreen(page, 'project-live')

    await write('go', '')
    await region(page, 'The project’s check').getByText('in the final checks').waitFor()
    await page.getByText('5 of 5 completed · 4 verified · 1 not verified').waitFor()
    await page.getByRole('link', { name: 'Phase 2' }).click()
    await session(page, 'route verified').focus()
    await page.keyboard.press('Enter')
    await region(page, 'Changes').getByText('route works').waitFor()
    await region(page, 'Check').getByText('Output').click()
    expect(await region(page, 'Check').innerText()).toMatch(/passed[^]*cat route\.txt[^]*route works/)
    expect(await region(page, 'Changes').innerText()).toContain('Landed in your folder')
    await page.getByText(`Write route.txt, and no ${SCRIPT}.`).first().waitFor()
    await checkScreen(page, 'project-session')
    await page.getByRole('link', { name: 'Its agent’s conversation' }).click()
    await page.getByText('> route.txt').first().waitFor()

    await page.goto(`${server.url}/#/runs/${id}/session/phase-1%2Fschema`)
    expect(await page.getByRole('list', { name: 'Remarks' }).innerText()).toContain(SCRIPT)
    await page.getByText('completed, unverified').waitFor()
    expect((await server.get(`/runs/${id}/session?key=../../plan`)).status).toBe(404)
  })

  test('recovers a blocked session, runs the rest, and leaves the failed run as it was', async () => {
    const proposal = {
      diagnosis: 'Its check asks for the wrong file.',
      action: 'amend',
      verify: 'cat writer.txt',
    }
    const tsv = { name: 'tsv', objective: 'Write tsv.txt', verify: 'cat tsv.txt', depends_on: [] }
    const { server, root, read } = await serving((request) => {
      if (sessionIn(request)) return writesItsFile(request)
      const isDiagnosis = request.system.startsWith('You diagnose')
      return JSON.stringify(isDiagnosis ? proposal : { phases: [{ name: 'TSV', sessions: [tsv] }] })
    })
    const check = 'echo "wanted $((6 * 7)) rows"; cat rows.txt'
    writePlan(root, { Export: { writer: { check }, route: { needs: 'writer' } } })
    const first = await server.startRun({ kind: 'project', workspace: root })
    const page = await openPage(server, `/runs/${first}`)

    await page.getByRole('button', { name: 'Recover phase-1/writer' }).waitFor()
    await checkScreen(page, 'project-blocked')
    await session(page, 'writer blocked').click()
    await region(page, 'Check').getByText('wanted 42 rows').waitFor()
    await region(page, 'Changes').getByText('Not landed').waitFor()
    await checkScreen(page, 'project-session-blocked')

    await page.getByRole('button', { name: 'Recover' }).click()
    await page.getByText(proposal.diagnosis).first().waitFor()
    await checkScreen(page, 'project-recovery')
    await page.getByRole('button', { name: 'Approve' }).click()
    await page.getByRole('button', { name: 'Run all that can run' }).click()
    await page.getByText('Nothing is left to do.').waitFor()
    await page.getByText('2 of 2 completed · 2 verified').waitFor()
    expect([await read('writer.txt'), await read('route.txt')]).toEqual(['writer works\n', 'route works\n'])
    await page.getByRole('button', { name: 'Archive this phase' }).click()
    await page.getByRole('heading', { name: 'Phase 1: Export archived' }).waitFor()

    await page.goto(`${server.url}/#/runs/${first}`)
    await page.getByText('The plan has moved on since this run.').waitFor()
    expect(await sessionsOn(page).allInnerTexts()).toEqual([expect.stringMatching(/writer\s+blocked/)])
    expect(await page.getByRole('button', { name: 'Recover' }).count()).toBe(0)
    await checkScreen(page, 'project-old')
    const { body } = await server.get(`/runs/${first}/session?key=phase-1/writer`)
    expect([body.brief, body.check.command, body.check.last.result.passed]).toEqual([undefined, check, false])
    expect((await server.post(`/runs/${first}/abandon`)).status).toBe(409)

    await page.getByRole('link', { name: 'Open the folder’s latest run' }).click()
    await page.getByText('Revise or abandon the plan').click()
    await page.getByLabel('The revised goal').fill('Export as TSV too')
    await page.reload()
    expect(await page.getByLabel('The revised goal').inputValue()).toBe('Export as TSV too')
    await page.getByRole('button', { name: 'Plan again' }).click()
    await session(page, 'tsv').waitFor()
    await checkScreen(page, 'project-planned')
    await page.getByRole('button', { name: 'Approve' }).click()
    await page.getByText('Revise or abandon the plan').click()
    await page.getByRole('button', { name: 'Abandon the plan' }).click()
    expect(await read('.ctx/plan.md')).not.toContain('abandoned')
    await page.getByRole('dialog').getByRole('button', { name: 'Abandon the plan' }).click()
    await page.getByText('the plan is abandoned').waitFor()
    expect(await read('.ctx/plan.md')).toContain('Status: abandoned')
  })

  test('lists a phase that is too large to draw, and finds a session in it', async () => {
    const { server, root } = await serving()
    const chain = Array.from({ length: 100 }, (_, index) => [
      `step-${index}`,
      index === 0 ? { status: 'blocked' } : { needs: `step-${index - 1}` },
    ])
    writePlan(root, { Chain: Object.fromEntries(chain) })
    const page = await openPage(
      server,
      `/runs/${await server.startRun({ kind: 'project', workspace: root })}`,
    )

    await page.getByRole('button', { name: 'Recover phase-1/step-0' }).waitFor()
    expect([await sessionsOn(page).count(), await page.locator('path.edge').count()]).toEqual([100, 0])
    await page.getByRole('searchbox').fill('step-7')
    await session(page, 'step-0').waitFor({ state: 'detached' })
    expect(await sessionsOn(page).count()).toBe(11)
    await checkScreen(page, 'project-large')
  })
})
