/** Joins the pages of a conversation. Steps are matched by id, so a page that comes twice adds nothing. */
import type { TranscriptPage } from '../../client/index.js'

/** A page that does not reach back to what is shown replaces it, so that no gap is hidden. */
export function withLatest(shown: TranscriptPage | undefined, latest: TranscriptPage): TranscriptPage {
  const overlap = shown?.steps.findIndex(({ id }) => id === latest.steps[0]?.id) ?? -1
  if (!shown || overlap < 0) return latest
  return { ...latest, steps: [...shown.steps.slice(0, overlap), ...latest.steps], earlier: shown.earlier }
}

export const withEarlier = (shown: TranscriptPage, before: string, page: TranscriptPage): TranscriptPage =>
  shown.earlier === before
    ? { ...shown, steps: [...page.steps, ...shown.steps], earlier: page.earlier }
    : shown
