// A worker starts two seconds sooner from a prebuilt bundle.
import { writeFile } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker'

const dist = (path) => fileURLToPath(new URL(`../dist/${path}`, import.meta.url))
const workflowsPath = dist('workflows/index.js')

const { code } = await bundleWorkflowCode({
  workflowsPath,
  workflowInterceptorModules: [dist('workflows/interceptors.js')],
  // Else every run and child builds all schemas anew. So workflow code may keep no state in a module's scope.
  preloadModules: [workflowsPath],
  webpackConfigHook: (config) => ({
    ...config,
    // Each worker parses the map as it starts, and lines are enough for a stack trace.
    devtool: 'inline-nosources-cheap-source-map',
    // The worker freezes what a preloaded module exports, and a frozen schema cannot parse. So they become one module.
    optimization: { concatenateModules: true, providedExports: true, usedExports: true, sideEffects: true },
  }),
  logger: new DefaultLogger('ERROR'),
})
await writeFile(dist('workflow-bundle.js'), code)
