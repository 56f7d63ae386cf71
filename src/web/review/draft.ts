/** A review that is being written, and the notes that it is sent as. */
import { createPatch } from 'diff'
import { fenced } from '../../domain/project/markdown.js'
import { paragraphs } from '../../domain/text.js'

export interface Passage {
  quote: string
  /** The paragraph or row around it, where the quote alone occurs more than once. */
  within?: string
}

export interface Comment extends Passage {
  text: string
}

export interface ReviewDraft {
  general: string
  comments: Comment[]
  edit?: { from: string; to: string }
}

export const NO_DRAFT: ReviewDraft = { general: '', comments: [] }

export const QUOTED = '> '

const noteOf = ({ quote, within, text }: Comment): string =>
  paragraphs(QUOTED + (within === undefined ? quote : `${quote} (in: ${within})`), text.trim())

/** Past the time limit, the whole text is given in place of its changes. */
function editNote({ from, to }: { from: string; to: string }): string {
  const patch = createPatch('', from, to, undefined, undefined, { context: 1, timeout: 1000 })
  return patch === undefined
    ? `Change the text to this:\n\n${fenced(to, 'markdown')}`
    : `Make this edit:\n\n${fenced(patch.slice(patch.indexOf('@@')).trimEnd(), 'diff')}`
}

/** The general comment comes first, so that it is not read as part of the last passage's. */
export const notesOf = ({ general, comments, edit }: ReviewDraft): string =>
  paragraphs(
    general.trim(),
    ...comments.filter(({ text }) => text.trim()).map(noteOf),
    edit && editNote(edit),
  )

export const hasComments = ({ general, comments }: ReviewDraft): boolean =>
  [general, ...comments.map(({ text }) => text)].some((text) => text.trim())
