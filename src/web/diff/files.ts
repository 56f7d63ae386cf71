/** Turns a unified diff into numbered lines. */
import { parsePatch, type StructuredPatch, type StructuredPatchHunk } from 'diff'

export interface Line {
  kind: 'added' | 'removed' | 'same'
  /** In the old file for a removed line, and else in the new one. */
  number: number
  text: string
  startsHunk?: boolean
  lacksNewline?: boolean
}

export interface FileDiff {
  path: string
  /** What the lines do not show, such as `new` or `binary`. */
  marks: string[]
  lines: Line[]
}

function linesOf({ oldStart, newStart, lines: rows }: StructuredPatchHunk): Line[] {
  const lines: Line[] = []
  let [before, after] = [oldStart, newStart]
  for (const row of rows) {
    const last = lines.at(-1)
    const line = { text: row.slice(1).replace(/\r$/, ''), startsHunk: !last }
    if (row.startsWith('\\')) Object.assign(last ?? {}, { lacksNewline: true })
    else if (row.startsWith('-')) lines.push({ ...line, kind: 'removed', number: before++ })
    else if (row.startsWith('+')) lines.push({ ...line, kind: 'added', number: after++ })
    else {
      lines.push({ ...line, kind: 'same', number: after++ })
      before++
    }
  }
  return lines
}

function fileOf(file: StructuredPatch): FileDiff {
  const { oldFileName, newFileName, isCreate, isDelete, isBinary, oldMode, newMode, hunks } = file
  const name = (newFileName === '/dev/null' ? oldFileName : newFileName) ?? ''
  const marks = [
    isCreate && 'new',
    isDelete && 'deleted',
    oldMode && newMode && `mode ${oldMode.slice(-3)} → ${newMode.slice(-3)}`,
    isBinary && 'binary',
  ]
  return {
    path: name.replace(/^[ab]\//, ''),
    marks: marks.filter((mark) => typeof mark === 'string'),
    lines: hunks.flatMap(linesOf),
  }
}

/** Undefined for a text that is no whole patch, such as one that was cut. */
export function filesOf(patch: string): FileDiff[] | undefined {
  try {
    return patch.trim() === '' ? [] : parsePatch(patch).map(fileOf)
  } catch {
    return undefined
  }
}
