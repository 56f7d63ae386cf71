/** The form that starts a run of any kind. */
import './start.css'
import { useState } from 'preact/hooks'
import type { RunResult } from '../../client/index.js'
import type { RunKind } from '../../domain/run/input.js'
import type { ServerInfo } from '../../servers/http/route.js'
import { ApiError, post } from '../lib/api.js'
import { KIND_NAMES } from '../lib/format.js'
import { goTo } from '../lib/router.js'
import { useAction } from '../lib/use-action.js'
import { useDraft } from '../lib/use-draft.js'
import { useResource } from '../lib/use-resource.js'
import { ErrorMessage, Loaded } from '../parts/states.js'
import { FormField } from './field.js'
import { formOf, FORMS, inputOf, type Field, type Values } from './fields.js'

const KINDS = Object.keys(FORMS) as RunKind[]

interface Draft {
  kind?: RunKind
  values: Values
  /** The last request. The same input is sent with the same id again, so a retry cannot start a second run. */
  sent?: { id: string; input: string }
}

/** Not `randomUUID`, which a page that is served over plain HTTP lacks. */
function newId(kind: RunKind): string {
  const digits = [...crypto.getRandomValues(new Uint8Array(5))].map((byte) =>
    byte.toString(16).padStart(2, '0'),
  )
  return `${kind === 'project' || kind === 'research' ? kind : 'run'}-${digits.join('')}`
}

/** At its field, a refusal has that field's label in place of its name in the API. */
function atField({ message, code, next }: ApiError, { name, label }: Field): ApiError {
  const error = message.replace(new RegExp(`^(Invalid \\w+: )?${name}[\\w.]*:`), `${label}:`)
  return new ApiError({ error, code, next })
}

const Refusal = ({ error }: { error: Error }) => (
  <>
    <ErrorMessage error={error} />
    {error instanceof ApiError && error.code === 'forbidden' && (
      <p class="muted">
        Nothing was started. A run gets no more than <code>waggle serve</code> was given, and this page cannot
        widen that.
      </p>
    )}
  </>
)

function Form({ server: { roots, executors }, linked }: { server: ServerInfo; linked?: RunKind }) {
  const [draft, setDraft] = useDraft<Draft>('start', { values: {} })
  const [chosen, setChosen] = useState(linked)
  const { isBusy, error, run } = useAction()
  const kind = chosen ?? draft.kind ?? 'planAndExecute'
  const { main, folded } = formOf(kind, executors)
  const values: Values = { workspace: roots[0], ...draft.values }
  const change = (name: string, value: string) =>
    setDraft({ ...draft, kind, values: { ...draft.values, [name]: value } })

  function choose(next: RunKind): void {
    setChosen(next)
    setDraft({ ...draft, kind: next })
  }
  async function start(): Promise<void> {
    const input = inputOf(kind, values, executors)
    const sent =
      draft.sent?.input === JSON.stringify(input)
        ? draft.sent
        : { id: newId(kind), input: JSON.stringify(input) }
    setDraft({ ...draft, kind, sent })
    const { runId } = await post<RunResult>('/runs?toolCalls=false', { ...input, id: sent.id })
    setDraft(undefined)
    goTo('runs', runId)
  }
  function submit(event: Event): void {
    event.preventDefault()
    run(start)
  }

  const named = error instanceof ApiError ? error.field?.split('.')[0] : undefined
  const refused = [...main, ...folded].find(({ name }) => name === named)
  const fieldOf = (field: Field) => (
    <FormField
      key={field.name}
      field={field}
      value={values[field.name] ?? ''}
      onChange={(value) => change(field.name, value)}
      problem={error instanceof ApiError && field === refused && <Refusal error={atField(error, field)} />}
    >
      {field.name === 'workspace' && (
        <p class="roots muted">
          In or below
          {roots.map((root) => (
            <button type="button" class="quiet" onClick={() => change('workspace', root)}>
              {root}
            </button>
          ))}
        </p>
      )}
    </FormField>
  )
  return (
    <form class="stack" onSubmit={submit}>
      <fieldset class="kinds">
        <legend class="visually-hidden">Kind of run</legend>
        {KINDS.map((each) => (
          <label class="card choice">
            <input type="radio" name="kind" checked={each === kind} onChange={() => choose(each)} />
            <span>
              <strong>{KIND_NAMES[each]}</strong> <span class="muted">{FORMS[each].summary}</span>
            </span>
          </label>
        ))}
      </fieldset>
      {main.map(fieldOf)}
      <details>
        <summary>
          More settings <span class="muted">{setAmong(folded, values)}</span>
        </summary>
        <div class="folded">{folded.map(fieldOf)}</div>
      </details>
      {error && !refused && <Refusal error={error} />}
      <div>
        <button class="primary" disabled={isBusy}>
          {isBusy ? 'Starting…' : 'Start'}
        </button>
      </div>
    </form>
  )
}

/** A draft can be days old, so what it sets must show while it is folded. */
const setAmong = (fields: Field[], values: Values): string =>
  fields.flatMap(({ name, label }) => (values[name]?.trim() ? `· ${label}` : [])).join(' ')

export function Start({ kind }: { kind?: string }) {
  return (
    <div class="stack start">
      <h1>New run</h1>
      <Loaded resource={useResource<ServerInfo>('/server')}>
        {(server) => <Form server={server} linked={KINDS.find((each) => each === kind)} />}
      </Loaded>
    </div>
  )
}
