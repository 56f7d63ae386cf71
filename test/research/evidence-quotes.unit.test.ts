import fc from 'fast-check'
import { citationOf, citeQuote, locateQuote } from '../../src/domain/research/evidence/citations.js'
import { numbersIn } from '../../src/domain/research/evidence/figures.js'
import { findQuote } from '../../src/domain/research/evidence/quotes.js'
import { figureOf } from '../../src/domain/research/evidence/rows.js'

function found(text, quote) {
  const span = findQuote(text, quote)
  return span && text.slice(span.start, span.end)
}

describe('a quote', () => {
  test.each([
    ['white space', 'bees  fly\r\n\tto the\u00a0field', 'bees fly to the field'],
    ['a word broken over lines', 'inter-\nnational trade', 'international trade'],
    ['a true hyphen at a line end', 'a well-\nknown dance', 'a well-known dance'],
    ['soft hyphens', 'Sauer\u00adstoff\u00ad\ngehalt', 'Sauerstoffgehalt'],
    ['ligatures', 'ﬁve oﬃcial staﬀ', 'five official staff'],
    ['typographic quotes', '„it’s the queen“', `"it's the queen"`],
    ['decomposed accents', 'un cafe\u0301 tre\u0300s serre\u0301', 'un café très serré'],
    ['a line break in Japanese', '蜜蜂は花の\n場所を伝える', '蜜蜂は花の場所を伝える'],
    ['Cyrillic', 'пчело-\nводство растёт', 'пчеловодство растёт'],
    ['signs of patterns', 'costs (a+b)*  [$5] each?', 'costs (a+b)* [$5] each?'],
  ])('is found despite %s, as the source has it', (_, source, quote) => {
    expect(found(`ﬁrst… ${source} (last)`, quote)).toBe(source)
  })

  test.each([
    ['another word', 'sales rose in March', 'sales fell in March'],
    ['another case', 'sales rose in March', 'Sales Rose in March'],
    ['an omission', 'sales rose, then fell in March', 'sales rose … in March'],
    ['a moved space', 'she saw the rapist', 'she saw therapist'],
    ['a dropped hyphen', 'they re-sign today', 'they resign today'],
    ['a joined range', 'it takes 10-\n20 minutes', 'it takes 1020 minutes'],
    ['the end of a number', 'about 25 million bees', '5 million bees'],
    ['the start of a number', 'the price rose by 1.5%', 'the price rose by 1'],
    ['the end of a word', 'unsafe for children', 'safe for children'],
    ['too few letters', 'it was in 2024 that', 'in 2024'],
    ['nothing', 'any text at all', ' '],
  ])('is refused for %s', (_, source, quote) => {
    expect(found(source, quote)).toBeUndefined()
  })

  test('is found however its source is wrapped', () => {
    const words = fc.array(fc.stringMatching(/^[a-zäéßд]{4,9}$/), { minLength: 3, maxLength: 12 })
    const gaps = fc.infiniteStream(fc.constantFrom(' ', '\n', ' \r\n ', '\u00a0'))
    fc.assert(
      fc.property(words, gaps, (words, gaps) => {
        const source = words
          .reduce((text, word) => `${text}${gaps.next().value}${word}`)
          .replaceAll('fi', 'ﬁ')
        expect(found(`ﬂ… ${source}.`, words.join(' '))).toBe(source)
      }),
      { seed: 1, numRuns: 40 },
    )
  })

  test.each([1900, 20_000])('of %i characters is found', (length) => {
    const quote = 'honey bee '.repeat(length / 10).trim()
    expect(found(`A: ${quote}.`, quote)).toBe(quote)
  })
})

describe('a finding', () => {
  const text = 'The hive  holds honey.\n\nThe hive  holds honey.'
  const marks = [
    [0, 1],
    [24, 7],
  ]
  const document = { id: 'x', title: 'Hives', location: 'hives.pdf', unit: 'page', text, marks }

  test('cites the place that was read, in the words of the source', () => {
    expect(citeQuote(document, locateQuote(document, 'hive holds honey', 24))).toMatchObject({
      quote: 'hive  holds honey',
      source: 'hives.pdf, page 7',
      surroundings: { before: 'The hive  holds honey.\n\nThe ', after: '.' },
    })
  })

  test('is not made from a quote that its source lacks', () => {
    expect(locateQuote(document, 'hive holds wasps')).toBeUndefined()
  })

  test('from a row has the text above its table around it, and not the other rows', () => {
    const rows = {
      ...document,
      text: 'In tonnes\n\nSite: North; Kilos: 1\n\nSite: South; Kilos: 2\n\nSite: West; Kilos: 3',
    }
    expect(citeQuote(rows, locateQuote(rows, 'Site: South; Kilos: 2')).surroundings).toMatchObject({
      before: 'In tonnes\n\n…\n\n',
      after: '',
    })
  })

  test("from a query's result quotes whole rows, however short", () => {
    const result = { ...document, query: 'SELECT …', text: 'n: 5\n\nthe total of 999 in all: 7' }
    expect(
      ['n: 5', 'total of 999 in'].map((quote) => citeQuote(result, locateQuote(result, quote)).quote),
    ).toEqual(result.text.split('\n\n'))
  })

  test('from a database cites its query', () => {
    const table = { ...document, location: 'shop.db', unit: 'row', query: 'SELECT * FROM hives' }
    expect(citationOf(table, 0)).toBe('shop.db, row 1 of: SELECT * FROM hives')
  })
})

describe('figures', () => {
  test.each([
    ['1,234.5 or 1.234,5 or 1\u202f234,5 or 1’234.5', undefined, [1234.5, 1234.5, 1234.5, 1234.5]],
    ['1.234 and 1,234', 'en', [1.234, 1234]],
    ['1.234 and 1,234', 'de', [1234, 1.234]],
    ['0,125 and 12,34,567', 'plain English', [0.125, 1234567]],
    ['１２，３００円、٤٢', 'ja', [12300, 42]],
    ['−3.5% in 2019-2020, and .5', 'en', [-3.5, 2019, 2020, 0.5]],
    ['version 3.11.2', 'en', [3, 11, 2]],
  ])('are read from %s (%s)', (text, language, numbers) => {
    expect(numbersIn(text, language)).toEqual(numbers)
  })

  test.each([
    [
      'id: 7; city: Ulm; year: 2024; visitors: 1,200',
      { label: 'Ulm', measure: 'visitors', value: 1200, unit: 'visitors', date: '2024' },
    ],
    ['item: Jar; price: $4.50', { label: 'Jar: price', measure: 'price', value: 4.5, unit: '$' }],
    [
      'day: 2024-05-01; low (°C): -3',
      { label: 'low', measure: 'low', value: -3, unit: '°C', date: '2024-05-01' },
    ],
    ['city: Ulm; hives: 3; keepers: 2', undefined],
    ['city: Ulm; year: 2024', undefined],
    ['The hive holds 3 queens.', undefined],
  ])('come from the row "%s" only where it plainly has one', (row, figure) => {
    expect(figureOf(row, () => 0, 'en')).toEqual(figure)
  })
})
