/** Keeps the memo and the search attributes, which can be read with no worker running. */
import { defineSearchAttributeKey } from '@temporalio/common'
import {
  patched,
  proxySinks,
  upsertMemo,
  upsertSearchAttributes,
  workflowInfo,
  type Sinks,
} from '@temporalio/workflow'
import type { Memo } from '../../domain/run/memo.js'
import { bytesOf, fitForPublic, MAX_PUBLIC_BYTES } from '../../domain/run/sizes.js'
import { clip } from '../../domain/text.js'

export interface MemoSinks extends Sinks {
  /** Tells a client in the worker's process of a change before its next poll. Never called on replay. */
  memo: { changed(before: Partial<Memo>): void }
}

const { memo: memoSink } = proxySinks<MemoSinks>()

const attribute = (name: string, value: string) => ({ key: defineSearchAttributeKey(name, 'KEYWORD'), value })

export const currentMemo = (): Partial<Memo> => workflowInfo().memo ?? {}

/** Released code cut a very large field here, and so made no update for a change in the part that it cut. */
const copyOf = (value: unknown): unknown =>
  bytesOf(value) > MAX_PUBLIC_BYTES && !patched('whole-memo-fields')
    ? fitForPublic(value)
    : JSON.parse(JSON.stringify(value))

/** An undefined value removes its field. Any size will do, since `MemoFitter` cuts what the server gets. */
export function updateMemo(fields: Partial<Memo>): void {
  const memo: Record<string, unknown> = currentMemo()
  const changed = Object.entries<unknown>(fields)
    // Copied, or later changes to a list would show in the memo that we compare with.
    .map(([name, value]) => [name, copyOf(value ?? null)] as const)
    .filter(([name, value]) => JSON.stringify(memo[name] ?? null) !== JSON.stringify(value))
  if (changed.length === 0) return
  upsertMemo(Object.fromEntries(changed))
  const status = attribute('WaggleStatus', fields.status ?? '')
  const indexed = workflowInfo().typedSearchAttributes.get(status.key)
  if (fields.status && indexed !== undefined && indexed !== fields.status) upsertSearchAttributes([status])
  memoSink.changed(memo)
}

/** The memo keeps the latest 50 notices. */
export function addNotice(message: string): void {
  updateMemo({ notices: [...(currentMemo().notices ?? []).slice(-49), clip(message, 1000)] })
}

/** Only for a server that has these attributes registered, since an unknown one blocks the workflow. */
export function makeSearchable(): void {
  const { status = 'running', workspace = '' } = currentMemo()
  upsertSearchAttributes([
    attribute('WaggleKind', workflowInfo().workflowType),
    attribute('WaggleStatus', status),
    attribute('WaggleWorkspace', workspace.slice(-255)),
  ])
}
