import type { ResearchProgress } from '../../domain/research/progress.js'
import { oneLine } from '../../domain/text.js'
import { cyan, dim, green, red, yellow } from './style.js'

type ResearchTask = ResearchProgress['tasks'][number]

const TASK_MARK = { pending: dim('○'), running: cyan('◐'), completed: green('✓'), failed: red('✗') }

export const researchTaskLine = (
  { id, status, description }: ResearchTask,
  mark = TASK_MARK[status],
): string => `${mark} ${dim(id)} ${oneLine(description, 200)}`

export const roundText = ({ pass, round, maxRounds }: ResearchProgress): string =>
  `round ${round} of at most ${maxRounds}${pass > 0 ? `, continuation ${pass}` : ''}`

export const coverageText = ({ coverage, target }: ResearchProgress): string =>
  `${(coverage >= target ? green : yellow)(`${coverage}%`)} ${dim(`(target ${target}%)`)}`

export function researchFacts(research: ResearchProgress): Record<string, string | undefined> {
  const { dir, round, report, extractive } = research
  return {
    Coverage: round > 0 ? `${coverageText(research)}, ${roundText(research)}` : undefined,
    Method: extractive ? 'extractive: passages quoted by rule, with no model' : undefined,
    Report: report?.markdown,
    'As a page': report?.html,
    Folder: report ? undefined : dir,
  }
}
