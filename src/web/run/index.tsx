/** The screen of one run, of any kind. */
import './run.css'
import './conversation.css'
import type { Lineage, RunResult } from '../../client/index.js'
import { ApiError, isOnline, runPath } from '../lib/api.js'
import { linkTo } from '../lib/router.js'
import { useResource } from '../lib/use-resource.js'
import { Markdown } from '../parts/markdown.js'
import { ErrorMessage, Loaded } from '../parts/states.js'
import { Project } from '../project/index.js'
import { Research } from '../research/index.js'
import { Waiting } from '../waiting/index.js'
import { Changes } from './changes.js'
import { Conversation } from './conversation.js'
import { Fold } from './fold.js'
import { Header } from './header.js'
import { Outcome } from './outcome.js'
import { RewoundBanner } from './rewind.js'
import { Agents, Side } from './side.js'
import { useRun, type LiveStore } from './use-run.js'

interface Props {
  run: RunResult
  lineage?: Lineage
  parts: string[]
  live: LiveStore
  version: string
}

const REFUSALS: Partial<Record<ApiError['code'], string>> = {
  not_found: 'There is no such run',
  forbidden: 'This server may not open that run',
  invalid_input: 'That is not a run’s id',
}

function PlainRun({ parts: [part], ...props }: Props) {
  const { run } = props
  // A plan that waits for review is shown above.
  const plan = run.planHash === undefined ? run.plan : undefined
  const shown = part === 'diff' || (part === 'plan' && plan) ? part : undefined
  const tab = (name: string, ...rest: string[]) => (
    <a href={linkTo('runs', run.runId, ...rest)} aria-current={shown === rest[0] ? 'page' : undefined}>
      {name}
    </a>
  )
  return (
    <>
      <nav class="tabs" aria-label="Parts of the run">
        {tab('Conversation')}
        {plan && tab('Plan', 'plan')}
        {tab('Changes', 'diff')}
      </nav>
      {shown === 'diff' && <Changes run={run} />}
      {shown === 'plan' && plan && <Markdown text={plan.text} level={2} />}
      {shown === undefined && (
        <div class="run-columns">
          <Conversation {...props} />
          <Side run={run} />
        </div>
      )}
    </>
  )
}

function Body(props: Props) {
  const { run, parts } = props
  if (parts[0] === 'agent' && parts.length > 1) {
    const agent = parts.slice(1).join('/')
    return (
      <>
        <p>
          <a href={linkTo('runs', run.runId)}>← The whole run</a>
        </p>
        <Conversation key={agent} {...props} agent={agent} />
      </>
    )
  }
  if (run.kind !== 'project' && run.kind !== 'research') return <PlainRun {...props} />
  const Kind = run.kind === 'project' ? Project : Research
  return (
    <>
      <Kind run={run} parts={parts} version={props.version} />
      {(run.usage.modelCalls > 0 || run.usage.reported) && (
        <Fold summary={<span class="fold-note">Each agent’s conversation and cost</span>}>
          <Agents run={run} />
        </Fold>
      )}
    </>
  )
}

function Run(props: Omit<Props, 'lineage'>) {
  const { run } = props
  const { value: lineage, error } = useResource<Lineage>(runPath(run.runId, '/lineage'), {
    version: run.open,
  })
  return (
    <div class="stack run">
      <Header run={run} lineage={lineage} />
      {isOnline.use() && <ErrorMessage error={error} />}
      {lineage?.rewound?.since && <RewoundBanner runId={run.runId} rewound={lineage.rewound} />}
      <Waiting run={run} />
      <Outcome run={run} />
      <Body {...props} lineage={lineage} />
    </div>
  )
}

export function RunScreen({ runId, parts }: { runId: string; parts: string[] }) {
  const { resource, live, version } = useRun(runId)
  const { value, error } = resource
  const refusal = !value && error instanceof ApiError && REFUSALS[error.code]
  if (!refusal)
    return <Loaded resource={resource}>{(run) => <Run {...{ run, parts, live, version }} />}</Loaded>
  return (
    <div class="empty">
      <h1>{refusal}</h1>
      <p>{error.message}</p>
      <a href={linkTo('runs')}>All runs</a>
    </div>
  )
}
