// What is stored of a document is what its reader sees.
import { join } from 'node:path'
import JSZip from 'jszip'
import { readLocalFile } from '../../src/adapters/research/sources/files.js'
import { at, folder, pdf, positionOf } from './support.js'

const read = (name, content) => readLocalFile(join(folder({ [name]: content }), name))
const paragraphsOf = async (name, content) => (await read(name, content)).text.split('\n\n')

function zip(files) {
  const archive = new JSZip()
  for (const [name, content] of Object.entries(files)) archive.file(name, content)
  return archive.generateAsync({ type: 'nodebuffer', compression: 'DEFLATE' })
}

describe('HTML', () => {
  test.each([
    ['Price <del>45</del><ins>35</ins>', 'Price 35'],
    ['Price <s>45</s><span style="text-decoration: line-through">40</span>35', 'Price 35'],
    ['$480<sup>2</sup>, $480<sup>a</sup>, the 1<sup>st</sup>', '$480^2, $480^a, the 1st'],
    ['<sup>1</sup>2024, 10<sub>2</sub>, H<sub>2</sub>O', '^1 2024, 10_2, H2O'],
  ])('%s', async (html, text) => {
    expect(await paragraphsOf('a.html', html)).toEqual([text])
  })

  test('puts each value under its header, through merged and empty cells', async () => {
    const html = `<table><caption>Plants</caption>
      <tr><th rowspan=2>Plant<th colspan=2>Output<th colspan=2>Cost
      <tr><th>2023<th>2024<th>2023<th>2024
      <tr><td colspan=5>North
      <tr><td rowspan=2>Ivy<td>500<td><td>71<td>78
      <tr><td>1<td>2<td colspan=2>closed</table>`
    const { text, structure } = await read('a.html', html)
    expect(text.split('\n\n').slice(-2)).toEqual([
      'Group: North; Plant: Ivy; Output 2023: 500; Cost 2023: 71; Cost 2024: 78',
      'Group: North; Plant: Ivy; Output 2023: 1; Output 2024: 2; Cost 2023: closed; Cost 2024: closed',
    ])
    expect(structure.tables).toMatchObject([{ title: 'Plants', rows: { length: 2 } }])
  })

  test('takes no header from a list of properties, or from a table that lays out the page', async () => {
    const properties = '<table><tr><th>Founded<td>1990<tr><th>Staff<td>12</table>'
    const page = `<table><tr><td><h1>Alder</h1><p>It makes pallets.<td>${properties}</table>`
    expect(await paragraphsOf('a.html', page)).toEqual([
      'Alder',
      'It makes pallets.',
      'Founded; 1990',
      'Staff; 12',
    ])
  })

  test('keeps its headings, links and anchors', async () => {
    const { text, headings, structure } = await read(
      'a.html',
      '<h2 id=top>Hives</h2><p>See <a href="b.html#x">the <b>list</b></a>.',
    )
    const [[start, end, href]] = structure.links
    expect([text.slice(start, end), href, headings, structure.anchors]).toEqual([
      'the list',
      'b.html#x',
      [[0, 2]],
      [[0, 'top']],
    ])
  })
})

