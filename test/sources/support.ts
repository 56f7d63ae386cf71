import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { text } from 'node:stream/consumers'
import * as gatherActivities from '../../src/activities/research/gather.js'
import type { Step } from '../../src/activities/step/context.js'
import { redactor } from '../../src/adapters/secrets.js'
import { researchData } from '../../src/adapters/research/data.js'
import { openStore } from '../../src/adapters/store/store.js'
import { sourceConfigSchema } from '../../src/domain/research/sources.js'

const cleanUps: (() => void)[] = []
afterAll(() => cleanUps.forEach((cleanUp) => cleanUp()))

export function folder(files: Record<string, string | Buffer> = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'waggle-sources-')))
  cleanUps.push(() => rmSync(root, { recursive: true, force: true }))
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true })
    writeFileSync(join(root, name), content)
  }
  return root
}

export const config = (given: object = {}) => sourceConfigSchema.parse(given)

/** The parts of a step that gathering uses, on a real store. */
export function newRun(env: Record<string, string> = {}, signal = new AbortController().signal) {
  const home = folder()
  const step = {
    env,
    signal,
    uid: randomUUID(),
    redact: redactor(env),
    store: openStore({ WAGGLE_HOME: home }),
  }
  const read = (result) => {
    expect(result).toEqual({ sourceId: expect.any(String) })
    return researchData(step.store, step.uid).readDocument(result.sourceId)
  }
  return { step: step as Step, home, read }
}

type Route = string | ((response: ServerResponse, request: IncomingMessage) => unknown)

export const status =
  (code: number, headers = {}, body: string | Buffer = ''): Route & ((response) => void) =>
  (response) =>
    response.writeHead(code, headers).end(body)
export const json = (value: unknown) =>
  status(200, { 'content-type': 'application/json' }, JSON.stringify(value))
export const redirect = (location: string) => status(302, { location })

/** A web server on loopback. A string is an HTML page, and `*` is any path but robots.txt. */
export async function site(routes: Record<string, Route>) {
  const requests: { url: string; headers: IncomingMessage['headers']; body: string }[] = []
  const seen = { connections: 0 }
  const server = createServer(async (request, response) => {
    const url = request.url ?? ''
    requests.push({ url, headers: request.headers, body: await text(request) })
    const [path] = url.split('?')
    const route = routes[path] ?? (path !== '/robots.txt' && routes['*'])
    if (typeof route === 'function') route(response, request)
    else response.writeHead(route ? 200 : 404, { 'content-type': 'text/html' }).end(route || '')
  })
  server.on('connection', () => seen.connections++)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  cleanUps.push(() => server.close().closeAllConnections())
  const { port } = server.address() as AddressInfo
  return {
    origin: `http://127.0.0.1:${port}`,
    port,
    requests,
    seen,
    paths: () => requests.map(({ url }) => url),
  }
}

/** The number of the line, page or row that holds these words. */
export function positionOf(document, words: string) {
  expect(document.text).toContain(words)
  return document.marks.findLast(([offset]) => offset <= document.text.indexOf(words))[1]
}

/** Text at a place on a PDF's page, whose origin is at the bottom left. */
export const at = (x: number, y: number, text: string, size = 10) =>
  `BT /F1 ${size} Tf ${x} ${y} Td (${text}) Tj ET\n`

/** A real PDF. A page is its drawing, or a list of lines in which an empty one leaves a space. */
export function pdf(pages: (string[] | string)[]) {
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, n) => `${4 + 2 * n} 0 R`).join(' ')}]>>`,
    '<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>',
    ...pages.flatMap((lines, n) => {
      const stream =
        typeof lines === 'string'
          ? lines
          : `BT /F1 12 Tf 14 TL 72 720 Td ${lines.map((line) => `(${line}) '`).join(' ')} ET`
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F1 3 0 R>>>>/Contents ${5 + 2 * n} 0 R>>`,
        `<</Length ${stream.length}>>\nstream\n${stream}\nendstream`,
      ]
    }),
  ]
  let file = '%PDF-1.4\n'
  let index = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`
  for (const [n, object] of objects.entries()) {
    index += `${String(file.length).padStart(10, '0')} 00000 n \n`
    file += `${n + 1} 0 obj\n${object}\nendobj\n`
  }
  return Buffer.from(
    `${file}${index}trailer\n<</Size ${objects.length + 1}/Root 1 0 R>>\nstartxref\n${file.length}\n%%EOF`,
  )
}

/** The steps that reach the web, each given the sources that its run would have stored. */
export const webSteps = Object.fromEntries(
  Object.entries(gatherActivities).map(([name, activity]) => [
    name,
    async ({ sources, ...input }, step) => {
      await researchData(step.store, step.uid).sources.write(sources)
      return activity(input, step)
    },
  ]),
)
