// The screens of research in Chromium, over real files. The model is a scripted test double.
import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { checkScreen, openPage, withChromium } from '../support/browser.js'
import { gate } from '../support/gate.js'
import { json, kindOf, scriptedResearcher, verdictsFor } from '../support/research-model.js'
import { serving } from '../support/serve.js'

const FACTS = {
  'When did the bridge open?':
    'The bridge opened in 1932 under a sign reading <script>alert(1)</script> [1] in red.',
  'How deep is the tunnel?': 'The tunnel lies 48 metres deep under the strait.',
  'Who runs the ferry?': 'The ferry is run by a cooperative of islanders.',
}
const [BRIDGE, TUNNEL, FERRY] = Object.values(FACTS)
const CUES = Object.fromEntries(
  Object.entries(FACTS).map(([question, fact]) => [question, fact.slice(0, 12)]),
)
const QUESTIONS = Object.keys(FACTS)

const inputFor = (root: string, questions: string[]) => ({
  ...{
    kind: 'research',
    out: join(root, 'out'),
    sources: [join(root, 'notes')],
    depth: 'executive',
    yes: true,
  },
  brief: {
    goal: 'Crossings of the strait',
    scope_items: [{ topic: 'Fixed links', priority: 'high', questions }],
  },
})

async function study(script, questions: string[]) {
  const user = await serving(script)
  const { server, root, write } = user
  mkdirSync(join(root, 'notes'))
  await write('notes/crossings.md', `# Crossings\n\n${Object.values(FACTS).join('\n\n')}\n`)
  await write('notes/scan.pdf', 'This is no PDF.')
  const id = await server.startRun(inputFor(root, questions))
  return { ...user, id, page: await openPage(server, `/runs/${id}`) }
}

withChromium.describe('research on the page', () => {
  test('shows its coverage, findings, gaps and report, and continues it', async () => {
    const writing = gate()
    const researcher = scriptedResearcher(CUES, {
      judge: (request) =>
        verdictsFor(
          request,
          (claim) => claim.includes('tunnel') && { supported: false, reason: 'Another tunnel.' },
        ),
      change: () =>
        json({
          changes: [{ scope_item_id: 'new', topic: 'Ferry', type: 'research', questions: [QUESTIONS[2]] }],
        }),
    })
    const { page, read } = await study(
      async (request) => {
        if (kindOf(request) === 'section') await writing.opened
        return researcher(request)
      },
      QUESTIONS.slice(0, 2),
    )
    const items = (name: string) => page.getByRole('region', { name }).getByRole('listitem')
    const view = (name: string) =>
      page.getByRole('navigation', { name: 'Research' }).getByRole('link', { name }).click()

    await items('Coverage by round')
      .filter({ hasText: /Round 1\s*50%/ })
      .waitFor()
    expect(await items('Questions').allInnerTexts()).toEqual([
      `covered\n${QUESTIONS[0]}`,
      `open\n${QUESTIONS[1]}`,
    ])
    await checkScreen(page, 'research-coverage')

    writing.open()
    const report = page.getByRole('article', { name: 'Report' })
    await report.getByText(BRIDGE).first().waitFor()
    await checkScreen(page, 'research-report')
    // The quote's own [1] is text, so the paragraph has one citation.
    await report.getByText(BRIDGE).first().getByRole('button', { name: 'Source 1' }).press('Enter')
    expect(await page.getByRole('dialog', { name: 'Source 1' }).innerText()).toMatch(
      /crossings\.md[^]*<script>/,
    )
    await checkScreen(page, 'research-source')
    await page.keyboard.press('Escape')

    await view('Findings')
    const findings = page.getByRole('list', { name: 'Findings' }).getByRole('listitem')
    expect(await findings.filter({ hasText: BRIDGE }).innerText()).toMatch(/^supported[^]*crossings\.md/)
    await checkScreen(page, 'research-findings')
    await page.getByRole('link', { name: /\d refused/ }).click()
    await findings.filter({ hasText: BRIDGE }).waitFor({ state: 'detached' })
    expect(await findings.filter({ hasText: TUNNEL }).first().innerText()).toMatch(
      /^refused[^]*Another tunnel/,
    )
    await view('Source problems')
    await page.getByRole('list', { name: 'Source problems' }).getByText('scan.pdf').first().waitFor()
    await checkScreen(page, 'research-gaps')

    const box = page.getByLabel('Continue the research')
    await box.fill('Add the ferry')
    await page.reload()
    expect(await box.inputValue()).toBe('Add the ferry')
    await page.getByRole('button', { name: 'Continue' }).click()
    await report.getByText(FERRY).first().waitFor()
    expect([await box.inputValue(), await read('out/output/report.md')]).toEqual([
      '',
      expect.stringContaining(FERRY),
    ])
    await view('Coverage')
    await items('Coverage by round')
      .filter({ hasText: /Continuation 1, round 1\s*100%/ })
      .waitFor()
    await checkScreen(page, 'research-continued')
  })

  test('shows no claim as supported until a judge has said so, and no report that is not its own', async () => {
    let isDown = true
    const researcher = scriptedResearcher(CUES, { judge: () => (isDown ? { status: 401 } : undefined) })
    const { page, server, id, root } = await study(researcher, [QUESTIONS[1]])
    const open = (view: string) => page.goto(`${server.url}/#/runs/${id}/${view}`)
    const findings = page.getByRole('list', { name: 'Findings' })
    const question = page.getByRole('region', { name: 'Questions' }).getByRole('listitem')

    await page.getByRole('article', { name: 'Report' }).getByText('Not judged').first().waitFor()
    await open('coverage')
    expect(await question.innerText()).toMatch(/^open/)
    await open('findings')
    expect(await findings.innerText()).toMatch(/^unjudged[^]*does not count/)
    await findings.getByRole('link', { name: 'Task' }).click()
    await page.getByText('Nothing more is known.').waitFor()

    isDown = false
    await open('findings')
    await page.getByRole('button', { name: 'Finish what is left' }).click()
    await page.getByRole('article', { name: 'Report' }).getByText('Coverage: 100%').waitFor()
    await open('findings')
    expect(await findings.innerText()).toMatch(/^supported/)

    await server.runWhen(id, 'complete')
    rmSync(join(root, 'out'), { recursive: true })
    await server.runWhen(await server.startRun(inputFor(root, [QUESTIONS[2]])), 'complete')
    await open('report')
    await page.reload()
    await page.getByText('The folder no longer holds this research').waitFor()
    expect([await page.getByText(FERRY).count(), await page.getByRole('textbox').count()]).toEqual([0, 0])
  })
})
