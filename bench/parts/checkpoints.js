// Turns that read, edit or run a command in a large git repository, each with its checkpoint.
import { execFileSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { atMost, printTable } from '../figures.js'
import { fileAt, THINKING_MS } from '../engines/file-turns.js'

const SIZES = process.env.FILES?.split(',').map(Number) ?? [10_000, 100_000]

async function repositoryOf(files, newFolder) {
  const root = await newFolder({ '.gitignore': 'dist/\n*.log\n' })
  for (let n = 0; n < files; n++) {
    const path = join(root, fileAt(n))
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, `// Version 0\n${`export const value = compute(${n})\n`.repeat(30)}`)
  }
  // Git reads a file again for as long as it is no older than the index.
  await sleep(1100)
  const git = (...args) => execFileSync('git', args, { cwd: root, env: { PATH: process.env.PATH } })
  git('init', '-q')
  git('-c', 'core.bigFileThreshold=1', 'add', '-A')
  git(
    '-c',
    'user.name=Bench',
    '-c',
    'user.email=bench@localhost',
    '-c',
    'gc.auto=0',
    'commit',
    '-qm',
    'Start',
  )
  return root
}

export default async function checkpoints({ node, newFolder }) {
  const engine = join(import.meta.dirname, '../engines/file-turns.js')
  const results = []
  for (const files of SIZES) {
    const root = await repositoryOf(files, newFolder)
    results.push({ files, ...JSON.parse((await node([engine, root, String(files)])).stdout) })
  }

  const rows = {
    read: 'A turn that reads a file',
    edit: 'A turn that edits a file',
    write: 'A turn that writes a new file',
    shell: 'A turn whose command writes a new file',
    status: '`git status`',
    firstWrite: `The first write, after the model has thought for ${THINKING_MS / 1000} s`,
  }
  printTable(
    ['ms', ...results.map(({ files }) => `${files.toLocaleString('en')} files`)],
    Object.entries(rows).map(([name, title]) => [title, ...results.map((each) => each[name].toFixed(0))]),
  )
  return results.flatMap(({ files, read, edit, write, shell, status }) => {
    const size = `at ${files.toLocaleString('en')} files`
    return [
      atMost(`A turn that edits, against one that reads, ${size}`, edit / read, 1.5),
      atMost(`A turn that writes a new file, against one that reads, ${size}`, write / read, 1.5),
      atMost(
        `A command's turn, against a read and twice \`git status\`, ${size}`,
        shell / (read + 2 * status),
        1,
      ),
    ]
  })
}
