/** Research's sources, from their bytes to their passages and typed tables. */
import assert from 'node:assert/strict'
import fc from 'fast-check'
import { documentOf } from '../../../src/adapters/research/sources/document.js'
import { readContent, type Format } from '../../../src/adapters/research/sources/formats/index.js'
import { passagesOf, sentencesOf } from '../../../src/domain/research/evidence/sections.js'
import { tableSchema } from '../../../src/domain/research/tables/table.js'
import { typedTable } from '../../../src/domain/research/tables/typed.js'
import { isSmall, keepsMarkers, numbered, readsAlike, type Target } from '../target.js'
import { catalogueEntry } from '../../../src/domain/research/tables/catalogue.js'

const contentOf = (text: string, format: Format) => readContent(Buffer.from(text), format, { unit: 'line' })

async function read(text: string, format: Format): Promise<string> {
  const content = await contentOf(text, format)
  await readsAlike(text, (each) => contentOf(each, format))
  const document = documentOf(content, { kind: 'file', title: 'a', location: 'a' })
  for (const { start, end } of passagesOf(document).slice(0, 20))
    sentencesOf(content.text.slice(start, end), 400)
  const tables = content.structure?.tables ?? []
  const names = catalogueEntry(document, tables, new Set()).tables.map(({ name }) => name)
  assert.equal(new Set(names).size, tables.length)
  for (const table of isSmall(text) ? tables : []) {
    const { columns, rowCount } = typedTable(tableSchema.parse(table))
    assert.equal(new Set(columns.map(({ name }) => name.toLowerCase())).size, columns.length)
    for (const { values } of columns) {
      assert.equal(values.length, rowCount)
      assert.ok(
        values.every((value) => typeof value !== 'number' || Number.isFinite(value)),
        'Numbers are finite',
      )
    }
  }
  // A column with no values has its name only in its table.
  return [content.text, ...tables.flatMap(({ headers }) => headers)].join(' ')
}

const CELLS = [
  '',
  '',
  '12',
  '1,200',
  '1.234,5',
  '(3)',
  '5 %',
  '€ 7',
  '2024',
  '01/02/2024',
  '3 May 2024',
  'n/a',
  'Total',
  '(kg)',
  '4[1]',
  '1e999',
  '9999-99-99',
]
const grids = fc
  .array(fc.array(fc.option(fc.constantFrom(...CELLS), { freq: 2 }), { maxLength: 4 }), { maxLength: 8 })
  .map((rows) => rows.map((cells, row) => cells.map((cell, column) => cell ?? `zq${row}${column}`)))

export const SOURCE_TARGETS: Target[] = [
  {
    name: 'csv',
    samples: [
      'Site,Kilos,Day\nzq1,"1,200.5",2024-01-31\nzq2,31*,2024-02-01\nTotal,1231.5,\n',
      'sep=;\nHarvest zq1\n\n;2023;;2024\nSite;a;b;a\n;(kg);(kg);(kg)\nzq2;1,5;="007";3 €\n\nName;Count\nzq3;4\n',
      'a\tb\nzq1\t01/02/2024\n',
    ],
    grammar: fc
      .tuple(grids, fc.constantFrom(',', ';', '\t', '|'))
      .map(([rows, separator]) =>
        rows
          .map((cells) => cells.map((cell) => (cell.includes(',') ? `"${cell}"` : cell)).join(separator))
          .join('\n'),
      ),
    tokens: [...CELLS.slice(2), ',', ';', '""', 'a,', '1,2\n', '\n\na,b\n', 'sep=', '^a', '[1]'],
    shapes: {
      ragged: (chars) => `${'a,'.repeat(chars / 4)}\n${'1\n'.repeat(chars / 4)}1,2`,
      longHeader: (chars) => `${'a'.repeat(chars / 2)},b\n${'1,2\n'.repeat(chars / 8)}`,
      tables: (chars) => numbered(chars, (n) => `a${n},b\n1,2\n3,4\n\n`),
    },
    run: async (text) => keepsMarkers(text.replace(/^[\s\S]?"?sep=(;.*|[^]*)/i, ''), await read(text, 'csv')),
  },
  {
    name: 'html',
    samples: [
      '<title>A</title><nav>x</nav><main><h1 id=a>Bees</h1>\n<p>10<sup>6</sup> <a href="/b">cells</a>&amp;</p>\n<dl><dt>a<dd>b</dl><pre>x\ny</pre></main>',
      '<table><caption>Yield</caption>\n<tr><th rowspan=2>Site<th colspan="2">Kilos\n<tr><th>2023<th>2024\n<tr><td>North<td>1,5<td>2\n</table>',
    ],
    grammar: fc
      .tuple(grids, fc.constantFrom('', ' colspan=2', ' rowspan=3', ' colspan=1.5', ' rowspan=0'))
      .map(
        ([rows, span]) =>
          `<table>${rows.map((cells) => `<tr>${cells.map((cell, at) => `<td${at === 1 ? span : ''}>${cell}`).join('')}`).join('\n')}</table>`,
      ),
    tokens: [
      '<table>',
      '</table>',
      '<tr>',
      '<td>',
      '<td>1',
      '<th>',
      '<td colspan=200 rowspan=200>',
      '<div>',
      '</p>',
      '</dl>',
      '<h2>a</h2>',
      '<!--',
      '&#',
      '<a id=a>',
      ' a=b',
      '<meta ',
    ],
    shapes: {
      nested: (chars) => `${'<table><td>a'.repeat(Math.min(chars / 12, 2400))}`,
      merged: (chars) =>
        `<table><tr><td rowspan=200 colspan=200>${'a '.repeat(400)}${'<tr><td rowspan=200 colspan=200>1'.repeat(chars / 33)}`,
    },
    run: (text) => read(text, 'html'),
  },
  {
    name: 'json',
    samples: [
      '{"sites": [{"name": "zq1", "kilos": 1.5, "tags": ["a", "zq2"]}]}',
      '// c\n{"a": NaN, /* b */ "c": [1,],}',
      '{"a":1}\n{"a":"\\u00e9"}\n',
    ],
    grammar: fc.json(),
    tokens: ['//', '/*', '"a":', '"a",', '\\"', 'NaN', 'null', '```\n'],
    shapes: { longKey: (chars) => `{"${'k'.repeat(chars / 2)}": [${'[1],'.repeat(chars / 8)}1]}` },
    run: (text) => read(text, 'json'),
  },
  {
    name: 'text',
    samples: [
      'title: "Bees"\n\nzq1\n===\n\n# 1.2 Hives\n\nDr. A has 3. They hum zq2:\n- one\n1. two\n> zq3\n> b\n\n| a | b |\n|---|---|\n| zq4 | 2 |\n\n```\nzq5\n```\n',
    ],
    tokens: ['# ', '```', '|-', '. ', '> ', '- ', '\u001B[', 'A. ', 'a: b; ', '.....'],
    run: async (text) =>
      keepsMarkers(
        text.replace(/^[\t\p{Zs}\p{Cf}]*(```|~~~).*|\p{Cc}\[[^]*/gmu, ''),
        await read(text, 'text'),
      ),
  },
]
