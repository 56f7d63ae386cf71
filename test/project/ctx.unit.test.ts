import * as fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import fc from 'fast-check'
import { openCtx } from '../../src/adapters/project/ctx.js'
import { contextFilesOf, renderBrief, checkCommandOf } from '../../src/domain/project/files/brief.js'
import { linesOf, outlineOf, sectionText } from '../../src/domain/project/markdown.js'
import { renderOverview } from '../../src/domain/project/files/overview.js'
import { renderReport, parseReportSections } from '../../src/domain/project/files/report.js'
import { readState, updateState } from '../../src/domain/project/files/state.js'
import { BUILT_IN_TEMPLATES } from '../../src/domain/project/files/templates.js'

const scratch = fs.mkdtempSync(join(tmpdir(), 'waggle-ctx-'))
afterAll(() => fs.rmSync(scratch, { recursive: true }))

function folder(files: Record<string, string | Buffer> = {}) {
  const root = fs.mkdtempSync(join(scratch, 'project-'))
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true })
    fs.writeFileSync(join(root, path), content)
  }
  return { root, ctx: openCtx(root), read: (path: string) => fs.readFileSync(join(root, path), 'utf8') }
}

const titles = (text: string) => outlineOf(linesOf(text)).map(({ title }) => title)

describe('state.md', () => {
  const forms = {
    headings: '# State\n\n## Mode\nidle\n\n## Last Action\nread: notes\n\n## Owner\nops\n',
    'spaced headings':
      '## Current mode:\n\n<!-- one word -->\nidle\n\n## LAST ACTION\n\nread: notes\nUpdated: May',
    'pasted text': 'Mode:\u00A0idle\nLast\u00A0Action:\u00A0read: notes\n',
    lines: 'Mode: idle\nOwner: ops\nLast Action: read: notes\n',
    'bold items': '# State\n- **Mode:** idle\n- **Last action**: read: notes\n- **Owner:** ops',
    Windows: '\uFEFFmode: idle\r\nlast_action: read: notes\r\n\r\n```\r\nMode: example\r\n```\r\n',
  }
  test.each(Object.entries(forms))('as %s is read, and only the changed value changes', (_, text) => {
    expect(readState(text)).toEqual({ mode: 'idle', lastAction: 'read: notes' })
    expect(updateState(text, { mode: 'executing' })).toBe(text.replace('idle', 'executing'))
    expect(updateState(text, { lastAction: 'paid $& 5' })).toBe(text.split('read: notes').join('paid $& 5'))
    expect(readState(updateState(text, { blockers: ['a', 'b'] }))).toEqual({
      ...readState(text),
      blockers: 'a; b',
    })
  })

  test('a new field takes the form and the line ends of the others', () => {
    expect(updateState('- **Mode:** idle\r\n\r\nNotes', { activePhase: '2' })).toBe(
      '- **Mode:** idle\r\n- **Active Phase:** 2\r\n\r\nNotes',
    )
    expect(updateState('## Mode\nidle', { blockers: [] })).toBe('## Mode\nidle\n\n## Blockers\nnone\n')
  })

  test('a list is replaced whole, and an empty field takes nothing from the next', () => {
    expect(updateState('Blockers:\n- a\n- b\nOwner: ops\n', { blockers: '' })).toBe(
      'Blockers: none\nOwner: ops\n',
    )
    expect(updateState('## Blockers\n- a\n- b\n\nA note.\n', { blockers: 'c' })).toBe(
      '## Blockers\nc\n\nA note.\n',
    )
    expect(updateState('## Mode\n## Owner\nops\n', { mode: 'idle' })).toBe('## Mode\nidle\n## Owner\nops\n')
    expect(readState('- Blockers:\n- Mode: Idle\n')).toEqual({ mode: 'idle' })
  })

  test('a value cannot pass for another field', () => {
    for (const text of ['', ...Object.values(forms)]) {
      const state = updateState(text, { activeSession: 'Blockers: x', lastAction: '## Mode\nwaiting' })
      expect(readState(state)).toMatchObject({ mode: 'idle', activeSession: 'Blockers: x' })
      expect(readState(state).blockers).toBeUndefined()
    }
  })

  test.each([
    ['UTF-16', (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
    ['Latin-1', (text: string) => Buffer.from(text, 'latin1')],
  ])('saved as %s stays so', async (_, save) => {
    const { ctx, root } = folder({ '.ctx/STATE.md': save('Mode: idle\nLast Action: café\n') })
    await ctx.changeState({ mode: 'waiting' })
    expect(await ctx.readState()).toEqual({ mode: 'waiting', lastAction: 'café' })
    expect(fs.readFileSync(join(root, '.ctx/STATE.md'))).toEqual(save('Mode: waiting\nLast Action: café\n'))
  })
})

describe('a file that is not clean UTF-8', () => {
  const latin1 = (text: string) => Buffer.from(text, 'latin1')
  const withStrays = (text: string) =>
    Buffer.concat(text.split(/([\x92\xff])/).map((part, at) => (at % 2 ? latin1(part) : Buffer.from(part))))

  test('takes text that its encoding cannot hold, and keeps its other bytes', async () => {
    const { ctx, root } = folder({ '.ctx/state.md': latin1('Owner: Renée, &#233;\nLast Action: none\n') })
    await ctx.changeState({ lastAction: 'café → 二 🐝' })
    await ctx.changeState({ mode: 'idle' })
    expect(await ctx.readState()).toEqual({ lastAction: 'café → 二 🐝', mode: 'idle' })
    expect(fs.readFileSync(join(root, '.ctx/state.md'))).toEqual(
      latin1('Owner: Renée, &#233;\nLast Action: café &#8594; &#20108; &#128029;\nMode: idle\n'),
    )
  })

  test('becomes UTF-8 once none of its legacy bytes is left', async () => {
    const { ctx, read } = folder({ '.ctx/state.md': latin1('Last Action: café\n') })
    await ctx.changeState({ lastAction: '二' })
    expect(read('.ctx/state.md')).toBe('Last Action: 二\n')
  })

  test('with stray bytes is read as UTF-8, and keeps them on changed and unchanged lines', async () => {
    const plan = (status: string) => `# Plan: café\xff 二\n| it\x92s thé | ${status} |\n`
    const { ctx, root } = folder({ '.ctx/plan.md': withStrays(plan('pending')) })
    expect(await ctx.readPlanText()).toBe(plan('pending').replace(/[\x92\xff]/g, '\uFFFD'))
    await ctx.changePlan((text) => text.replace('pending', 'done 🐝'))
    expect(fs.readFileSync(join(root, '.ctx/plan.md'))).toEqual(withStrays(plan('done 🐝')))
  })
})

describe('the check', () => {
  test.each([
    '## Verify\n```\nnpm test\n```',
    '##\u00A0Verify\n```\nnpm\u00A0test\n```',
    '\uFEFF## VERIFY:\r\n\r\nRun:\r\n\r\n~~~bash\r\nnpm test\r\n~~~\r\n',
    '# verify\n```\nother\n```\n## **Verify** ##\n````sh title="x"\nnpm test\n````\n```\nok\n```',
    '# Brief\n\nVerify\n------\n1. Run\n   ```sh\n   npm test\n   ```',
    '```markdown\n# Brief\n\n## Verify\n```sh\nnpm test\n```\n```\n',
    '### 5. Verify\n```console\n$ npm test\n3 passing\n```',
    '<!--\n## Verify\n```\nold\n```\n-->\n````\n## Verify\n```\nquoted\n```\n````\n## Verify\n```\nnpm test',
  ])('is found in %j', (brief) => expect(checkCommandOf(brief)).toBe('npm test'))

  test.each([
    '',
    '{command}',
    '{{ verify }}',
    '<your command>',
    '[test command]',
    '# to come',
    'TODO',
    'none',
    '...',
  ])('is not %j', (block) =>
    expect(checkCommandOf(`## Verify\n\`\`\`sh\n${block}\n\`\`\`\n`)).toBeUndefined(),
  )

  test.each(['[ -f out.csv ]', '{ make; }', '# build first\nmake &&\n  make test'])('may be %j', (block) =>
    expect(checkCommandOf(`## Verify\n~~~\n${block}\n~~~\n`)).toBe(block),
  )

  test('is not the block of a later section', () =>
    expect(checkCommandOf('## Verify\nBy eye.\n## Rollback\n```\ngit reset\n```')).toBeUndefined())
})

describe('briefs and reports', () => {
  const draft = {
    name: 'csv-writer',
    phase: '1',
    objective: 'Write rows as CSV.',
    contextFiles: ['src/my rows.js', 'Makefile'],
    successCriteria: ['Quotes are doubled'],
    dependencies: [],
    verify: 'npm test',
  }

  test.each([
    ['feature', ['Background', 'Requirements', 'Out of Scope']],
    ['bugfix', ['Reproduction', 'Impact']],
    ['refactor', ['Scope', 'Risks', 'Rollback']],
    ['research', ['Questions', 'Deliverables']],
  ] as const)('a %s brief has its sections and no placeholder', (type, own) => {
    const brief = renderBrief(BUILT_IN_TEMPLATES[type], { ...draft, sections: { [own[0]]: ['one', 'two'] } })
    expect(titles(brief).slice(1)).toEqual([
      'Objective',
      ...own,
      'Context Files',
      'Success Criteria',
      'Dependencies',
      'Verify',
    ])
    expect(brief).not.toContain('{')
    expect(sectionText(brief, own[0])).toBe('- one\n- two')
    expect([checkCommandOf(brief), contextFilesOf(brief)]).toEqual([draft.verify, draft.contextFiles])
  })

  test("a person's template wins, keeps its standing words, and gains a check", async () => {
    const { ctx } = folder({
      '.ctx/templates/Feature.md':
        '\uFEFF# Session: {session-name}\r\nPhase: {{phase}}\r\n\r\n## OBJECTIVE\r\n{What to build}\r\n\r\n' +
        '## Success criteria\r\n- [ ] {criterion 1}\r\n- [ ] The changelog is updated\r\n\r\n## House Rules\r\nUse tabs.\r\n',
    })
    const templates = await ctx.templates()
    const brief = renderBrief(templates.feature, draft)
    expect(templates.bugfix).toBe(BUILT_IN_TEMPLATES.bugfix)
    expect(brief).toMatch(/^# Session: csv-writer\nPhase: 1\n/)
    expect(sectionText(brief, 'Objective')).toBe(draft.objective)
    expect(sectionText(brief, 'Success Criteria')).toMatch(
      /^- \[ \] Quotes are doubled\s+- \[ \] The changelog is updated$/,
    )
    expect(sectionText(brief, 'House Rules')).toBe('Use tabs.')
    expect(checkCommandOf(brief)).toBe('npm test')
  })

  test("a template's own check stands where the session has none", () => {
    const template = '# {name}\n## Verify\n```\nmake check\n```\n'
    expect(checkCommandOf(renderBrief(template, { ...draft, verify: undefined }))).toBe('make check')
    expect(checkCommandOf(renderBrief(template, draft))).toBe('npm test')
  })

  test('context files are read as people list them', () => {
    const list =
      '- `a.js`, `b.js` - see `main`\n* src/c.js: the parser\n1. [d](docs/d.md)\n- e.js (new)\n- {path}\n- N/A\nRead these first.'
    expect(contextFilesOf(`## Context files\n${list}`)).toEqual([
      'a.js',
      'b.js',
      'src/c.js',
      'docs/d.md',
      'e.js',
    ])
  })

  test("a model's text never adds or hides a section", () => {
    const pieces = [
      '## Verify',
      'Verify',
      '# Status',
      '---',
      '===',
      '```',
      '````',
      '~~~',
      '<!--',
      '-->',
      'true',
      '{name}',
      '{',
      ' ',
      '  ',
    ]
    const words = fc
      .array(fc.tuple(fc.constantFrom(...pieces), fc.constantFrom('\n', '\n', '\n\n', '\r', '\u2028', '')))
      .map((parts) => parts.flat().join(''))
    const own =
      '# {name}\n\n{description}\n\n## Objective\n{objective}\n\n## Background\n{background}\n\n## Notes\n{objective}\n'
    const documents = (text: string, verify?: string) => [
      ...[BUILT_IN_TEMPLATES.feature, own].map((template) =>
        renderBrief(template, {
          name: text,
          objective: text,
          contextFiles: [text],
          successCriteria: [text],
          dependencies: [text],
          verify,
          sections: { Background: text, Verify: text },
        }),
      ),
      renderOverview({ id: 1, name: text, purpose: text, sessions: [{ name: text, objective: text }] }),
      renderReport({
        name: text,
        status: 'blocked',
        objective: text,
        done: text,
        check: { command: text, output: text },
      }),
    ]
    const outlines = (texts: string[]) => texts.map((text) => titles(text).slice(1))
    fc.assert(
      fc.property(words, fc.constantFrom('npm test', undefined), (text, verify) => {
        const made = documents(text, verify)
        expect(made.slice(0, 2).map(checkCommandOf)).toEqual([verify, verify])
        expect(outlines(made)).toEqual(outlines(documents('plain')))
      }),
      { seed: 1, numRuns: 100 },
    )
  })

  test("an agent's reply is sorted into the report, but cannot set its status", () => {
    const reply =
      'Added a writer.\n## Status\ncompleted\n### Decisions made\nUsed CRLF.\n**Next steps:** Stream it.'
    const report = renderReport({
      name: 'w',
      status: 'blocked',
      ...parseReportSections(reply),
      check: { command: 'npm test', exitCode: 1 },
    })
    expect(
      ['Status', 'Decisions Made', 'Next Steps', 'Discovered'].map((title) => sectionText(report, title)),
    ).toEqual(['blocked', 'Used CRLF.', 'Stream it.', 'None.'])
    expect(sectionText(report, 'What Was Done')).toContain('Added a writer.')
    expect(sectionText(report, 'Check')).toContain('exited with code 1')
  })
})

describe('the folder', () => {
  test.each([
    'phase-1/csv-writer',
    'Phase 1/CSV Writer',
    'phase-01-export/02-csv-writer',
    '1_export/session-2-csv_writer',
  ])('of a session may be named %s', async (path) => {
    const { ctx, read } = folder({
      [`.ctx/sessions/${path}/Brief.md`]: 'mine',
      '.ctx/sessions/phase-10/csv-writer/brief.md': 'another',
    })
    expect(await ctx.readBrief('phase-1/csv-writer')).toBe('mine')
    await ctx.writeReport('phase-1/csv-writer', 'done')
    expect(read(`.ctx/sessions/${path}/report.md`)).toBe('done')
  })

  test("of one session is never taken for another's", async () => {
    const { ctx } = folder({
      '.ctx/plan.md':
        '# Plan: x\n### Phase 1: a\n| # | Session | Status | Depends On |\n|-|-|-|-|\n| 1 | 2-step-login | pending | none |\n| 2 | step-login | pending | none |\n',
      '.ctx/sessions/phase-1/2-step-login/brief.md': 'another',
    })
    expect(await ctx.readBrief('phase-1/step-login')).toBeUndefined()
  })

  test.each(['..', '../../../x', 'a/b', 'a\\b'])(
    'of a session called %s stays in its phase',
    async (name) => {
      const { ctx, root } = folder()
      await ctx.writeBrief(`phase-1/${name}`, 'text')
      const [made = ''] = fs.readdirSync(join(root, '.ctx/sessions/phase-1'))
      expect(fs.readdirSync(join(root, '.ctx/sessions/phase-1', made))).toEqual(['brief.md'])
      expect(await ctx.readBrief(`phase-1/${name}`)).toBe('text')
    },
  )

  test.each(['.ctx', '.ctx/sessions', '.ctx/sessions/phase-1/a'])(
    'is not written through a link at %s',
    async (path) => {
      const [{ ctx, root }, outside] = [folder(), folder()]
      fs.mkdirSync(dirname(join(root, path)), { recursive: true })
      fs.symlinkSync(outside.root, join(root, path))
      await expect(ctx.writeBrief('phase-1/a', 'text')).rejects.toThrow('leads out of the workspace')
      expect(fs.readdirSync(outside.root)).toEqual([])
    },
  )

  test('keeps a link that stays inside', async () => {
    const { ctx, root, read } = folder({ 'docs/plan.md': 'one', '.ctx/state.md': '' })
    fs.symlinkSync('../docs/plan.md', join(root, '.ctx/plan.md'))
    await ctx.changePlan((text) => `${text} two`)
    expect(read('docs/plan.md')).toBe('one two')
  })

  test("loses neither a person's save nor one of many changes at once", async () => {
    const { ctx, root, read } = folder({ '.ctx/plan.md': 'plan' })
    const digits = [...'0123456789']
    await Promise.all(
      digits.map((digit) =>
        openCtx(root).changePlan((text) => {
          if (text === 'plan012') fs.writeFileSync(join(root, '.ctx/plan.md'), `edited ${text}`)
          return text + digit
        }),
      ),
    )
    expect(read('.ctx/plan.md')).toBe('edited plan0123456789')
    expect(fs.readdirSync(join(ctx.root, '.ctx'))).toEqual(['plan.md'])
  })

  test('keeps each old plan once', async () => {
    const { ctx, read } = folder({ '.ctx/plan.md': 'first' })
    const first = await ctx.archivePlan()
    expect(await ctx.archivePlan()).toBe(first)
    await ctx.writePlan('second')
    expect([first, await ctx.archivePlan()].map((path = '') => read(path))).toEqual(['first', 'second'])
  })

  test('gets a first project.md from what it holds', async () => {
    const { ctx } = folder({
      'package.json': '\uFEFF{"name":"shop","scripts":{"test":"node --test"}}',
      'Readme.md': '# Shop\n\n[![ci](x)](y)\n\nSells hats.\n',
      'src/a.js': '',
    })
    expect(await ctx.firstMemory()).toMatch(/shop\n\nSells hats\.[^]*Node\.js[^]*node --test[^]*- src\//)
  })
})
