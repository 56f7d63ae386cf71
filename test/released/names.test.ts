// Each release from 0.2.0 on lists its public names in names/. A name may be added, but none may go.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { activities } from '../../dist/activities/index.js'
import { VERSION } from '../../dist/cli/version.js'
import * as library from '../../dist/index.js'
import { routes } from '../../dist/servers/http/routes/index.js'
import { readTools } from '../../dist/servers/mcp/read.js'
import { runTools } from '../../dist/servers/mcp/runs.js'
import { waitTool } from '../../dist/servers/mcp/wait.js'
import * as worker from '../../dist/worker.js'
import * as workflows from '../../dist/workflows/public.js'
import { helpsFrom } from '../support/helps.js'

const FOLDER = new URL('names/', import.meta.url)

const withFields = (name: string, fields = {}) => [
  name,
  ...Object.keys(fields).map((key) => `${name} ${key}`),
]

const names = [
  ...(await helpsFrom()).flatMap(({ command, help }) =>
    (help.match(/(?<=^ {2}(-\w, )?)--[a-z-]+( [<[])?/gm) ?? []).map(
      (flag) => `flag: ${`waggle ${command}`.trim()} ${flag.replace(/[<[]/, 'VALUE')}`,
    ),
  ),
  // A route with no `returns` is the page's own.
  ...routes
    .filter(({ returns }) => returns)
    .flatMap(({ method, path, query, body }) =>
      withFields(`route: ${method} ${path}`, { ...query?.shape, ...body?.shape }),
    ),
  ...[...runTools({ roots: ['.'], allowsYes: true }), waitTool, ...readTools].flatMap(({ listing }) =>
    withFields(`MCP tool: ${listing.name}`, listing.inputSchema.properties),
  ),
  ...Object.entries({ '.': library, './worker': worker, './workflows': workflows }).flatMap(
    ([path, module]) => withFields(`export: ${path}`, module),
  ),
  ...Object.values(workflows).map(({ name }) => `signal: ${name}`),
  ...Object.keys(activities).map((name) => `activity: ${name}`),
].sort()

const current = new URL(`${VERSION}.txt`, FOLDER)
if (process.env.LIST_NAMES && !existsSync(current)) writeFileSync(current, `${names.join('\n')}\n`)

test('this version has its list', () => {
  expect(readdirSync(FOLDER)).toContain(`${VERSION}.txt`)
})

test.each(readdirSync(FOLDER))('every name in %s still exists', (file) => {
  const released = readFileSync(new URL(file, FOLDER), 'utf8').trim().split('\n')
  expect(released.filter((name) => !names.includes(name))).toEqual([])
})
