/** How the terminal and the page describe the progress of research. */
import type { ResearchProgress } from './progress.js'

export const EXTRACTIVE_METHOD =
  'extractive: passages that match the words, with no model to say if they answer'

export const roundText = ({ pass, round, maxRounds }: ResearchProgress): string =>
  `round ${round} of at most ${maxRounds}${pass > 0 ? `, continuation ${pass}` : ''}`

export const measureName = ({ extractive }: ResearchProgress): string => (extractive ? 'Matched' : 'Coverage')
