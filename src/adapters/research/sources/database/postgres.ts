import pg from 'pg'
import type { Env } from '../../../secrets.js'
import type { Database } from './query.js'

const CATALOGUE = `SELECT c.oid::regclass, quote_ident(a.attname), format_type(a.atttypid, a.atttypmod)
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND a.attnum > 0 AND NOT a.attisdropped
    AND n.nspname !~ '^pg_|^information_schema$' AND has_column_privilege(c.oid, a.attnum, 'SELECT')
  ORDER BY n.nspname, c.relname, a.attnum`

/** Drops superuser rights, since a read-only transaction still lets a superuser read the server's files. */
const DROP_SUPERUSER = `SELECT set_config('role', rolname, true) FROM pg_roles
  WHERE rolname = 'pg_read_all_data' AND current_setting('is_superuser') = 'on'`

function withPassword(url: string, { PGPASSWORD }: Env): string {
  if (!PGPASSWORD || /^\w+:\/\/[^/@]*:[^/]*@|[?&]password=/.test(url)) return url
  return `${url}${url.includes('?') ? '&' : '?'}password=${encodeURIComponent(PGPASSWORD)}`
}

export const postgresDatabase = (url: string, env: Env): Database => ({
  dialect: 'PostgreSQL',
  catalogue: CATALOGUE,
  async select({ sql, maxRows, timeoutMs, signal }) {
    const client = new pg.Client({
      connectionString: withPassword(url, env),
      application_name: 'waggle',
      connectionTimeoutMillis: 10_000,
      query_timeout: timeoutMs + 5000,
      types: { getTypeParser: () => (text: string) => text },
    })
    const disconnect = () => void client.end()
    // A lost connection also fails the query, which is where it is reported.
    client.on('error', disconnect)
    signal.addEventListener('abort', disconnect)
    try {
      await client.connect()
      await client.query(`BEGIN READ ONLY; SET LOCAL statement_timeout = ${timeoutMs}; ${DROP_SUPERUSER}`)
      // A cursor takes only a query, and the extended protocol only one statement.
      const declaration = { text: `DECLARE result NO SCROLL CURSOR FOR ${sql}`, queryMode: 'extended' }
      await client.query(declaration)
      const { fields, rows } = await client.query<(string | null)[]>({
        text: `FETCH ${maxRows} FROM result`,
        rowMode: 'array',
      })
      return {
        columns: fields.map((field) => field.name),
        rows: rows.map((row) => row.map((cell) => cell ?? '')),
      }
    } catch (error) {
      signal.throwIfAborted()
      throw error
    } finally {
      signal.removeEventListener('abort', disconnect)
      await client.end()
    }
  },
})