describe('PDF', () => {
  const drawn = (xs, rows, top = 700) =>
    rows
      .map((cells, row) =>
        cells.map((text, column) => (text ? at(xs[column], top - 14 * row, text) : '')).join(''),
      )
      .join('')

  test('sets a raised mark apart from its figure', async () => {
    const page =
      'BT /F1 12 Tf 72 700 Td (It costs $480) Tj /F1 7 Tf 5 Ts (2) Tj /F1 12 Tf 0 Ts ( a tonne.) Tj ET'
    expect(await paragraphsOf('a.pdf', pdf([page]))).toEqual(['It costs $480^2 a tonne.'])
  })

  test('reads two columns that are drawn row by row, under a title that spans both', async () => {
    const columns = drawn(
      [72, 320],
      [
        ['The northern plant raised its output by', 'The southern plant cut its staff by'],
        ['twelve percent in the year 2024, and it', 'nine percent in the same year, and it'],
        ['hired forty people.', 'closed one line.'],
      ],
    )
    expect(
      await paragraphsOf(
        'a.pdf',
        pdf([at(150, 740, 'A report on both of our plants and their staff', 16) + columns]),
      ),
    ).toEqual([
      'A report on both of our plants and their staff',
      'The northern plant raised its output by twelve percent in the year 2024, and it hired forty people.',
      'The southern plant cut its staff by nine percent in the same year, and it closed one line.',
    ])
  })

  test('keeps each value in its column, through empty, merged and wrapped cells', async () => {
    const groups = at(228, 714, 'Output') + at(392, 714, 'Cost')
    const rows = [
      ['Plant', '2023', '2024', '2023', '2024'],
      ['Ivy', '500', '', '71', '78'],
      ['Juniper and', '', '280', '44', '41'],
      ['its annex'],
      ['Kale', '5', '6', '7', '8'],
    ]
    const page =
      groups +
      drawn([72, 190, 270, 350, 430], rows) +
      at(72, 610, 'That is all of the plants that we own today.')
    expect((await paragraphsOf('a.pdf', pdf([page]))).slice(-4)).toEqual([
      'Plant: Ivy; Output 2023: 500; Cost 2023: 71; Cost 2024: 78',
      'Plant: Juniper and its annex; Output 2024: 280; Cost 2023: 44; Cost 2024: 41',
      'Plant: Kale; Output 2023: 5; Output 2024: 6; Cost 2023: 7; Cost 2024: 8',
      'That is all of the plants that we own today.',
    ])
  })

  test('joins the lines of a cell that is drawn whole, though its neighbours are centred beside it', async () => {
    const header = drawn([72, 150, 220], [['Name', 'Size', 'Use']])
    const row = (y, name, size) =>
      at(72, y, name) + at(150, y, size) + at(220, y + 6, 'Edits text') + at(220, y - 6, 'In a terminal')
    expect(
      (await paragraphsOf('a.pdf', pdf([header + row(680, 'vim', '31') + row(654, 'nano', '7')]))).slice(1),
    ).toEqual([
      'Name: vim; Size: 31; Use: Edits text In a terminal',
      'Name: nano; Size: 7; Use: Edits text In a terminal',
    ])
  })

  test('keeps a note in the margin out of the sentence beside it', async () => {
    const page =
      drawn([72], [['Bees fly'], ['far from'], ['home.']]) +
      drawn([400], [['See the'], ['map on'], ['page two.']])
    expect(await paragraphsOf('a.pdf', pdf([page]))).toEqual([
      'Bees fly far from home.',
      'See the map on page two.',
    ])
  })

  test('joins a sentence across a page number and a running head', async () => {
    const page = (number, ...lines) =>
      at(72, 760, 'Annual report') +
      drawn(
        [72],
        lines.map((line) => [line]),
      ) +
      at(300, 40, `${number}`)
    const { text } = await read(
      'a.pdf',
      pdf([page(1, 'One.', 'The plant'), page(2, 'grew by', 'a'), page(3, 'third.', 'Two.')]),
    )
    expect(text).toBe('Annual report\n\nOne. The plant grew by a third. Two.')
  })

  test('names a scan, and the scanned pages among others, as needing OCR', async () => {
    const scan = `q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q ${at(300, 20, 'Page 1')}`
    expect(await read('a.pdf', pdf([scan]))).toMatchObject({
      kind: 'empty',
      reason: expect.stringContaining('OCR'),
    })
    expect((await read('a.pdf', pdf([['Bees dance.'], scan, []]))).unread).toMatch(
      /1 page with an image and no text \(2\).*OCR/,
    )
  })

  test('reads the rows of a real table', async () => {
    const document = await readLocalFile('test/fixtures/documents/stock.pdf')
    const row = 'Code: PX-112; Kind: Cartons; Unit cost: $22.50; Total value: $2,640.00; Audited: 2024-10-13'
    expect(document.text.split('\n\n')).toContain(row)
    expect(positionOf(document, row)).toBe(3)
  })
})

