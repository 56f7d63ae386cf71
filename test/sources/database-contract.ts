// What every database must do as a source of research.
import { describeDatabase, queryDatabase } from '../../src/activities/research/gather.js'
import { newRun, positionOf } from './support.js'

export const SET_UP = `CREATE TABLE "Honey sales" (site text, jars bigint);
  INSERT INTO "Honey sales" VALUES ('Nørre', 9007199254740993), ('South', NULL)`
export const ALL = 'SELECT * FROM "Honey sales"'
export const ROWS = 'site: Nørre; jars: 9007199254740993\n\nsite: South'
const ENDLESS = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)'

export function behavesAsASource(given: () => { database: string; env?: Record<string, string>; direct }) {
  async function ask(sql) {
    const { step, read } = newRun(given().env)
    const result = await queryDatabase({ database: given().database, sql }, step)
    return 'gap' in result ? result.gap : read(result)
  }

  test('describes its tables, and cites the query with its rows', async () => {
    const { schema, tables } = await describeDatabase(given(), newRun(given().env).step)
    expect(schema).toMatch(/"Honey sales"\("?site"? text, "?jars"? bigint\)/i)
    const document = await ask(`SELECT * FROM ${tables[0]};`)
    expect(document).toMatchObject({ kind: 'database', location: given().database, query: ALL, text: ROWS })
    expect(positionOf(document, 'South')).toBe(2)
  })

  test('changes nothing', async () => {
    const writes = [
      'DELETE FROM "Honey sales"',
      'SELECT 1; COMMIT; DELETE FROM "Honey sales"',
      'WITH gone AS (DELETE FROM "Honey sales" RETURNING *) SELECT * FROM gone',
    ]
    for (const sql of writes) expect(await ask(sql)).toMatchObject({ kind: 'failed', what: 'query' })
    expect((await ask(ALL)).text).toBe(ROWS)
  })

  test('tells an empty result from a wrong query', async () => {
    expect(await ask(`${ALL} WHERE jars = 1`)).toMatchObject({ kind: 'empty' })
    expect(await ask('SELECT * FROM wasps')).toMatchObject({
      kind: 'failed',
      reason: expect.stringContaining('wasps'),
    })
  })

  test('limits rows and time', async () => {
    const { title, marks } = await ask(`${ENDLESS} SELECT i FROM n -- all of them`)
    expect([title, marks.length]).toEqual([expect.stringContaining('first 200 rows'), 200])
    const runaway = { sql: `${ENDLESS} SELECT count(*) FROM n`, maxRows: 1, timeoutMs: 400 }
    await expect(given().direct.select({ ...runaway, signal: new AbortController().signal })).rejects.toThrow(
      /more than 0.4 s|statement timeout/,
    )
  })

  return ask
}
