/** The version of each file that an agent last saw, so that its write cannot erase a change that it has not read. */
import { relative } from 'node:path'
import { withLf, type ShownLines } from '../../domain/agent/files/lines.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import { isWithin } from '../fs/paths.js'
import { hashOf } from '../hash.js'
import { runData } from '../store/run-data.js'
import type { Store } from '../store/store.js'

export interface SeenFiles {
  /** Whether the agent saw this file with another text. False for a file that it never saw. */
  isStale(file: string, text: string): Promise<boolean>
  /** Records real paths with their texts. */
  note(files: [file: string, text: string][]): Promise<void>
  /** Records a page. A change may lie on any line, so a stale file stays so until its pages have shown them all. */
  noteRead(file: string, text: string, shown: ShownLines): Promise<void>
}

const versionOf = (text: string): string => hashOf(withLf(text), 16)

/** Undefined in a working copy, where the user saves nothing. An agent's calls run in order, so its record needs no lock. */
export function seenFiles(agent: {
  store: Store
  uid: string
  agent: string
  workspace: WorkspaceRef
}): SeenFiles | undefined {
  const { root, copy } = agent.workspace
  if (copy) return undefined
  const data = runData(agent.store, agent.uid)
  const [entry, reread] = [data.seenFiles(agent.agent), data.rereadFiles(agent.agent)]
  const read = async () => new Map(await entry.read())
  return {
    async isStale(file, text) {
      const seen = (await read()).get(relative(root, file))
      return seen !== undefined && seen !== versionOf(text)
    },
    async note(files) {
      const seen = await read()
      const changed = files
        .filter(([file]) => isWithin(file, root))
        .map(([file, text]) => [relative(root, file), versionOf(text)] as const)
        .filter(([path, version]) => seen.get(path) !== version)
      if (changed.length > 0) await entry.write([...new Map([...seen, ...changed])])
    },
    async noteRead(file, text, { first, last, total }) {
      if (!(await this.isStale(file, text))) return this.note([[file, text]])
      const [path, version] = [relative(root, file), versionOf(text)]
      const progress = new Map(await reread.read())
      const [earlier, upTo = 0] = progress.get(path) ?? []
      const done = earlier === version ? upTo : 0
      if (first > done + 1) return
      if (last === total) await this.note([[file, text]])
      else await reread.write([...progress.set(path, [version, Math.max(done, last)])])
    },
  }
}
