/** What takes a plan further while no run is open in its folder. Each step but abandoning starts a new run. */
import { useState } from 'preact/hooks'
import type { ProjectOverview, RunResult, SessionRow } from '../../client/index.js'
import { OWN_EXECUTOR } from '../../domain/agent/executor.js'
import { markedStatus, sessionState } from '../../domain/project/wording.js'
import { post, runPath } from '../lib/api.js'
import { goTo } from '../lib/router.js'
import { useAction } from '../lib/use-action.js'
import { useDraft } from '../lib/use-draft.js'
import { ConfirmButton } from '../parts/confirm.js'
import { ErrorMessage } from '../parts/states.js'
import { Mark, sessionLink } from './links.js'

const RECOVERY =
  'A model diagnoses it, and proposes to retry, amend, split or skip it. Nothing changes until you approve.'

/** The new run's model, executors and caps start as this run's. */
const useOptions = ({ runId, model = '', maxCost }: RunResult) =>
  useDraft(`project.options.${runId}`, { model, maxCost: String(maxCost ?? ''), parallel: '', commit: false })

function useStart(run: RunResult) {
  const action = useAction()
  const [{ model, maxCost, parallel, commit }] = useOptions(run)
  const { workspace, host, maxTokens } = run
  const executor = [run.executor ?? OWN_EXECUTOR, ...(run.otherExecutors ?? [])]
  const numberIn = (text: string) => (text === '' ? undefined : Number(text))
  const start = (input: object, onStarted?: () => void) =>
    action.run(async () => {
      const { runId } = await post<RunResult>('/runs?toolCalls=false', {
        ...{
          kind: 'project',
          workspace,
          host,
          maxTokens,
          commit,
          executor,
          model: model.trim() || undefined,
        },
        ...{ maxCost: numberIn(maxCost), parallel: numberIn(parallel), ...input },
      })
      onStarted?.()
      goTo('runs', runId)
    })
  return { ...action, start }
}

function Options({ run }: { run: RunResult }) {
  const [options, setOptions] = useOptions(run)
  const field = (name: 'model' | 'maxCost' | 'parallel') => ({
    value: options[name],
    onInput: ({ currentTarget }: { currentTarget: HTMLInputElement }) =>
      setOptions({ ...options, [name]: currentTarget.value }),
  })
  return (
    <details>
      <summary>Settings of the new run</summary>
      <div class="project-options">
        <label class="stack tight">
          Model
          <input {...field('model')} placeholder="The default" />
        </label>
        <label class="stack tight">
          Most cost, in US dollars
          <input {...field('maxCost')} type="number" min="0" step="any" />
        </label>
        <label class="stack tight">
          Sessions at once
          <input {...field('parallel')} type="number" min="1" />
        </label>
        <label class="row">
          <input
            type="checkbox"
            checked={options.commit}
            onChange={({ currentTarget }) => setOptions({ ...options, commit: currentTarget.checked })}
          />
          Commit each session
        </label>
      </div>
    </details>
  )
}

export function Recover({ run, session }: { run: RunResult; session: SessionRow }) {
  const { start, isBusy, error } = useStart(run)
  return (
    <div class="stack tight">
      <div class="row">
        <button
          type="button"
          class="primary"
          disabled={isBusy}
          onClick={() => start({ action: 'recover', session: session.key })}
        >
          Recover
        </button>
        <span class="muted">{RECOVERY}</span>
      </div>
      <ErrorMessage error={error} />
      <Options run={run} />
    </div>
  )
}

function ChangePlan({ run }: { run: RunResult }) {
  const { start, isBusy, error, run: act } = useStart(run)
  const [goal, setGoal] = useDraft(`project.goal.${run.runId}`, '')
  const [isOpen, setIsOpen] = useState(goal !== '')
  function submit(event: Event): void {
    event.preventDefault()
    start({ action: 'plan', goal }, () => setGoal(undefined))
  }
  return (
    <details open={isOpen} onToggle={(event) => setIsOpen(event.currentTarget.open)}>
      <summary>Revise or abandon the plan</summary>
      <form class="stack tight project-revise" onSubmit={submit}>
        <label class="stack tight">
          The revised goal
          <textarea rows={3} value={goal} onInput={(event) => setGoal(event.currentTarget.value)} />
        </label>
        <p class="muted">Finished sessions are kept, and you review the new plan before anything runs.</p>
        <div class="row spread">
          <button disabled={isBusy || goal.trim() === ''}>Plan again</button>
          <ConfirmButton
            label="Abandon the plan"
            title="Abandon this plan?"
            disabled={isBusy}
            onConfirm={() => act(() => post(runPath(run.runId, '/abandon')))}
          >
            No more of its sessions will run. Its files and all work are kept.
          </ConfirmButton>
        </div>
        <ErrorMessage error={error} />
      </form>
    </details>
  )
}

export function NextSteps({
  run,
  project: { sessions, hasWork, check },
}: {
  run: RunResult
  project: ProjectOverview
}) {
  const { start, isBusy, error } = useStart(run)
  const stuck = sessions.filter((session) => markedStatus(session) === 'blocked')
  const mayVerify = check.remark !== undefined || sessions.some(({ verified }) => verified === false)
  const button = (input: object, isPrimary = false) => ({
    ...{ type: 'button' as const, disabled: isBusy, onClick: () => start(input) },
    class: isPrimary ? 'primary' : undefined,
  })
  return (
    <section class="card stack tight" aria-labelledby="next-steps">
      <h2 id="next-steps">Next</h2>
      {stuck.length > 0 && (
        <>
          <ul class="plain-list stuck">
            {stuck.map((session) => (
              <li key={session.key}>
                <p>
                  <Mark session={session} /> <a href={sessionLink(run.runId, session.key)}>{session.key}</a>{' '}
                  {sessionState(session).text}
                </p>
                <button {...button({ action: 'recover', session: session.key }, true)}>
                  Recover <span class="visually-hidden">{session.key}</span>
                </button>
              </li>
            ))}
          </ul>
          <p class="muted">{RECOVERY}</p>
        </>
      )}
      {hasWork ? (
        <div class="row">
          <button {...button({ action: 'run' }, stuck.length === 0)}>Run all that can run</button>
          <button {...button({ action: 'next' })}>Run one session</button>
        </div>
      ) : mayVerify ? (
        <div>
          <button {...button({ action: 'run' })}>Run the checks again</button>
        </div>
      ) : (
        stuck.length === 0 && (
          <p class="muted">
            {sessions.some(({ status }) => status === 'waiting')
              ? 'Nothing can start. Set a waiting session to pending in .ctx/plan.md once it can continue.'
              : 'Nothing is left to do.'}
          </p>
        )
      )}
      <ErrorMessage error={error} />
      <ChangePlan run={run} />
      <Options run={run} />
    </section>
  )
}
