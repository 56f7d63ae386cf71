// Tables as SQL gets them: each value under its header, with its type.
import { join } from 'node:path'
import { readLocalFile } from '../../src/adapters/research/sources/files.js'
import { describeTable, typedTable } from '../../src/domain/research/tables/typed.js'
import { folder } from './support.js'

const fixture = (name) => `test/fixtures/documents/${name}`
const csv = (content) => join(folder({ 'a.csv': content }), 'a.csv')
const tablesOf = async (path) => (await readLocalFile(path)).structure.tables.map(typedTable)
const valuesOf = ({ columns }) => Object.fromEntries(columns.map(({ name, values }) => [name, values]))

test.each([
  ['german.csv', { Lieferant: ['Dahlia', 'Elm'], Paletten: [1200, 860], Preis: [41.5, 1239.25] }],
  ['missing-price.csv', { Supplier: ['Alder', 'Birch'], Pallets: [1200, 860], Price: [null, 39.25] }],
  [
    'no-header.csv',
    { column1: ['Fennel', 'Gorse', 'Hazel'], column2: ['Leeds', 'Ghent', 'Porto'], column3: [17, 23, 31] },
  ],
  ['years.csv', { Region: ['North', 'South'], 2022: [110, 90], 2023: [120, 95], 2024: [135, 80] }],
  [
    'merged-header.csv',
    {
      Plant: ['Ivy', 'Juniper'],
      'Output 2023': [500, 300],
      'Output 2024': [550, 280],
      'Cost 2023': [71, 44],
      'Cost 2024': [78, 41],
    },
  ],
])('%s', async (name, values) => {
  const [table, ...others] = await tablesOf(fixture(name))
  expect([valuesOf(table), table.notes, others]).toEqual([
    values,
    name === 'no-header.csv' ? [expect.stringContaining('No header')] : [],
    [],
  ])
})

test('a table in a PDF has its types and units', async () => {
  const [table] = await tablesOf(fixture('stock.pdf'))
  expect(describeTable('stock', table)).toBe(
    'stock("Code" TEXT, "Kind" TEXT, "Unit cost" REAL in $, "Total value" INTEGER in $, "Audited" DATE), 14 rows.',
  )
})

test('a workbook is quoted as it is shown, and queried by its exact values', async () => {
  const { text, unread } = await readLocalFile(fixture('prices.xlsx'))
  expect(text).toContain(
    'Supplier: Alder; Price 2023: $1,239.25; Price 2024: $41.50; Share: 12.5%; Since: 2024-03-05; Code: 007',
  )
  expect(unread).toMatch(/hidden sheets were left out: Draft.*1 formula with no stored result/)
  // Cedar's row is struck out.
  expect((await tablesOf(fixture('prices.xlsx'))).map(valuesOf)).toEqual([
    {
      Supplier: ['Alder', 'Birch'],
      'Price 2023': [1239.254, 860],
      'Price 2024': [41.5, null],
      Share: [12.5, 87.5],
      Since: ['2024-03-05', '2019-12-31'],
      Code: ['007', '012'],
    },
  ])
})

test.each([
  [
    ['1,200.50', '(3)', '4-', '−5', '1e3'],
    [1200.5, -3, -4, -5, 1000],
  ],
  [
    ['1 200,5', "1'000", '3'],
    [1200.5, 1000, 3],
  ],
  [
    ['$1,200.00', '-$5', '$(6)', '7 [a]', '$8^2'],
    [1200, -5, -6, 7, 8],
  ],
  [
    ['12 %', '-', '1.5%'],
    [12, null, 1.5],
  ],
  [
    ['31/01/2024', '01/02/2024'],
    ['2024-01-31', '2024-02-01'],
  ],
  [
    ['1/31/24', '1/2/24 3:05 PM'],
    ['2024-01-31', '2024-01-02 15:05:00'],
  ],
  [
    ['01.02.2024', '2024/3/5', 'Mar 6, 2024', '7-Mar-24'],
    ['2024-02-01', '2024-03-05', '2024-03-06', '2024-03-07'],
  ],
  [
    ['3.9.2', '3.11.2'],
    ['3.9.2', '3.11.2'],
  ],
])('the cells %j are %j', async (cells, values) => {
  const [table] = await tablesOf(csv(`Name\tValue\n${cells.map((cell) => `a\t${cell}`).join('\n')}`))
  expect([valuesOf(table).Value, table.notes]).toEqual([values, []])
})

test.each([
  ['a,1.200\nb,3', [1.2, 3], /1.200 is read as 1.2, though/],
  ['a,01/02/2024\nb,03/04/2024', ['01/02/2024', '03/04/2024'], /may start with its day or its month/],
  ['a,5 kg\nb,3 t', ['5 kg', '3 t'], /mixes the units kg, t/],
  ['a,5\nb,6\nc,about 9', [5, 6, null], /1 cell with no number, such as "about 9"/],
  ['a,5\nb,6\nTotal,11\nSource: our own count,', [5, 6], /leaves out 1 row of totals/],
])('what is assumed of %j is noted', async (rows, values, note) => {
  const [table] = await tablesOf(csv(`Name,Value\n${rows}`))
  expect([valuesOf(table).Value, table.notes]).toEqual([values, [expect.stringMatching(note)]])
})

test('a row of units is part of the header', async () => {
  const [table] = await tablesOf(csv('Site,Weight\n,(kg)\nNorth,1\nSouth,2'))
  expect(valuesOf(table)).toEqual({ Site: ['North', 'South'], 'Weight (kg)': [1, 2] })
})

test('a repeated header is no row, and a new one starts another table', async () => {
  const tables = await tablesOf(
    csv(',Site,Kilos\n,North,1\n,,\n,Site,Kilos\n,South,2\n\n,Staff\n,Name,Age\n,Ann,30'),
  )
  expect(tables.map(valuesOf)).toEqual([
    { Site: ['North', 'South'], Kilos: [1, 2] },
    { Name: ['Ann'], Age: [30] },
  ])
})
