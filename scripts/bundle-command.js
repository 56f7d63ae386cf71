// Bundles the command with its libraries, and Temporal's workflow thread. src/cli/bundle/load.ts loads both.
import { createHash } from 'node:crypto'
import { chmod, copyFile, readFile, rm, writeFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { join, relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { writeLicenses } from './licenses.js'

const ROOT = fileURLToPath(new URL('..', import.meta.url))
const FOLDER = join(ROOT, 'dist/cli/bundle')
const require = createRequire(import.meta.url)

const NATIVE_LOADER = '@temporalio/core-bridge/common.js'

/** Large and seldom used, or with files of their own. Each start reads all of the bundle. */
const EXTERNAL = [
  NATIVE_LOADER,
  ...[
    '@ai-sdk/amazon-bedrock',
    '@ai-sdk/azure',
    '@ai-sdk/google-vertex',
    '@aws-sdk/credential-provider-node',
  ],
  ...['@vscode/ripgrep', 'google-auth-library', 'mammoth', 'pg', 'snowball-stemmers', 'stopword', 'unpdf'],
]

/** Changes to Temporal's SDK, whose version is pinned. The build fails if one no longer applies. */
const EDITS = {
  'core-bridge/index.js': [["'./common'", `'${NATIVE_LOADER}'`]],
  'worker/lib/workflow/threaded-vm.js': [
    [/new \S+Worker\(require.resolve\('.\/workflow-worker-thread'\)\)/, 'bundleApi.workflowThread()'],
  ],
  'worker/lib/workflow/reusable-vm.js': [
    [/new \S+Script\(workflowBundle.code, .*\)/, 'bundleApi.compileWorkflows(workflowBundle)'],
  ],
  'worker/lib/worker.js': [
    // Used only to bundle workflows, which a worker of ours never does.
    ["require.resolve('./workflow-log-interceptor')", "''"],
    // The main thread compiles the workflows too, only for a debugger's breakpoints.
    ['new vm.Script(code, { filename })', "new vm.Script('')"],
  ],
  // Each thread builds every message type as it starts. A third of them are Temporal Cloud's own API.
  'proto/protos/json-module.js': [[/(?<=\.addJSON\()\{[^]*\n\}(?=\);)/, withoutCloudApi]],
}

function withoutCloudApi(json) {
  const types = JSON.parse(json)
  delete types.temporal.nested.api.nested.cloud
  return `JSON.parse(${JSON.stringify(JSON.stringify(types))})`
}

/** The thread is idle until the worker starts, so it sets up its first message type then. */
const THREAD = `require('@temporalio/worker/lib/workflow/workflow-worker-thread')
require('@temporalio/proto').coresdk.workflow_activation.WorkflowActivation.setup()`

const UNUSED =
  /(@temporalio\/worker\/lib\/(workflow\/bundler|debug-replayer\/index)|zod\/v4\/locales\/index)\.js$/

async function edited({ path }) {
  if (UNUSED.test(path)) return { contents: '' }
  if (path.startsWith(join(ROOT, 'dist'))) {
    const url = `new URL('${relative(FOLDER, path)}', bundleApi.url).href`
    return { contents: (await readFile(path, 'utf8')).replaceAll('import.meta.url', url) }
  }
  const edits = EDITS[path.split('/@temporalio/').at(-1)]
  if (!edits) return undefined
  let contents = await readFile(path, 'utf8')
  for (const [from, to] of edits) {
    const before = contents
    contents = before.replace(from, to)
    if (contents === before) throw new Error(`${path} no longer holds ${from}. Update EDITS in this script.`)
  }
  return { contents }
}

async function bundle(name, entry) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    stdin: { contents: entry, resolveDir: ROOT },
    bundle: true,
    write: false,
    platform: 'node',
    target: 'node20.19',
    // V8 caches no ES module, and a cached script cannot call `import()`.
    format: 'cjs',
    supported: { 'dynamic-import': false },
    // Names are kept and lines are short, so that a stack trace can be read.
    minifyWhitespace: true,
    lineLimit: 200,
    legalComments: 'none',
    mainFields: ['module', 'main'],
    external: EXTERNAL,
    banner: { js: "(function (module, exports, require, __filename, __dirname, bundleApi) { 'use strict';" },
    footer: { js: '})' },
    plugins: [{ name: 'edits', setup: ({ onLoad }) => onLoad({ filter: /\.js$/ }, edited) }],
    metafile: true,
    logLevel: 'warning',
  })
  // ASCII is read and parsed fastest. esbuild leaves other characters in regular expressions and comments.
  const code = outputFiles[0].text.replace(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
  await writeFile(join(FOLDER, `${name}.cjs`), `${code}// ${createHash('sha256').update(code).digest('hex')}`)
  return metafile
}

const [program] = await Promise.all([
  bundle('program', "export * from './dist/cli/program.js'"),
  bundle('workflow-thread', THREAD),
])
writeLicenses(FOLDER, program)
const sourceMap = createRequire(require.resolve('@temporalio/worker')).resolve('source-map/lib/mappings.wasm')
await copyFile(sourceMap, join(FOLDER, 'mappings.wasm'))
await rm(join(ROOT, '.cache'), { recursive: true, force: true })
await chmod(join(ROOT, 'dist/cli/main.js'), 0o755)
