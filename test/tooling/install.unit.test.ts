import { readFileSync } from 'node:fs'

test("a clone's install runs no script but those known to compile nothing", () => {
  const lock = readFileSync(new URL('../../package-lock.json', import.meta.url), 'utf8')
  const { packages } = JSON.parse(lock) as { packages: Record<string, { hasInstallScript?: true }> }
  const scripted = Object.entries(packages).filter(([, { hasInstallScript }]) => hasInstallScript)
  // Each has a prebuilt binary or none. Leave an optional addon out with `overrides` in package.json.
  expect(scripted.map(([path]) => path.split('node_modules/').at(-1)).sort()).toEqual([
    '@parcel/watcher',
    '@swc/core',
    'esbuild',
    'protobufjs',
  ])
})
