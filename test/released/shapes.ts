// The JSON of release 0.1.0. These schemas let an object have more fields, and `code` is the command's exit code.
import { z } from 'zod'

const text = z.string()
const number = z.number()
const flag = z.boolean()
const time = z.iso.datetime()
const list = z.array(z.unknown())
const is = z.literal
const some = (item) => z.array(item).min(1)
const exits = (code: number) => z.object({ code: is(code) })

export function expectShape(value: unknown, shape: z.ZodType) {
  const problems = shape.safeParse(value).error?.issues ?? []
  expect(problems.map(({ path, message }) => `${path.join('.')}: ${message}`)).toEqual([])
}

const usage = z.object({
  inputTokens: number,
  outputTokens: number,
  cacheReadTokens: number,
  cacheWriteTokens: number,
  modelCalls: number,
  cost: number.nullable(),
})
const toolCall = z.object({
  agent: text,
  name: text,
  summary: text,
  input: z.object({}),
  output: text,
  isError: flag,
})
const tasks = some(
  z.object({ id: text, subject: text, description: text, status: is('pending'), blockedBy: list }),
)
const question = z.object({
  id: text,
  agent: text,
  questions: some(
    z.object({
      question: text,
      header: text,
      options: z.tuple([text, z.object({ label: text, description: text })]),
    }),
  ),
})
const plan = z.object({ hash: text, text })
const cause = (reason: string) => z.object({ reason: is(reason), message: text })
const maxTurns = cause('max_turns').extend({ resumeWith: text })
const faults = some(z.object({ line: number, message: text }))
const files = some(z.object({ path: text, change: z.enum(['added', 'modified', 'deleted']) }))
const counts = z.object({
  total: number,
  completed: number,
  blocked: number,
  skipped: number,
  remaining: number,
})
const project = z.object({
  counts,
  table: text,
  sessions: some(z.object({ key: text, status: is('completed'), verified: is(true) })),
})
const research = z.object({
  dir: text,
  pass: number,
  round: number,
  maxRounds: number,
  coverage: number,
  target: number,
  extractive: flag,
  tasks: some(z.object({ id: text, status: is('completed'), description: text })),
  report: z.object({ markdown: text, html: text }),
})

const run = (kind: string, status: string, code: number) =>
  exits(code).extend({
    runId: text,
    kind: is(kind),
    status: is(status),
    response: text,
    toolCalls: list,
    tasks: list,
    usage,
    usageByAgent: z.record(text, usage),
    questions: list,
    notices: list,
    workspace: text,
    url: text,
  })
const completed = run('planAndExecute', 'complete', 0).extend({
  plan,
  tasks,
  toolCalls: some(toolCall),
  maxTokens: number,
})
const shown = completed.extend({ task: text, phase: text, model: text, startedAt: time, closedAt: time })
const listed = (fields) =>
  exits(0).extend({
    more: flag,
    runs: some(
      z.object({
        runId: text,
        kind: text,
        task: text,
        workspace: text,
        startedAt: time,
        url: text,
        ...fields,
      }),
    ),
  })
const rewound = z.object({
  runId: text,
  status: is('complete'),
  step: number,
  files,
  clashes: list,
  notices: list,
})
const failure = (code: number) => exits(code).extend({ status: is('failed'), error: text })

