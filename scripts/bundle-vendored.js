// Copies what Waggle uses of three packages into dist/. Installed whole, they take 150 MB and compile native addons.
import { copyFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { writeLicenses } from './licenses.js'

const ROOT = fileURLToPath(new URL('..', import.meta.url))
const MODULES = [
  'adapters/shell/virtual/just-bash',
  'adapters/shell/real/sandbox-runtime',
  'cli/conversation/pi-tui',
]
const justBash = createRequire(import.meta.url).resolve('just-bash')

/** just-bash's `curl`, `python3` and `js-exec` are never turned on, and its `tar` says when an addon is missing. */
const LEFT_OUT = ['guarded-fetch', 'run', 'node-liblzma', '@mongodb-js/zstd']

/** For CommonJS dependencies, such as sql.js. */
const COMMONJS_SCOPE = `import { createRequire as __createRequire } from 'node:module';
import { fileURLToPath as __pathOf } from 'node:url';
const require = __createRequire(import.meta.url), __dirname = __pathOf(new URL('.', import.meta.url));`

const { metafile } = await build({
  absWorkingDir: ROOT,
  entryPoints: [
    ...MODULES.map((name) => ({ in: `src/${name}.ts`, out: name })),
    // The `sqlite3` command looks for its thread beside its own chunk.
    { in: join(dirname(justBash), 'chunks/sqlite3-worker.js'), out: 'vendor/sqlite3-worker' },
  ],
  outdir: 'dist',
  chunkNames: 'vendor/[name]-[hash]',
  bundle: true,
  splitting: true,
  platform: 'node',
  target: 'node20.19',
  format: 'esm',
  external: LEFT_OUT,
  banner: { js: COMMONJS_SCOPE },
  metafile: true,
  logLevel: 'warning',
})
await copyFile(
  createRequire(justBash).resolve('sql.js/dist/sql-wasm.wasm'),
  join(ROOT, 'dist/vendor/sql-wasm.wasm'),
)
writeLicenses(join(ROOT, 'dist/vendor'), metafile)
