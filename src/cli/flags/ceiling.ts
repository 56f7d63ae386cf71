/** The flags that say what a long-lived process is given. */
import { resolve } from 'node:path'
import type { Command } from 'commander'
import type { HiveConfig } from '../../client/index.js'
import { listFlag, mcpConfigFlag, notBlank, withAccess, withExecutors } from './common.js'

const NAMES = [
  'roots',
  'allowSources',
  'sandbox',
  'allowNetwork',
  'allowHosts',
  'mcpConfig',
  'executor',
  'executorEnv',
] as const

export type CeilingFlags = Pick<HiveConfig, (typeof NAMES)[number]>

export const withCeiling = (command: Command, rootHelp = 'a folder that runs may work in'): Command =>
  withExecutors(
    withAccess(
      command.addOption(listFlag('roots', '--root <dir>', rootHelp, (dir) => resolve(notBlank(dir)))),
    ),
  )
    .addOption(mcpConfigFlag())
    .addOption(
      listFlag(
        'allowSources',
        '--allow-source <source>',
        'let research read this path, URL prefix, api:URL or database',
        notBlank,
      ),
    )

/** Only the flags that were given, so that the rest of an `--agent` module's config stands. */
export const ceilingConfig = (flags: CeilingFlags): CeilingFlags =>
  Object.fromEntries(NAMES.flatMap((name) => (flags[name] === undefined ? [] : [[name, flags[name]]])))
