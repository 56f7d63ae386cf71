/** An agent also reads and changes files through the shell, and its record of seen files must follow. */
import { readFile, stat } from 'node:fs/promises'
import { MAX_RESULT_CHARS, withLf } from '../../domain/agent/files/lines.js'
import { excerpt } from '../../domain/text.js'
import { EditableText } from '../fs/editable-text.js'
import { pathsOfCommand, realInWorkspace } from '../workspace/named-paths.js'
import type { PathScope } from '../workspace/allowed-paths.js'
import { scopeOf } from './file-tool.js'
import type { RunnableTool } from './tool.js'

/** A model writes no file as large as this. */
const MAX_BYTES = 1_000_000
const MAX_FILES = 100

async function textsOf(paths: string[], scope: PathScope): Promise<Map<string, string>> {
  const texts = new Map<string, string>()
  const files = new Set(paths.flatMap((path) => realInWorkspace(path, scope) ?? []))
  for (const file of [...files].slice(0, MAX_FILES)) {
    const stats = await stat(file).catch(() => undefined)
    const bytes = stats?.isFile() && stats.size <= MAX_BYTES && (await readFile(file).catch(() => undefined))
    if (bytes) texts.set(file, new EditableText(bytes).text)
  }
  return texts
}

/**
 * After a command, a file that it names counts as seen if its result shows the whole file, or if nobody else can have
 * changed it: it was up to date before, and is either the same or the command's target. So a file that the user saves
 * during `npm test` stays unseen.
 */
export const notingSeenFiles = <Tool extends RunnableTool>(shell: Tool): Tool => ({
  ...shell,
  run: (async (input, context) => {
    const scope = scopeOf(context)
    const { seen } = scope
    if (!seen || context.access === 'read' || typeof input.command !== 'string')
      return shell.run(input, context)
    const named = pathsOfCommand(input.command, scope)
    const paths = named.map(({ path }) => path)
    const before = await textsOf(paths, scope)
    const result = await shell.run(input, context)

    const noteSeen = async () => {
      const targets = named.filter(({ isTarget }) => isTarget).map(({ path }) => realInWorkspace(path, scope))
      const output = withLf(excerpt(result.text, MAX_RESULT_CHARS))
      const noted: [string, string][] = []
      for (const [file, text] of await textsOf(paths, scope)) {
        const old = before.get(file)
        if (output.includes(withLf(text).trim())) noted.push([file, text])
        else if (old === undefined) noted.push([file, text])
        else if (!(await seen.isStale(file, old))) noted.push([file, targets.includes(file) ? text : old])
      }
      await seen.note(noted)
    }
    // The command has run, so its result must not be lost. Without the note, a write is refused until a read.
    await noteSeen().catch(() => undefined)
    return result
  }) satisfies RunnableTool['run'],
})
