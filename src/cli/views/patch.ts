/** Formats git's patches for the terminal. */
import { count } from '../../domain/text.js'
import { clean } from './clean.js'
import { bold, cyan, dim, green, lines, red } from './style.js'

const MAX_FILES = 6
/** For all the files of one edit together. */
const MAX_LINES = 36

interface FilePatch {
  header: string[]
  /** From the first `@@` on. */
  hunks: string[]
}

/** A carriage return is dropped before cleaning, which would make it a line of its own that passes for a header. */
function filesOf(patch: string): FilePatch[] {
  const files: FilePatch[] = []
  for (const line of patch.replaceAll('\r', '').replace(/\n$/, '').split('\n')) {
    if (line.startsWith('diff --git ')) files.push({ header: [], hunks: [] })
    const file = files.at(-1)
    file?.[file.hunks.length > 0 || line.startsWith('@@') ? 'hunks' : 'header'].push(clean(line))
  }
  return files
}

function colourLine(line: string): string {
  if (line.startsWith('@@')) return cyan(line)
  return line.startsWith('+') ? green(line) : line.startsWith('-') ? red(line) : line
}

/** The whole patch. */
export const patchView = (patch: string): string =>
  filesOf(patch)
    .flatMap(({ header, hunks }) => [...header.map(bold), ...hunks.map(colourLine)])
    .join('\n')

function titleOf({ header, hunks }: FilePatch): string {
  // The line is `diff --git a/PATH b/PATH`, with the same path twice, since renames are not detected.
  const paths = header[0]?.slice('diff --git '.length) ?? ''
  const path = paths.slice((paths.length + 1) / 2).replace('b/', '')
  const has = (start: string) => header.some((line) => line.startsWith(start))
  const counted = (sign: string, colour: typeof red) => {
    const amount = hunks.filter((line) => line.startsWith(sign)).length
    return amount > 0 && colour(`${sign}${amount}`)
  }
  return [
    bold(path),
    has('new file') && dim('new'),
    has('deleted file') && dim('deleted'),
    has('new mode') && dim('mode changed'),
    has('Binary files') && dim('binary'),
    counted('+', green),
    counted('-', red),
  ]
    .filter(Boolean)
    .join(' ')
}

/** One call's patch, cut to about a screen. */
export function editView(patch: string): string {
  const files = filesOf(patch)
  const shown = files.slice(0, MAX_FILES)
  const linesEach = Math.floor(MAX_LINES / shown.length)
  return lines(
    ...shown.map((file) =>
      lines(
        titleOf(file),
        ...file.hunks.slice(0, linesEach).map(colourLine),
        file.hunks.length > linesEach && dim(`… ${count(file.hunks.length - linesEach, 'more line')}`),
      ),
    ),
    files.length > MAX_FILES && dim(`… ${count(files.length - MAX_FILES, 'more file')}`),
  )
}
