import type { ResearchProgress } from '../../domain/research/progress.js'
import { EXTRACTIVE_METHOD, measureName, roundText } from '../../domain/research/wording.js'
import { count, oneLine } from '../../domain/text.js'
import { cyan, dim, green, red, yellow } from './style.js'

type ResearchTask = ResearchProgress['tasks'][number]

const TASK_MARK = { pending: dim('○'), running: cyan('◐'), completed: green('✓'), failed: red('✗') }

export const researchTaskLine = (
  { id, status, description }: ResearchTask,
  mark = TASK_MARK[status],
): string => `${mark} ${dim(id)} ${oneLine(description, 200)}`

export const coverageText = ({ coverage, target }: ResearchProgress): string =>
  `${(coverage >= target ? green : yellow)(`${coverage}%`)} ${dim(`(target ${target}%)`)}`

export function researchFacts(research: ResearchProgress): Record<string, string | undefined> {
  const { dir, round, report, extractive, answered, questions } = research
  const counted = questions === undefined ? '' : `${answered ?? 0} of ${count(questions, 'question')}, `
  return {
    [measureName(research)]:
      round > 0 ? `${counted}${coverageText(research)}, ${roundText(research)}` : undefined,
    Method: extractive ? EXTRACTIVE_METHOD : undefined,
    Report: report?.markdown,
    'As a page': report?.html,
    Folder: report ? undefined : dir,
  }
}
