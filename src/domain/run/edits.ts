/** Files that were edited while their plan was under review. An approval includes them, so a reviewer must see them. */
import { paragraphs } from '../text.js'

export interface EditedFile {
  path: string
  text: string
}

export interface Edits {
  /** Set if the plan's file has changed. `text` is the plan with that change. */
  savedEdit?: EditedFile
  /** A project's briefs that have changed, and perhaps their checks with them. */
  editedBriefs: EditedFile[]
}

export const editedFiles = ({ savedEdit, editedBriefs }: Edits): EditedFile[] =>
  savedEdit ? [savedEdit, ...editedBriefs] : editedBriefs

export const hasSameEdits = (one: Edits, other: Edits): boolean =>
  JSON.stringify(editedFiles(one)) === JSON.stringify(editedFiles(other))

export const editNotice = ({ path }: EditedFile): string =>
  `${path} was edited during this review. An approval includes it as it is now:`

export const editText = (file: EditedFile): string => paragraphs(editNotice(file), file.text || '(empty)')
