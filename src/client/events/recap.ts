import type { RunView } from '../runs/view.js'
import { callIdOf, type DerivedEvent } from './derive.js'

/** The events of the past that a listener who joins now still needs: the start, and whatever is open. */
export class Recap {
  private readonly kept = new Map<string, DerivedEvent>()

  constructor(private readonly run: Pick<RunView, 'kind' | 'workspace'>) {}

  get hasEvents(): boolean {
    return this.kept.size > 0
  }

  add(event: DerivedEvent): void {
    const { kept, run } = this
    // A scratch folder is made after the start, so the history's first event lacks it.
    if (event.type === 'started') kept.set('started', { ...event, workspace: run.workspace })
    else if (event.type === 'progress' || event.type === 'project') kept.set(event.type, event)
    else if (event.type === 'phase' && ['research', 'project'].includes(run.kind)) kept.set('phase', event)
    else if (event.type === 'model_start') kept.set(`model ${event.agent}`, event)
    else if (event.type === 'model_end') kept.delete(`model ${event.agent}`)
    else if (event.type === 'tool_start') kept.set(callIdOf(event.call), event)
    else if (event.type === 'tool_end') kept.delete(callIdOf(event.call))
    else if (event.type === 'question') kept.set(event.question.id, event)
    else if (event.type === 'question_closed') kept.delete(event.questionId)
    else if (event.type === 'review') kept.set('review', event)
    else if (event.type === 'review_closed') kept.delete('review')
  }

  take(): DerivedEvent[] {
    const events = [...this.kept.values()]
    this.kept.clear()
    return events
  }
}