test('a DOCX has its tables under their headers, and no struck or deleted text', async () => {
  const run = (text, style = '') => `<w:r><w:rPr>${style}</w:rPr><w:t>${text}</w:t></w:r>`
  const cell = (text, style = '') => `<w:tc><w:tcPr>${style}</w:tcPr><w:p>${run(text)}</w:p></w:tc>`
  const body = `<w:p>${run('45', '<w:strike/>')}<w:del>${run('40')}</w:del>${run('35')}${run('2', '<w:vertAlign w:val="superscript"/>')}</w:p>
    <w:tbl><w:tr>${cell('Plant')}${cell('Cost')}</w:tr>
    <w:tr>${cell('Ivy', '<w:vMerge w:val="restart"/>')}${cell('71')}</w:tr><w:tr>${cell('', '<w:vMerge/>')}${cell('78')}</w:tr></w:tbl>`
  const xml = `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>${body}</w:body></w:document>`
  expect(await paragraphsOf('a.docx', await zip({ 'word/document.xml': xml }))).toEqual([
    '35^2',
    'Plant; Cost',
    'Plant: Ivy; Cost: 71',
    'Plant: Ivy; Cost: 78',
  ])
})

test('a PPTX gives its slides in the order of the show, each with its title first', async () => {
  const text = (words, style = '') => `<a:p><a:r><a:rPr ${style}/><a:t>${words}</a:t></a:r></a:p>`
  const shape = (role, content) => `<p:sp><p:ph type="${role}"/>${content}</p:sp>`
  const row = (...cells) => `<a:tr>${cells.map((cell) => `<a:tc>${text(cell)}</a:tc>`).join('')}</a:tr>`
  const relation = (id, target, type = 'slide') =>
    `<Relationship Id="${id}" Target="${target}" Type="x/${type}"/>`
  const document = await read(
    'a.pptx',
    await zip({
      'ppt/presentation.xml':
        '<p:sldIdLst><p:sldId r:id="b"/><p:sldId r:id="c"/><p:sldId r:id="a"/></p:sldIdLst>',
      'ppt/_rels/presentation.xml.rels': ['a', 'b', 'c']
        .map((id) => relation(id, `slides/${id}.xml`))
        .join(''),
      'ppt/slides/b.xml':
        shape('body', text('Old', 'strike="sngStrike"') + text('Bees &amp; wasps')) +
        shape('title', text('Hives')) +
        shape('sldNum', text('1')),
      'ppt/slides/c.xml': `<p:sld show="0">${shape('body', text('Draft'))}</p:sld>`,
      'ppt/slides/a.xml': `<a:tbl>${row('Site', 'Kilos')}${row('North', '31')}</a:tbl>`,
      'ppt/slides/_rels/a.xml.rels': relation('n', '../notes.xml', 'notesSlide'),
      'ppt/notes.xml': shape('body', text('Say thanks.')),
    }),
  )
  expect(document.text.split('\n\n')).toEqual([
    'Hives',
    'Bees & wasps',
    'Site; Kilos',
    'Site: North; Kilos: 31',
    'Say thanks.',
  ])
  expect([document.unit, positionOf(document, 'North'), document.unread]).toEqual([
    'slide',
    3,
    expect.stringContaining('1 hidden slide'),
  ])
})

test('an EPUB gives its chapters in reading order', async () => {
  const chapter = (body) => `<html><head><title/></head><body>${body}</body></html>`
  const document = await read(
    'a.epub',
    await zip({
      'META-INF/container.xml': '<rootfile full-path="book/a.opf"/>',
      'book/a.opf':
        '<dc:title>Bees</dc:title><item id="x" href="one%201.xhtml"/><item id="y" href="two.xhtml"/><itemref idref="y"/><itemref idref="x"/>',
      'book/one 1.xhtml': chapter('<p>They sleep.</p>'),
      'book/two.xhtml': chapter('<main><p>They wake.</p></main>'),
    }),
  )
  expect(document).toMatchObject({ title: 'Bees', text: 'They wake.\n\nThey sleep.' })
})

test('a zip file that unpacks to too much is refused before it is unpacked', async () => {
  const bytes = await zip({ 'word/document.xml': 'a' })
  bytes.writeUInt32LE(2 ** 30, bytes.lastIndexOf('PK\x01\x02', undefined, 'latin1') + 24)
  expect(await read('a.docx', bytes)).toMatchObject({
    kind: 'skipped',
    reason: expect.stringContaining('200 MB'),
  })
})
