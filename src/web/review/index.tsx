/** The review of a plan, a project's plan or the scope of research. */
import './review.css'
import { useState } from 'preact/hooks'
import type { Review, RunSummary } from '../../client/index.js'
import { executorText, planNoun } from '../../domain/run/describe.js'
import { editNotice } from '../../domain/run/edits.js'
import type { Decision } from '../../domain/run/signals.js'
import { useDraft } from '../lib/use-draft.js'
import { useResource } from '../lib/use-resource.js'
import { ConfirmButton } from '../parts/confirm.js'
import { Loaded } from '../parts/states.js'
import { draftsOf, reviewItem, type Replier } from '../waiting/item.js'
import { Changes } from './changes.js'
import { Comments } from './comments.js'
import { decide, reviewPath, savedText } from './decide.js'
import { DecisionButtons } from './decision-buttons.js'
import { NO_DRAFT, type Passage } from './draft.js'
import { Earlier } from './earlier.js'
import { withInvisibleShown } from './hidden.js'
import { PlanText } from './plan-text.js'

/** The plan's file may be edited meanwhile. */
const REREAD_MS = 5000

const BY_RULE = 'With no model, a line such as “drop s2” removes an item, and any other line adds a question.'

interface Props {
  run: Pick<RunSummary, 'runId' | 'kind' | 'research' | 'executor' | 'otherExecutors'> & { planHash: string }
  replier: Replier
  inList: boolean
}

type View = 'Formatted' | 'Source' | 'Edit'

const useReviewDraft = ({ runId, planHash }: Props['run']) =>
  useDraft(draftsOf(runId) + reviewItem(planHash), NO_DRAFT)

function ReviewForm({ run, review, replier: { isBusy, send }, inList }: Props & { review: Review }) {
  const { plan, isEditable, savedEdit, editedBriefs, earlier, notices } = review
  const [draft, setDraft] = useReviewDraft(run)
  const [view, setView] = useState<View>('Formatted')
  const views: View[] = isEditable ? ['Formatted', 'Source', 'Edit'] : ['Formatted', 'Source']
  const noun = planNoun(run.kind)
  const Heading = inList ? 'h3' : 'h2'
  // The rules would take a quoted passage for a further question.
  const isByRule = run.research?.extractive === true
  const from = savedText(review)
  const text = draft.edit?.to ?? from

  const edit = (to: string) => setDraft({ ...draft, edit: to === from ? undefined : { from, to } })
  const comment = (passage: Passage) =>
    setDraft({ ...draft, comments: [...draft.comments, { ...passage, text: '' }] })
  const onDecide = (decision: Decision['decision']) =>
    send(async () => {
      const reply = await decide(run, decision, review, draft)
      setDraft(undefined)
      return reply
    })

  const heading = (
    <Heading>
      {earlier?.decision === 'revise' ? `Revised ${noun.toLowerCase()}` : noun}{' '}
      <span class="muted">{text === plan.text ? plan.hash : 'with your edits'}</span>
    </Heading>
  )
  return (
    <div class="stack review">
      {earlier && (
        <>
          {heading}
          <Earlier earlier={earlier} text={plan.text} onRestore={isEditable ? edit : undefined} />
        </>
      )}
      {(inList || earlier) && notices.map((notice) => <p class="callout">{notice}</p>)}
      <div class="row spread">
        {earlier ? <p class="caption">The whole text</p> : heading}
        <div class="segmented" role="group" aria-label="View">
          {views.map((name) => (
            <button type="button" aria-pressed={view === name} onClick={() => setView(name)}>
              {name}
            </button>
          ))}
        </div>
      </div>
      {run.executor && (
        <p>
          <strong>Executor:</strong> {executorText(run)}
        </p>
      )}
      <fieldset class="beside" disabled={isBusy}>
        <div class="stack">
          {editedBriefs.map((brief) => (
            <div class="stack tight" role="group" aria-label={brief.path}>
              <p class="callout waiting">{editNotice(brief)}</p>
              <pre>{withInvisibleShown(brief.text)}</pre>
            </div>
          ))}
          {view === 'Edit' ? (
            <textarea
              class="plan-editor"
              aria-label={`The ${noun.toLowerCase()}’s text`}
              spellcheck={false}
              value={text}
              onInput={(event) => edit(event.currentTarget.value)}
            />
          ) : (
            <PlanText
              text={text}
              asSource={view === 'Source'}
              level={inList ? 4 : 3}
              commented={draft.comments}
              onComment={isByRule ? undefined : comment}
            />
          )}
          {text !== plan.text && (
            <div class="stack tight" role="group" aria-label="Your edits">
              <div class="row spread">
                <p class="caption">
                  Your edits{savedEdit && !draft.edit && `, as saved in ${savedEdit.path}`}
                </p>
                {draft.edit && (
                  <ConfirmButton label="Discard" title="Discard this edit?" onConfirm={() => edit(from)}>
                    What you changed on this page is lost. Your comments stay.
                  </ConfirmButton>
                )}
              </div>
              <Changes from={plan.text} to={text} />
            </div>
          )}
        </div>
        <div class="stack decision">
          <Comments draft={draft} onChange={setDraft} hint={isByRule ? BY_RULE : 'What should change?'} />
          <DecisionButtons
            {...{ noun, draft, isBusy, isByRule }}
            isEdited={text !== plan.text}
            onDecide={onDecide}
          />
        </div>
      </fieldset>
    </div>
  )
}

function LoadedReview(props: Props) {
  const { runId, planHash } = props.run
  const resource = useResource<{ review?: Review }>(reviewPath(runId), { everyMs: REREAD_MS })
  return (
    <Loaded resource={resource}>
      {({ review }) =>
        review?.plan.hash === planHash ? (
          <ReviewForm {...props} review={review} />
        ) : (
          <p class="muted">This revision is no longer under review.</p>
        )
      }
    </Loaded>
  )
}

export function PlanReview(props: Props) {
  const { run, inList } = props
  const [draft] = useReviewDraft(run)
  const [isOpen, setIsOpen] = useState(!inList || draft !== NO_DRAFT)
  const noun = planNoun(run.kind).toLowerCase()
  return (
    <>
      {inList && (
        <div>
          <button
            type="button"
            class={isOpen ? undefined : 'primary'}
            aria-expanded={isOpen}
            onClick={() => setIsOpen(!isOpen)}
          >
            {isOpen ? 'Fold' : 'Review'} the {noun}
          </button>
        </div>
      )}
      {isOpen && <LoadedReview key={run.planHash} {...props} />}
    </>
  )
}
