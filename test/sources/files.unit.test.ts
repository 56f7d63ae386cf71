import { symlinkSync, truncateSync } from 'node:fs'
import { join, relative } from 'node:path'
import fc from 'fast-check'
import JSZip from 'jszip'
import { listLocalFiles, readLocalFile } from '../../src/adapters/research/sources/files.js'
import { readHtml } from '../../src/adapters/research/sources/formats/html.js'
import { readText } from '../../src/adapters/research/sources/formats/text.js'
import { folder, pdf, positionOf } from './support.js'

const read = (name, content) => readLocalFile(join(folder({ [name]: content }), name))
const paragraphsOf = async (name, content) => (await read(name, content)).text.split('\n\n')

describe('text', () => {
  const notes =
    '# Bienen\n\nDie Königin legt im Frühjahr täglich\nüber 2.000 Eier für 5 €.\n\n- Süß\n- Größe\n'

  test.each([
    ['UTF-8', 'a.md', notes],
    ['a BOM, CRLF and an upper-case extension', 'A.MD', `\uFEFF${notes.replaceAll('\n', '\r\n')}`],
    ['terminal colours', 'a.log', notes.replace('Königin', '\x1B[32m$&\x1B[0m')],
    ['CR', 'a.rst', notes.replaceAll('\n', '\r')],
    ['UTF-16', 'a.txt', Buffer.from(`\uFEFF${notes}`, 'utf16le')],
    ['big-endian UTF-16', 'README', Buffer.from(`\uFEFF${notes}`, 'utf16le').swap16()],
    ['Windows-1252', 'a.txt', Buffer.from(notes.replace('€', '\x80'), 'latin1')],
  ])('reads the same with %s', async (_, name, content) => {
    const document = await read(name, content)
    expect(document).toMatchObject({
      title: 'Bienen',
      text: '# Bienen\n\nDie Königin legt im Frühjahr täglich über 2.000 Eier für 5 €.\n\n- Süß\n\n- Größe',
    })
    expect(['Königin', 'über', 'Größe'].map((word) => positionOf(document, word))).toEqual([3, 4, 7])
  })

  test.each([
    ['8f9789a4964982cd8f7482c9979182f08e5982dd82dc82b78142', '女王蜂は春に卵を産みます。'],
    [
      'cff7b8ebfb20f1eee1e8f0e0fef220ede5eaf2e0f020ede020ebf3e3e0f520e820e220eff0e8f0eee4e5',
      'собирают нектар',
    ],
  ])('tells a legacy encoding from its bytes', async (hex, words) => {
    expect((await read('a.txt', Buffer.from(hex, 'hex'))).text).toContain(words)
  })

  test('wrapped Japanese gains no space, and a wrapped number starts no list', async () => {
    expect(await paragraphsOf('a.md', '女王蜂は春に\n卵を産む。\n\nIt rose to\n12. Then it fell.')).toEqual([
      '女王蜂は春に卵を産む。',
      'It rose to 12. Then it fell.',
    ])
  })

  test('every word keeps its line, in text and in HTML', () => {
    const separators = fc.array(
      fc.constantFrom(' ', '\n', '\n\n', '\n- ', ' <b>', '<p\n>', ' &amp;\n', '<!--\n--> '),
    )
    fc.assert(
      fc.property(separators, (joints) => {
        const source = joints.map((joint, n) => `${joint}w${n}w`).join('')
        for (const content of [readText(source), readHtml(source, 'line')]) {
          for (const word of source.match(/w\d+w/g) ?? []) {
            expect(positionOf(content, word)).toBe(source.slice(0, source.indexOf(word)).split('\n').length)
          }
        }
      }),
      { seed: 1 },
    )
  })
})

test('HTML gives its main text, with labelled rows and no furniture', async () => {
  const page = `<title>Bees &amp; wasps</title><script>track()</script><p>Banner</p>
    <main><nav><p>Home</nav><h1>Hives<a class="headerlink">¶</a></h1><p hidden>Secret
    <p>About 10<sup>4</sup> <b>bees</b>
    live here, &lt;script&gt; too.
    <table><tr><th>Year<th>Hives<tr><td><p>2024</p><td>12</table></main>`
  const document = await read('a.HTM', page)
  expect(document.title).toBe('Bees & wasps')
  expect(document.text.split('\n\n')).toEqual([
    'Hives',
    'About 10^4 bees live here, <script> too.',
    'Year; Hives',
    'Year: 2024; Hives: 12',
  ])
  expect(positionOf(document, 'live here')).toBe(4)
})

test('a PDF keeps its pages and paragraphs, and loses the hyphens of typesetting', async () => {
  const pages = [
    ['Bees are well-known polli-', 'nators of well-', 'known crops.', '', 'They dance.'],
    ['Wasps hunt.'],
  ]
  const document = await read('a.PDF', pdf(pages))
  expect(document.text).toBe(
    'Bees are well-known pollinators of well-known crops.\n\nThey dance.\n\nWasps hunt.',
  )
  expect([document.unit, positionOf(document, 'dance'), positionOf(document, 'Wasps')]).toEqual([
    'page',
    1,
    2,
  ])
})

test('a DOCX counts paragraphs', async () => {
  const body = ['Bees dance.', '蜂は踊る。']
    .map((words) => `<w:p><w:r><w:t>${words}</w:t></w:r></w:p>`)
    .join('')
  const xml = `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>${body}</w:body></w:document>`
  const document = await read(
    'a.docx',
    await new JSZip().file('word/document.xml', xml).generateAsync({ type: 'nodebuffer' }),
  )
  expect([document.unit, positionOf(document, '蜂は踊る。')]).toEqual(['paragraph', 2])
})

