/** The signals that people and programs send to a run. Each payload may carry a `requestId`, to find its verdict in the memo. */
import { defineSignal } from '@temporalio/workflow'
import type { ContinueResearch } from '../../domain/research/input.js'
import type { AskUser, Receipt, Resume, ReviewPlan } from '../../domain/run/signals.js'

/** Answers an open question. With none open, the text reaches the agent as a note. */
export const askUserSignal = defineSignal<[AskUser | string]>('askUser')
/** Decides on the plan whose hash is in the memo's `planHash`. */
export const reviewPlanSignal = defineSignal<[ReviewPlan]>('reviewPlan')
/** Research only: adds context for another pass. */
export const continueResearchSignal = defineSignal<[ContinueResearch | string]>('continueResearch')
/** Parks the run before its next step. */
export const pauseSignal = defineSignal<[Receipt?]>('pause')
/** Wakes a parked or paused run, with any settings to change. */
export const resumeSignal = defineSignal<[Resume?]>('resume')
