import { clip, paragraphs } from '../../domain/text.js'
import type { Line } from './files.js'

const MAX_QUOTE_CHARS = 300

export interface Comment {
  path: string
  /** Absent for a comment on the whole file. */
  line?: Pick<Line, 'kind' | 'number' | 'text'>
  text: string
}

/** The line's text is part of it, so that a comment never moves to other code when the diff changes. */
export const placeOf = ({ path, line }: Omit<Comment, 'text'>): string =>
  JSON.stringify([path, line?.kind === 'removed', line?.number, line && clip(line.text, MAX_QUOTE_CHARS)])

export const newComment = (path: string, line?: Line): Comment => ({
  path,
  line: line && { kind: line.kind, number: line.number, text: clip(line.text, MAX_QUOTE_CHARS) },
  text: '',
})

export const describePlace = ({ path, line }: Omit<Comment, 'text'>): string =>
  line ? `${path}, ${line.kind === 'removed' ? 'removed ' : ''}line ${line.number}` : path

const byPlace = (a: Comment, b: Comment) =>
  a.path.localeCompare(b.path) || (a.line?.number ?? 0) - (b.line?.number ?? 0)

/** The comments as one message to the agent. */
export const messageOf = (comments: Comment[]): string =>
  paragraphs(
    'My comments on your changes:',
    ...comments.toSorted(byPlace).map((comment) => {
      const quote = comment.line ? `> ${comment.line.text}\n` : ''
      return `${describePlace(comment)}:\n${quote}${comment.text.trim()}`
    }),
  )
