/** Builds `waggle` command lines for the `next` and `resumeWith` fields. Nothing else below a front end does. */
import { enabledExecutors } from './agent/executor.js'
import type { Settings } from './run/settings.js'
import { shellWord } from './text.js'

export const commands = {
  down: 'waggle down',
  doctor: 'waggle doctor',
  tryModel: 'waggle doctor --try',
  list: 'waggle list',
  show: 'waggle show',
  revise: 'waggle revise',
  projectPlan: 'waggle project plan GOAL',
  projectNext: 'waggle project next',
  projectRun: 'waggle project run',
  projectStatus: 'waggle project status',
  projectValidate: 'waggle project validate',
  projectRecover: (session?: string) =>
    `waggle project recover${session === undefined ? '' : ` ${shellWord(session)}`}`,
  continueResearch: (dir: string, context?: string) =>
    `waggle research --continue ${shellWord(dir)}${context === undefined ? '' : ` "${context}"`}`,
  followUp: (runId: string, text: string) => `waggle continue ${shellWord(runId)} "${text}"`,
  resume: (runId: string, flags = '') => `waggle resume ${shellWord(runId)} ${flags}`.trim(),
  projectResume: 'waggle project resume',
  steps: (runId: string) => `waggle show ${shellWord(runId)} --steps`,
  undoRewind: (runId: string) => `waggle rewind ${shellWord(runId)} --undo`,
  cancel: (runId: string) => `waggle cancel ${shellWord(runId)}`,
  answer: (runId: string, questionId: string, answer: string) =>
    `waggle answer ${shellWord(runId)} --question ${questionId} --resume "${answer}"`,
  approve: (runId: string, planHash: string) =>
    `waggle approve ${shellWord(runId)} --plan ${planHash} --resume`,
  worker: (queue: string, host?: string) =>
    `waggle worker --task-queue ${shellWord(queue)}${host === undefined ? '' : ` --host ${host}`}`,
}

/** A plan does not store its executors, so each command that runs it must name them. */
export const executorFlags = (settings: Pick<Settings, 'executor' | 'executorEnv'>): string =>
  [
    ...enabledExecutors(settings).map((name) => ` --executor ${shellWord(name)}`),
    ...(settings.executorEnv ?? []).map((name) => ` --executor-env ${name}`),
  ].join('')
