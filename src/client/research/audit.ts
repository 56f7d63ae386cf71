/** Checks claims from a file by the rules and the judge of research. It runs in this process, and starts no run. */
import { rm } from 'node:fs/promises'
import { resolve } from 'node:path'
import { setImmediate, setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import { readTextFile } from '../../adapters/fs/encoding.js'
import { hashOf } from '../../adapters/hash.js'
import { chooseModel, requireModel } from '../../adapters/models/choose.js'
import { callModel, costOf } from '../../adapters/models/index.js'
import { setting } from '../../adapters/models/providers.js'
import { modelOptionsOf, requirePrices } from '../../adapters/models/run-models.js'
import { promptTokens } from '../../adapters/models/window.js'
import { redactor } from '../../adapters/secrets.js'
import { homeStore } from '../../adapters/store/store.js'
import { textOf } from '../../domain/agent/messages.js'
import { estimateTokens } from '../../domain/agent/request.js'
import { jsonSchemaOf } from '../../domain/agent/tools/tool.js'
import { messageOf, parseInput, StepError, WaggleError } from '../../domain/errors.js'
import { readJson } from '../../domain/research/brief/index.js'
import { auditInputSchema, type Audit, type AuditedClaim } from '../../domain/research/claims/audit.js'
import type { Claim, Verdict } from '../../domain/research/claims/claim.js'
import {
  inJudgeBatches,
  judgeRequest,
  readVerdicts,
  verdictProblem,
} from '../../domain/research/claims/judge.js'
import { ruleProblem } from '../../domain/research/claims/rules.js'
import { claimOf } from '../../domain/research/findings.js'
import { overBudget } from '../../domain/run/budget.js'
import { readProposal } from '../../domain/run/proposals.js'
import { settingsOf, type Settings } from '../../domain/run/settings.js'
import { researchSettings } from '../start/settings.js'
import type { ClientContext } from '../context.js'

export type AuditOptions = Pick<
  Settings,
  'model' | 'judgeModel' | 'maxContextTokens' | 'maxCost' | 'maxTokens'
>

const MAX_TRIES = 3
const MAX_FILE_MB = 100

async function loadClaims(given: string | AuditedClaim[]) {
  if (typeof given !== 'string') return parseInput(auditInputSchema, given, 'claims')
  const text = await readTextFile(given, MAX_FILE_MB).catch((error: unknown) => {
    if (error instanceof WaggleError) throw error
    throw new WaggleError(`${given} cannot be read (${messageOf(error)}). Name a JSON file.`)
  })
  if (text === undefined)
    throw new WaggleError(`There is no file ${resolve(given)}. Name a JSON file of claims.`)
  return parseInput(auditInputSchema, readJson(text, `claims ${given}`), `claims ${given}`)
}

function chooseJudge({ env, toolbox }: ClientContext, settings: Settings): string | undefined {
  const named = settings.judgeModel ?? setting(env, 'WAGGLE_JUDGE_MODEL') ?? settings.model
  return named === undefined ? chooseModel(undefined, env) : requireModel(named, env, toolbox.models)
}

/** Returns a function that asks the judge, and throws once the caps are reached. */
function meteredJudge({ env, toolbox }: ClientContext, judge: string, settings: Settings) {
  const spent = { tokens: 0, cost: 0 }
  return async (batch: Claim[]): Promise<string> => {
    const cap = overBudget(spent, settings)
    if (cap) throw new StepError(cap.reason, cap.message)
    const { system, prompt, schema } = judgeRequest(batch)
    const messages = [{ role: 'user' as const, text: redactor(env)(prompt) }]
    const request = {
      system,
      messages,
      tools: [],
      responseSchema: jsonSchemaOf(schema),
      effort: settings.effort,
    }
    const model = toolbox.models.get(judge) ?? judge
    const { parts, tokens } = await callModel({ model, request, env, signal: new AbortController().signal })
    spent.tokens += tokens.inputTokens + tokens.outputTokens || estimateTokens([request, parts])
    spent.cost += (await costOf(judge, tokens, settings.modelInfo)) ?? 0
    return textOf(parts)
  }
}

/** Replies are kept until every claim has a verdict, so that an audit which is run again pays only for the rest. */
async function judgeAll(context: ClientContext, claims: Claim[], judge: string, settings: Settings) {
  const store = homeStore(context.env)
  const folder = `audits/${hashOf(JSON.stringify([judge, claims]))}`
  const ask = meteredJudge(context, judge, settings)
  const verdicts = new Map<Claim, Verdict>()
  let failure = 'The judge gave no verdict on it.'

  const batches = inJudgeBatches(claims, await promptTokens(judge, settings, context.env))
  for (const batch of batches) {
    for (let tries = 1; tries <= MAX_TRIES; tries++) {
      const open = batch.filter((claim) => !verdicts.has(claim))
      if (open.length === 0) break
      const stored = store.entry(`${folder}/${hashOf(JSON.stringify(open))}`, z.string())
      try {
        const reply = readProposal(await stored.once(() => ask(open)), judgeRequest(open).schema).value
        const given = readVerdicts(reply, open, judge)
        for (const [index, claim] of open.entries()) if (given[index]) verdicts.set(claim, given[index])
        if (!given.some(Boolean)) await stored.remove()
      } catch (error) {
        if (!(error instanceof StepError)) throw error
        failure = redactor(context.env)(error.message)
        if (['context_overflow', 'bad_request'].includes(error.reason)) break
        if (!error.retry || tries === MAX_TRIES) return { verdicts, failure }
        await sleep(Math.max(error.retry.afterMs ?? 0, 1000 * tries))
      }
    }
  }
  if (verdicts.size === claims.length) await rm(store.blobs.locate(folder), { recursive: true, force: true })
  return { verdicts, failure }
}

export async function audit(
  context: ClientContext,
  given: string | AuditedClaim[],
  options: AuditOptions,
): Promise<Audit> {
  const file = typeof given === 'string' ? given : undefined
  await context.ceiling?.require({ ...settingsOf(options), paths: { claims: file } })
  const entries = await loadClaims(given)
  const { notices = [], ...chosen } = await researchSettings(context, options, '.')
  for (const notice of notices) context.warn(notice)
  const settings = { ...chosen, ...modelOptionsOf(chosen, context.env) }
  const judge = chooseJudge(context, settings)
  if (judge !== undefined) await requirePrices([judge], settings)

  const checked = []
  for (const entry of entries) {
    await setImmediate()
    const claim = claimOf(entry)
    checked.push({
      entry,
      claim,
      problem: entry.quote.trim() === '' ? 'Its quote is empty.' : ruleProblem(claim),
    })
  }
  const passed = checked.filter(({ problem }) => problem === undefined).map(({ claim }) => claim)
  const judged = judge === undefined ? undefined : await judgeAll(context, passed, judge, settings)

  const claims = checked.map(({ entry, claim, problem }): Audit['claims'][number] => {
    const verdict = judged?.verdicts.get(claim)
    const reason = problem ?? (verdict && verdictProblem(verdict, claim))
    if (reason !== undefined) return { claim: entry.claim, verdict: 'unsupported', reason }
    if (verdict) return { claim: entry.claim, verdict: 'supported' }
    return { claim: entry.claim, verdict: 'unjudged', ...(judged && { reason: judged.failure }) }
  })
  return { claims, ...(judge !== undefined && { judge }) }
}
