/** Shows research by round, task and coverage. */
import type { ResearchProgress } from '../../domain/research/progress.js'
import { measureName, roundText } from '../../domain/research/wording.js'
import { coverageText, researchTaskLine } from '../views/research.js'
import { bar, bold, cyan, dim } from '../views/style.js'
import { canRedraw, fit, screen } from './screen.js'

const MAX_LIVE_TASKS = 8

const hasEnded = ({ status }: ResearchProgress['tasks'][number]): boolean =>
  status === 'completed' || status === 'failed'

export class ResearchDisplay {
  private latest?: ResearchProgress
  private phase = 'starting'
  private since = Date.now()
  private readonly steps = new Map<string, string>()
  private readonly printed = new Set<string>()

  showPhase(phase: string): void {
    this.phase = phase.replaceAll('_', ' ')
    this.since = Date.now()
  }

  /** What a task is doing now. With no live view, each step gets a line. */
  showStep(task: string, summary: string): void {
    if (canRedraw()) this.steps.set(task, summary)
    else screen.print(dim(`  ${task} ▸ ${summary}`))
  }

  show(research: ResearchProgress): void {
    const before = this.latest
    this.latest = research
    if (research.round === 0) return
    const round = `${research.pass}.${research.round}`
    this.printOnce(`round ${round}`, bold(cyan(`── ${roundText(research)}`)))
    for (const task of research.tasks.filter(hasEnded))
      this.printOnce(`task ${task.id}`, fit(researchTaskLine(task)))
    if (research.coverage > 0 && research.coverage !== before?.coverage)
      screen.print(
        `  ${measureName(research).toLowerCase()} ${bar(research.coverage / 100)} ${coverageText(research)}`,
      )
  }

  liveLines(spinner: string): string[] {
    const tasks = this.latest?.tasks ?? []
    const running = tasks.filter(({ status }) => status === 'running')
    const left = tasks.filter((task) => !hasEnded(task)).length
    const seconds = Math.floor((Date.now() - this.since) / 1000)
    const tally = left > 0 ? `, ${tasks.length - left} of ${tasks.length} tasks done` : ''
    return [
      ...running
        .slice(0, MAX_LIVE_TASKS)
        .map((task) =>
          researchTaskLine({ ...task, description: this.steps.get(task.id) ?? task.description }, spinner),
        ),
      `${spinner} ${dim(`${this.phase} ${seconds} s${tally}`)}`,
    ]
  }

  private printOnce(key: string, line: string): void {
    if (!this.printed.has(key)) screen.print(line)
    this.printed.add(key)
  }
}
