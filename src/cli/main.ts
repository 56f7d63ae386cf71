#!/usr/bin/env node
// Runs program.ts: from its bundle, which starts sooner, or else from its modules.
import type * as Program from './program.js'

const words = process.argv.slice(2)

/** Help needs so few modules that they load faster. An `--agent` module imports the library's, and must share them. */
const needsModules = words.some((word) => /^(help|-h|--help|-V|--version|--agent(=.*)?)$/s.test(word))
// The bundle loads ES modules with `require`, which Node 21 to 22.11 cannot do.
const isBundled = !needsModules && process.features.require_module

const { main } = isBundled
  ? ((await import('./bundle/load.js')).loadProgram(words) as typeof Program)
  : await import('./program.js')
await main()
