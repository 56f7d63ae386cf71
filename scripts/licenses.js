import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const ROOT = fileURLToPath(new URL('..', import.meta.url))

function licenseOf(folder) {
  const read = (file) => readFileSync(join(ROOT, folder, file), 'utf8')
  const { name, version, license } = JSON.parse(read('package.json'))
  const files = readdirSync(join(ROOT, folder)).filter((file) => /^(licen[cs]e|notice)(\b|_)/i.test(file))
  return [`# ${name} ${version} (${license})`, ...files.map(read)].join('\n\n')
}

/** A bundle must carry the licenses of the packages in it, which esbuild's `metafile` names. */
export function writeLicenses(folder, metafile) {
  const packages = Object.keys(metafile.inputs).flatMap(
    (path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
  )
  writeFileSync(join(folder, 'LICENSES.txt'), [...new Set(packages)].sort().map(licenseOf).join('\n\n'))
}