test.each([
  ['commas', 'Site,Kilos\n"North\nfield","1,5"\nSouth,2\n', 4],
  ['semicolons', 'Site;Kilos\nNorth field;1,5\nSouth;2\n', 3],
  ['tabs and empty rows', '\nSite\tKilos\n\t\nNorth field\t1,5\n\nSouth\t2', 6],
  ["Excel's sep line", 'sep=;\r\nSite;Kilos\r\nNorth field;1,5\r\nSouth;2\r\n', 4],
  ['a Markdown fence', '```csv\nSite;Kilos\nNorth field;1,5\nSouth;2\n```\n', 4],
  ['a title above the header', 'Harvest;\n\nSite;Kilos\nNorth field;1,5\nSouth;2\n', 5],
])('a table with %s gives rows that explain themselves', async (_, content, line) => {
  const document = await read('a.csv', content)
  expect(document.text.split('\n\n').slice(-2)).toEqual([
    'Site: North field; Kilos: 1,5',
    'Site: South; Kilos: 2',
  ])
  expect(positionOf(document, 'South')).toBe(line)
})

test('notes and group names above a table are not its header', async () => {
  const rows = await paragraphsOf(
    'a.csv',
    'Exported,today\nWhere,What,\nSite,Kilos,Jars\nNorth,1,2\nSouth,3,4',
  )
  expect(rows.at(-1)).toBe('Site: South; Kilos: 3; Jars: 4')
})

test('JSON may hold comments, trailing commas and NaN', async () => {
  const document = await read('a.json', '/* "one\n*/ {"a": NaN, // two\n"b": "http://x, ] NaN",}')
  expect([document.text, positionOf(document, 'b:')]).toEqual(['b: http://x, ] NaN', 3])
})

test('JSON gives records with their lines, and numbers as they are written', async () => {
  const content =
    '{"hives": [\n{"id": 12345678901234567890, "at": {"lat": 1.50}},\n{"tags": ["a", "b"], "x": null, "n": "\\u00e9"}]}'
  const document = await read('a.json', content)
  expect(document.text).toBe('id: 12345678901234567890; at.lat: 1.50\n\ntags: a, b; n: é')
  expect(positionOf(document, 'tags')).toBe(3)
  expect(await paragraphsOf('a.jsonl', '{"a":1}\n{"a":2}\n')).toEqual(['a: 1', 'a: 2'])
})

test.each([
  ['a.md', '', 'empty', /empty/],
  ['a.html', '<script>go()</script>', 'empty', /no text/],
  ['a.pdf', pdf([[]]), 'empty', /OCR/],
  ['a.txt', Buffer.from(Array.from({ length: 999 }, (_, n) => (n * 7) % 256)), 'skipped', /binary/],
  ['a.txt', Buffer.from('Bees dance.', 'utf16le'), 'skipped', /UTF-16 with no BOM.*save it as UTF-8/],
  ['a.html', '<div>'.repeat(6000), 'skipped', /nest/],
  ['a.json', '['.repeat(300) + ']'.repeat(300), 'skipped', /nest/],
  ['a.pdf', 'not a PDF', 'failed', /not a readable PDF/],
  ['a.docx', 'not a zip', 'failed', /no DOCX/],
  ['a.xlsx', 'not a zip', 'failed', /no XLSX/],
  ['a.pptx', 'not a zip', 'failed', /no PPTX/],
  ['a.epub', 'not a zip', 'failed', /no EPUB/],
  ['a.json', '{"a": ', 'failed', /not valid JSON/],
  ['a.csv', 'a,b\n1,"2\n3,4\n', 'failed', /line 2/],
])('an unusable %s is a named gap (%#)', async (name, content, kind, reason) => {
  expect(await read(name, content)).toEqual({
    kind,
    what: 'source',
    subject: expect.stringContaining(name),
    reason: expect.stringMatching(reason),
  })
})

test('a file past the limit is refused', async () => {
  const path = join(folder({ 'big.txt': 'a' }), 'big.txt')
  truncateSync(path, 21 * 2 ** 20)
  expect(await readLocalFile(path)).toMatchObject({
    kind: 'skipped',
    reason: expect.stringContaining('20 MB'),
  })
})

test('a folder gives each document once, and names what it cannot read', async () => {
  const names = 'a.md sub/B.TXT sheet.ods logo.png .git/x.md node_modules/x.md out/x.md old/output/report.md'
  const files = [...names.split(' '), 'old/state/session.json', 'old/state/brief.json']
  const root = folder(Object.fromEntries(files.map((name) => [name, 'text'])))
  symlinkSync(root, join(root, 'sub/loop'))
  symlinkSync('nowhere', join(root, 'broken.md'))
  const empty = folder()
  const paths = [root, join(root, 'a.md'), join(root, '.git/x.md'), join(root, 'typo'), empty]
  const found = await listLocalFiles(paths, { skip: [join(root, 'out')] })
  expect(found.files.map((file) => relative(root, file))).toEqual(['a.md', 'sub/B.TXT', '.git/x.md'])
  expect(found.gaps.map(({ kind, subject }) => [kind, subject])).toEqual([
    ['failed', join(root, 'broken.md')],
    ['skipped', join(root, 'sheet.ods')],
    ['failed', join(root, 'typo')],
    ['empty', empty],
  ])
})
