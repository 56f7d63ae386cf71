/** Reads a run's own report from its folder, which may hold a later one, or other research, by now. */
import { z } from 'zod'
import { WorkspaceFiles } from '../../adapters/project/files.js'
import { splitSources } from '../../adapters/research/report/markdown.js'
import { WaggleError } from '../../domain/errors.js'
import { parseJson } from '../../domain/json.js'
import type { Ledger } from '../../domain/research/ledger/index.js'
import { plainText } from '../../domain/text.js'
import type { ClientContext } from '../context.js'
import { readableFolder } from '../runs/folder.js'
import type { RunView } from '../runs/view.js'

export interface ShownReport extends ReturnType<typeof splitSources> {
  /** False for the report of the pass before, or one that was written when the budget ran out. */
  isFinal: boolean
}

const headSchema = z.object({ pass: z.int().default(0), session: z.object({ created_at: z.string() }) })

async function readOwn(files: WorkspaceFiles, { pass, session }: Ledger) {
  const head = headSchema.safeParse(parseJson(plainText((await files.read('state/ledger.json')) ?? ''))).data
  if (head?.session.created_at !== session.created_at) return undefined
  // A continuation keeps the report before it under its own number, once it has written its own.
  const kept = head.pass > pass ? await files.read(`output/report-${pass + 1}.md`) : undefined
  return { text: kept ?? (await files.read('output/report.md')) }
}

export async function readReport(
  context: ClientContext,
  view: RunView,
  ledger: Ledger,
): Promise<{ report?: ShownReport; notice?: string; isReplaced?: boolean }> {
  const isFinal = view.research?.report !== undefined && ledger.session.phase === 'complete'
  const without = (why: string) => (isFinal ? { notice: `The report is not shown. ${why}` } : {})
  const folder = await readableFolder(context, view)
  if ('why' in folder) return without(folder.why)
  try {
    const own = await readOwn(new WorkspaceFiles(folder.root), ledger)
    // An open run writes its files after its ledger.
    if (!own)
      return view.open
        ? {}
        : {
            notice: 'The folder no longer holds this research, so its report is not shown.',
            isReplaced: true,
          }
    if (own.text === undefined) return without('output/report.md is missing.')
    return { report: { ...splitSources(plainText(own.text)), isFinal } }
  } catch (error) {
    if (error instanceof WaggleError) return without(error.message)
    throw error
  }
}