export const OUTPUT = {
  asking: run('planAndExecute', 'needs_input', 3).extend({
    pendingQuestion: question,
    questions: some(question),
    next: text,
  }),
  inReview: run('planAndExecute', 'needs_input', 3).extend({ plan, planHash: text, next: text }),
  replied: run('planAndExecute', 'interrupted', 0).extend({
    verdict: text,
    interrupted: cause('paused'),
    next: text,
  }),
  completed,
  parked: run('agentRun', 'interrupted', 1).extend({ interrupted: maxTurns, next: text }),
  cancelled: run('agentRun', 'interrupted', 0).extend({ interrupted: cause('cancelled') }),
  failed: run('agentRun', 'failed', 1).extend({ error: text }),
  detached: exits(0).extend({
    runId: text,
    kind: text,
    status: is('running'),
    log: text,
    pid: number,
    next: text,
    url: text,
  }),
  running: run('agentRun', 'running', 0),
  paused: run('agentRun', 'interrupted', 0).extend({ interrupted: cause('paused'), next: text }),

  shown: shown.extend({
    steps: some(z.object({ agent: text, at: time, model: text, text, usage, calls: z.array(toolCall) })),
  }),
  listOfAsking: listed({
    status: is('needs_input'),
    open: is(true),
    phase: text,
    model: text,
    questions: some(question),
    next: text,
  }),
  listOfInReview: listed({ planHash: text }),
  listOfParked: listed({ status: is('interrupted'), interrupted: maxTurns }),
  listOfFailed: listed({ status: is('failed'), open: is(false), closedAt: time, error: text }),
  listOfResearch: listed({ status: is('complete'), research }),

  diff: exits(0).extend({ runId: text, files, patch: text, notices: list }),
  rewound: rewound.extend({ code: is(0), undo: text }),
  rewindUndone: rewound.extend({ code: is(0) }),
  rewindClash: rewound.extend({
    code: is(3),
    status: is('needs_input'),
    files: list,
    clashes: some(text),
    error: text,
  }),
  forked: run('agentRun', 'failed', 1).extend({ rewound: rewound.extend({ files: list }) }),
  pruned: exits(0).extend({
    dryRun: flag,
    removed: some(z.object({ runId: text, endedAt: time, workflows: number, bytes: number, scratch: list })),
    kept: list,
    keptFolders: list,
    unproved: number,
    bytes: number,
  }),

  research: run('research', 'complete', 0).extend({ research }),
  project: run('project', 'complete', 0).extend({ project, next: text }),
  projectStatus: exits(0).extend({
    goal: text,
    status: is('active'),
    counts,
    phases: some(
      z.object({
        id: text,
        name: text,
        status: text,
        sessions: some(z.object({ name: text, status: text, waitsFor: list })),
      }),
    ),
    ready: some(text),
    criticalPath: some(text),
    unverified: list,
    state: z.object({ mode: is('idle'), lastAction: text }),
    warnings: list,
    next: text,
  }),
  validPlan: exits(0).extend({
    valid: is(true),
    order: some(text),
    ready: some(text),
    errors: list,
    warnings: list,
  }),
  invalidPlan: exits(2).extend({ valid: is(false), errors: faults }),
  refusedPlan: failure(2).extend({ errors: faults }),
  graph: exits(0).extend({ text, mermaid: text }),
  archived: exits(0).extend({ archived: text }),
  abandoned: exits(0).extend({ abandoned: is(true) }),

  ui: exits(0).extend({ address: text, namespace: text, url: text.nullable() }),
  failedDoctor: exits(1).extend({
    ok: is(false),
    checks: some(z.object({ name: text, ok: flag, detail: text })),
  }),
  down: exits(0).extend({ stopped: flag }),
  worker: exits(0).extend({ taskQueue: text, host: text, stopped: is(true) }),
  badInput: failure(2),
}

const memo = (status: string) => z.object({ status: is(status), task: text, workspace: text, model: text })
const nextSignal = (name: string, input) => z.object({ name: is(name), input: z.object(input) })

export const MEMO = {
  asking: memo('needs_input').extend({
    phase: is('planning'),
    host: text,
    maxTokens: number,
    questions: some(question),
    next: text,
    nextSignal: nextSignal('askUser', { answer: text, questionId: text }),
  }),
  inReview: memo('needs_input').extend({
    phase: is('review'),
    plan,
    planHash: text,
    next: text,
    nextSignal: nextSignal('reviewPlan', { decision: text, planHash: text }),
    lastRefusal: text,
    verdicts: some(z.object({ accepted: flag, message: text, requestId: text })),
  }),
  parked: memo('interrupted').extend({
    phase: is('executing'),
    interrupted: maxTurns,
    nextSignal: nextSignal('resume', {}),
  }),
  completed: memo('complete').extend({ tasks }),
  failed: memo('failed').extend({ error: text }),
  project: z.object({ project }),
  research: z.object({ research }),
}

/** What a workflow returns. */
export const OUTCOME = z.object({ status: is('complete'), response: text })

/** The variables that a `WAGGLE_NOTIFY` command gets. */
export const NOTIFICATION = z.object({
  WAGGLE_RUN_EVENT: text,
  WAGGLE_RUN_ID: text,
  WAGGLE_RUN_KIND: is('agentRun'),
  WAGGLE_RUN_STATUS: is('interrupted'),
  WAGGLE_RUN_REASON: is('max_turns'),
  WAGGLE_RUN_MESSAGE: text,
  WAGGLE_RUN_NEXT: text,
  WAGGLE_RUN_TASK: text,
  WAGGLE_RUN_URL: text,
  WAGGLE_RUN_WORKSPACE: text,
})
