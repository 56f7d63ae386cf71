// A recording holds runs, their histories and all that they stored, in a form that names no machine.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { gunzipSync, gzipSync } from 'node:zlib'
import { hashOf } from '../../dist/adapters/hash.js'

export const RECORDINGS = fileURLToPath(new URL('../fixtures/histories/', import.meta.url))
export const NOWHERE = '/recorded'

/** The server's own files, sockets, locks and git's caches of this machine's disk. */
const LEFT_OUT = /^home\/(?!store\/|shadows\/)|^home\/shadows\/.*\/(locks\/|[^/]*index[^/]*$)/

/** Text as it is, other files in base64, and empty folders as null. */
export function readFiles(root) {
  const contentOf = (path) => {
    if (statSync(path).isDirectory()) return readdirSync(path).length === 0 ? null : undefined
    const bytes = readFileSync(path)
    return Buffer.from(bytes.toString()).equals(bytes)
      ? bytes.toString()
      : { base64: bytes.toString('base64') }
  }
  const names = readdirSync(root, { recursive: true }).filter((name) => !LEFT_OUT.test(name))
  return Object.fromEntries(names.sort().map((name) => [name, contentOf(join(root, name))]))
}

export function writeFiles(root, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name)
    mkdirSync(content === null ? path : dirname(path), { recursive: true })
    if (content !== null)
      writeFileSync(path, content.base64 ? Buffer.from(content.base64, 'base64') : content)
  }
}

/** The recording as if it had been made in another folder. Stored names hold hashes of paths, so those change too. */
export function moved(recording, from, to) {
  const changes = [[from, to]]
  const change = (text) => changes.reduce((rest, [old, fresh]) => rest.replaceAll(old, fresh), text)
  const names = Object.keys(recording.files)
  const workspaces = names.map((name) => name.split('/')[0])
  const sessions = names.flatMap((name) => /^home\/shadows\/\w+\/sessions\/[^/]+/.exec(name) ?? [])
  for (const name of new Set([...workspaces, ...sessions])) {
    const [old, fresh] = [join(from, name), change(join(from, name))]
    changes.push([hashOf(old), hashOf(fresh)], [hashOf(old, 12), hashOf(fresh, 12)])
  }
  const inPayloads = (key, value) =>
    key === 'data' && typeof value === 'string'
      ? Buffer.from(change(Buffer.from(value, 'base64').toString())).toString('base64')
      : value
  // A stored value that holds a path loses its checksum, as one mended by hand does. The others keep theirs.
  const unsummed = (text) =>
    typeof text === 'string' && change(text) !== text
      ? text.replace(/^(\{"format":\d+,)"sum":"\w+",/, '$1')
      : text
  const files = Object.fromEntries(names.map((name) => [name, unsummed(recording.files[name])]))
  const { histories, ...rest } = JSON.parse(change(JSON.stringify({ ...recording, files })))
  return { ...rest, histories: JSON.parse(JSON.stringify(histories, inPayloads)) }
}

/** Only `runs` is for people to read. */
export function save(folder, { runs, histories, files }) {
  writeFileSync(join(folder, 'runs.json'), `${JSON.stringify(runs, null, 1)}\n`)
  writeFileSync(join(folder, 'histories.json.gz'), gzipSync(JSON.stringify(histories), { level: 9 }))
  writeFileSync(join(folder, 'files.json.gz'), gzipSync(JSON.stringify(files), { level: 9 }))
}

function load(folder) {
  const unpack = (name) => JSON.parse(gunzipSync(readFileSync(join(folder, name))).toString())
  const runs = JSON.parse(readFileSync(join(folder, 'runs.json'), 'utf8'))
  return { runs, histories: unpack('histories.json.gz'), files: unpack('files.json.gz') }
}

/** A folder named `VERSION+NAME` holds further runs of that release. */
const releaseOf = (folder) => folder.split('+')[0]

export const releases = () => [...new Set(readdirSync(RECORDINGS).map(releaseOf))]

/** All of a release's folders, as one recording. */
export function loadRelease(release) {
  const parts = readdirSync(RECORDINGS)
    .filter((folder) => releaseOf(folder) === release)
    .map((folder) => load(join(RECORDINGS, folder)))
  return {
    runs: parts.flatMap(({ runs }) => runs),
    histories: parts.flatMap(({ histories }) => histories),
    files: Object.assign({}, ...parts.map(({ files }) => files)),
  }
}
