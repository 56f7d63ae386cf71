/** A question, the approval of a tool call, or a blocked host. */
import { useId } from 'preact/hooks'
import {
  hostsAskedIn,
  isApproval,
  optionsOf,
  type Answer,
  type PendingQuestion,
  type Question,
} from '../../domain/run/questions.js'
import { post, runPath } from '../lib/api.js'
import { useDraft } from '../lib/use-draft.js'
import { draftsOf, questionItem, type Replier } from './item.js'

/** The reply to one part of a question. An empty `choice` is "something else". */
export interface PartDraft {
  choice?: string
  text?: string
}

export const answerOf = ({ choice, text }: PartDraft = {}): string =>
  [choice, text?.trim() ? text : ''].filter(Boolean).join('\n')

interface FormProps {
  questions: Question[]
  draft: PartDraft[]
  setDraft: (draft: PartDraft[] | undefined) => void
  isBusy: boolean
  onAnswer: (answer: Answer) => void
}

interface PartProps {
  part: Question
  draft?: PartDraft
  onChange: (draft: PartDraft) => void
}

function Part({ part, draft = {}, onChange }: PartProps) {
  const name = useId()
  const options = optionsOf(part)
  const choices = options.map((option) => ({ ...option, value: option.label }))
  if (choices.length > 0) choices.push({ label: 'Something else', value: '' })
  return (
    <fieldset class="stack tight">
      <legend class="as-typed">
        {part.header && <span class="muted">{part.header}: </span>}
        {part.question}
      </legend>
      {choices.map(({ label, description, value }) => (
        <label class="choice" key={value}>
          <input
            type="radio"
            name={name}
            checked={draft.choice === value}
            onChange={() => onChange({ ...draft, choice: value })}
          />
          <span>
            {label} {description && <span class="muted">{description}</span>}
          </span>
        </label>
      ))}
      <textarea
        rows={2}
        aria-label={draft.choice ? 'Anything to add' : 'Your answer'}
        placeholder={draft.choice ? 'Anything to add (optional)' : 'Your answer'}
        value={draft.text ?? ''}
        onInput={({ currentTarget: { value } }) => onChange({ ...draft, text: value || undefined })}
      />
    </fieldset>
  )
}

function QuestionForm({ questions, draft, setDraft, isBusy, onAnswer }: FormProps) {
  const answers = questions.map((_, index) => answerOf(draft[index]))
  function change(changed: number, part: PartDraft): void {
    const parts = questions.map((_, index) => (index === changed ? part : (draft[index] ?? {})))
    setDraft(parts.some(({ choice, text }) => (choice ?? text) !== undefined) ? parts : undefined)
  }
  return (
    <>
      {questions.map((part, index) => (
        <Part key={index} part={part} draft={draft[index]} onChange={(changed) => change(index, changed)} />
      ))}
      <div>
        <button
          type="button"
          class="primary"
          disabled={isBusy || answers.includes('')}
          onClick={() => onAnswer(answers)}
        >
          Answer
        </button>
      </div>
    </>
  )
}

/** Each part is a line of Waggle's own, and then a piece of what is asked for. The last option denies. */
function PermissionForm({ questions, draft, setDraft, isBusy, onAnswer }: FormProps) {
  const [title] = questions[0]?.question.split('\n') ?? []
  const details = questions.map(({ question }) => question.slice(question.indexOf('\n') + 1)).join('')
  const options = questions.slice(0, 1).flatMap(optionsOf)
  const reason = draft[0]?.text ?? ''
  // A reason alone, such as "yes", could be read as an approval.
  const denial = (label: string) => (reason.trim() ? `${label}: ${reason}` : label)
  return (
    <>
      <p class="asked">{title}</p>
      <pre>{details}</pre>
      <textarea
        rows={1}
        aria-label="If you deny it, say why"
        placeholder="If you deny it, say why (optional)"
        value={reason}
        onInput={({ currentTarget: { value } }) => setDraft(value ? [{ text: value }] : undefined)}
      />
      <div class={options.some(({ description }) => description) ? 'explained' : 'row'}>
        {options.map(({ label, description }, index) => (
          <>
            <button
              type="button"
              class={index === 0 ? 'primary' : undefined}
              disabled={isBusy}
              onClick={() => onAnswer(index === options.length - 1 ? denial(label) : label)}
            >
              {label}
            </button>
            {description && <span class="muted">{description}</span>}
          </>
        ))}
      </div>
    </>
  )
}

export function OpenQuestion(props: { runId: string; question: PendingQuestion; replier: Replier }) {
  const { runId, question, replier } = props
  const { id, agent, questions } = question
  const [draft, setDraft] = useDraft<PartDraft[]>(draftsOf(runId) + questionItem(id), [])
  const onAnswer = (answer: Answer) =>
    replier.send(async () => {
      const path = runPath(runId, '/answer?toolCalls=false')
      const reply = await post<{ verdict: string }>(path, { questionId: id, answer })
      setDraft(undefined)
      return reply
    })
  const Form = isApproval(question) || hostsAskedIn(question) ? PermissionForm : QuestionForm
  return (
    <fieldset class="stack question" disabled={replier.isBusy} aria-label={`Question ${id}`}>
      {agent.includes('/') && <p class="muted">From {agent}</p>}
      <Form {...{ questions, draft, setDraft, onAnswer }} isBusy={replier.isBusy} />
    </fieldset>
  )
}
