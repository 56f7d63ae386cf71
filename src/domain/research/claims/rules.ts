/** The first check of a claim, by code. It compares figures and names, and leaves meaning to the judge. */
import { calculateAll } from './arithmetic.js'
import type { Claim, Evidence } from './claim.js'
import { figureProblem } from './figure-rules.js'
import { nameProblem } from './name-rules.js'
import { dataIn } from './sql.js'

function textsOf(evidence: Evidence): string[] {
  const { quote, title = '', query, surroundings: { headings = '', before = '', after = '' } = {} } = evidence
  return [title, headings, query === undefined ? before + quote + after : dataIn(evidence)]
}

/** Why the claim is refused, if it is. */
export function ruleProblem({ text, evidence, question = '', calculation }: Claim): string | undefined {
  const computed = calculateAll(calculation)
  if (typeof computed === 'string') return `Its calculation ${computed}`
  const texts = [...evidence.flatMap(textsOf), question]
  return figureProblem(text, texts, computed) ?? nameProblem(text, texts)
}
